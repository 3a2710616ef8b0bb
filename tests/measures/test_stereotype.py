"""The detector's share in a study, against direct calls of the model."""

import pandas as pd
import pytest
from scipy.stats import binomtest
from small_detector import save_small_detector, small_detector
from study_corpus import LEXICON, TARGETS, corpus, one_row, with_parts

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.corpus.inputs import SLOW_SHARD_POSTS
from scm_spacy.pretrained.stereotype import StereotypeModel

POSTS = corpus(150)
SETTINGS = (0, tuple(POSTS["text"][:40]))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    model = save_small_detector(tmp_path_factory.mktemp("model"), *SETTINGS)
    return {"lexicon": LEXICON, "detect": True, "detect_model": model}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def study(options, folder):
    return scm_spacy.study(POSTS, TARGETS, by="year", examples=2, output=folder, **options)


@pytest.fixture(scope="module")
def posts():
    probabilities = StereotypeModel(small_detector(*SETTINGS))(POSTS["text"].tolist())
    assert 0.2 < (probabilities >= 0.5).mean() < 0.8
    return with_parts(POSTS).assign(probability=probabilities, flagged=probabilities >= 0.5)


def test_a_score_is_the_share_of_the_targets_posts_that_are_flagged(study, posts):
    for target in TARGETS:
        for year, share in posts[posts[target]].groupby("year")["flagged"].mean().items():
            row = one_row(study.means, target=target, year=str(year), dimension="stereotype")
            assert 0 <= row["ci_low"] <= row["score"] == pytest.approx(share)
    shares = [posts["flagged"][posts[name]].mean() for name in ("nurse", "clerk")]
    contrast = one_row(study.overall_mean_contrasts, target="nurse", versus="clerk")
    assert contrast["difference"] == pytest.approx(shares[0] - shares[1])
    assert "trend" in set(study.mean_changes["comparison"])


def test_the_examples_are_the_flagged_posts_with_the_highest_probability(study, posts, folder):
    rows = study.extremes[study.extremes["target"] == "nurse"]
    best = posts[posts["nurse"]].nlargest(2, "probability")
    assert set(rows["kind"]) == {"highest"}
    assert rows["text"].tolist() == best["text"].tolist()
    assert rows["score"].tolist() == pytest.approx(best["probability"].tolist(), abs=1e-5)
    page = (folder / "report.html").read_text("utf-8")
    assert "flagged most surely" in page
    assert study.record["detector"]["sha256"][:12] in page


def test_with_no_targets_the_cells_are_compared(options, posts):
    study = scm_spacy.study(POSTS, by="year", **options)
    for year, share in posts.groupby("year")["flagged"].mean().items():
        assert one_row(study.means, year=str(year))["score"] == pytest.approx(share)


def test_a_target_with_no_flag_is_not_certain_to_have_none(options, posts):
    text = posts[posts["nurse"]].nsmallest(1, "probability")["text"].item()
    # Links are not read, so these are different posts with one probability.
    texts = pd.DataFrame({"text": [f"{text} https://example.org/{n}" for n in range(60)]})
    plain = scm_spacy.study(texts, {"nurse": ["nurse"]}, **options)
    row = one_row(plain.means, target="nurse")
    assert row["score"] == 0
    assert not row["ci_high"] < binomtest(0, 60).proportion_ci(method="wilson").high


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"detect": False}, "no effect without --detect"),
        ({"detect": "model"}, "any weights as detect_model"),
        ({"language": "es"}, "English only"),
    ],
)
def test_wrong_options_are_named(options, changes, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.study(POSTS, TARGETS, **(options | changes))


def test_a_shard_may_have_no_mention_of_a_target(options, posts):
    nurses = posts[posts["nurse"]]
    others = [f"The tea was kind on day {n}." for n in range(SLOW_SHARD_POSTS)]
    texts = pd.Series([*others, *nurses["text"]])
    study = scm_spacy.study(texts, "nurse", examples=1, **options)
    row = one_row(study.means, target="nurse", dimension="stereotype")
    assert row["score"] == pytest.approx(nurses["flagged"].mean())
    assert study.extremes["score"].tolist() == pytest.approx(
        [nurses["probability"].max()], abs=1e-5
    )
