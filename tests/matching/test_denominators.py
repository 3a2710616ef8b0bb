"""From matches to scores: thresholds and denominators."""

import math

import pandas as pd
import pytest
from match_counts import counts, scored

from scm_spacy import ScmError, coterms, score

NAN = math.nan


@pytest.mark.parametrize(
    ("denominator", "each", "pooled"),
    [
        ("matched", [0.25, 1, 0, NAN, NAN, NAN], 3 / 7),
        ("words", [0.2, 2 / 3, 0, 0, NAN, NAN], 3 / 10),
        ("polar", [1 / 3, 1, NAN, NAN, NAN, NAN], 3 / 5),
        ("posts", [0, 1, 0, 0, NAN, NAN], 1 / 6),
    ],
)
def test_denominators(lexicon, denominator, each, pooled):
    texts = ["kind honest rude tea cup", "kind kind cup", "tea", "cup", "!!!", None]
    options = {"lexicon": lexicon, "denominator": denominator, "progress": False}
    rows = score(pd.DataFrame({"text": texts}), **options)
    assert rows["warmth"].tolist() == pytest.approx(each, nan_ok=True)
    texts[0] += " nurse"
    table = coterms(pd.DataFrame({"text": texts}), "nurse", **options).set_index("target")
    assert table["score"]["(all)"] == pytest.approx(pooled)


def test_a_text_scores_the_same_alone_and_in_a_batch(lexicon):
    texts = ["kind not", "kind cold", "fish #", "KindRude", "", "rude"]
    rows = score(pd.DataFrame({"text": texts}), lexicon=lexicon, negation=3, progress=False)
    alone = [scored(text, lexicon, negation=3)["warmth_mean"] for text in texts]
    expected = pytest.approx([1, 0.165, NAN, NAN, NAN, -0.67], nan_ok=True)
    assert rows["warmth_mean"].tolist() == expected
    assert alone == expected


@pytest.mark.parametrize(
    ("scale", "warmth", "competence"),
    [
        ("1", (0.5, 0.499, -0.499, -0.5), (0.33, 0.329, -0.329, -0.33)),
        ("3", (1.5, 1.49, -1.49, -1.5), (0.99, 0.98, -0.98, -0.99)),
        ("0:1", (0.75, 0.749, 0.251, 0.25), (0.665, 0.664, 0.336, 0.335)),
        ("1:7", (5.5, 5.49, 2.51, 2.5), (4.99, 4.98, 3.02, 3.01)),
    ],
)
def test_bounds_are_inclusive_on_any_scale(scale, warmth, competence):
    frame = pd.DataFrame({"term": list("abcd"), "warmth": warmth, "competence": competence})
    for dimension in ("warmth", "competence"):
        assert counts("a b c d", frame, dimension, scale=scale) == (1, 1, 4)


@pytest.mark.parametrize(
    ("threshold", "high"),
    [
        (None, [0, 1]),
        (0.4, [1, 1]),
        ({"competence": 0.5}, [0, 0]),
        ({"*": 1, "warmth": 0.1}, [1, 0]),
    ],
)
def test_thresholds(write, threshold, high):
    path = write("own.csv", "term,warmth,competence\nok,0.4,0.4\nbad,-1,-1\n")
    assert (
        scored("ok", path, threshold=threshold)[["warmth_high", "competence_high"]].tolist() == high
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "0.5 is 1.5 on a scale of -3 to 3"),
        ({"threshold": 0}, "above 0"),
        ({"threshold": {"warmht": 0.4}}, "names 'warmht'"),
        ({"denominator": "tokens"}, "matched, words, polar, posts"),
    ],
)
def test_faults_are_named(lexicon, options, message):
    with pytest.raises(ScmError, match=message):
        scored("kind", lexicon, **options)
