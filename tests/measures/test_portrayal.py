"""Portrayal in a study, against direct calls of the model and slow arithmetic."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from small_portrayal import save_small_model, small_adapter
from study_corpus import LEXICON, TARGETS, corpus, one_row, with_parts

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.measures.portrayal import PortrayalMeasure
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, PortrayalModel

POSTS = corpus(150)
DIMENSIONS = [f"portrayal_{scale}" for scale in SCALES]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    model = save_small_model(tmp_path_factory.mktemp("model"))
    return {"lexicon": LEXICON, "portrayal": True, "portrayal_model": model}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def study(options, folder):
    return scm_spacy.study(POSTS, TARGETS, by="year", examples=2, output=folder, **options)


@pytest.fixture(scope="module")
def pairs():
    """A row for each post and target, with the model's scores and the lexicon's warmth."""
    posts = with_parts(POSTS)
    pairs = pd.concat([posts[posts[name]].assign(target=name) for name in TARGETS])
    passages = [
        Passage(text, [found.span() for found in re.finditer(name, text)])
        for text, name in zip(pairs["text"], pairs["target"], strict=True)
    ]
    pairs[DIMENSIONS] = PortrayalModel(small_adapter())(passages)
    return pairs.assign(lexicon=pairs["numerator"] / pairs["denominator"])


def test_a_score_is_the_mean_over_the_targets_passages(study, pairs):
    expected = pairs.groupby(["target", "year"])[DIMENSIONS].mean().stack()
    for (target, year, dimension), score in expected.items():
        row = one_row(study.means, target=target, year=str(year), dimension=dimension)
        assert row["ci_low"] < row["score"] == pytest.approx(score)
    assert study.means["baseline"].isna().all()
    assert "(rest)" not in set(study.mean_contrasts["versus"])
    means = pairs.groupby("target")["portrayal_trust"].mean()
    keys = {"target": "nurse", "versus": "clerk", "dimension": "portrayal_trust"}
    contrast = one_row(study.overall_mean_contrasts, **keys)
    assert contrast["difference"] == pytest.approx(means["nurse"] - means["clerk"])
    pd.testing.assert_frame_equal(study.means_by("year"), study.means)


def test_changes_are_of_the_scores_themselves(study, pairs, folder):
    nurses = pairs[pairs["target"] == "nurse"]
    changes = study.mean_changes.query("target == 'nurse' and dimension == 'portrayal_warmth'")
    by_year = nurses.groupby("year")["portrayal_warmth"].mean()
    change = one_row(changes, comparison="difference", year="2023", versus="2019")
    assert change["difference"] == pytest.approx(by_year[2023] - by_year[2019])
    slope = np.polyfit(nurses["year"], nurses["portrayal_warmth"], 1)[0]
    assert one_row(changes, comparison="trend")["difference"] == pytest.approx(slope)
    assert changes["p"].notna().all()
    assert not changes["net_of_baseline"].any()
    section = (folder / "report.html").read_text("utf-8").partition('<h2 id="scores">')[0]
    assert "these comparisons are of the scores themselves" in section
    assert "net of the baseline" not in section
    assert "all posts" not in (folder / "portrayal_time_series.svg").read_text("utf-8")


def test_the_extremes_are_those_of_all_the_passages(study, pairs):
    for target, own in pairs.drop_duplicates(["target", "text"]).groupby("target"):
        own = own.set_index("text")
        warmth, gap = own["portrayal_warmth"], own["portrayal_warmth"] - own["lexicon"]
        expected = {
            "highest": warmth.nlargest(2),
            "lowest": warmth.nsmallest(2),
            "above_lexicon": gap[gap > 0].nlargest(2),
            "below_lexicon": gap[gap < 0].nsmallest(2),
        }
        for kind, best in expected.items():
            rows = study.extremes.query(
                f"target == '{target}' and dimension == 'portrayal_warmth' and kind == '{kind}'"
            )
            assert rows["text"].tolist() == best.index.tolist()
            assert rows["score"].tolist() == pytest.approx(warmth[best.index].tolist())


def test_disagreement_is_given_by_target(study, pairs):
    means = pairs.groupby("target")["portrayal_warmth"].mean()
    for target, own in pairs.groupby("target"):
        row = one_row(study.disagreements, target=target, dimension="portrayal_warmth")
        assert row["passages"] == own["lexicon"].count()
        assert row["correlation"] == pytest.approx(own["lexicon"].corr(own["portrayal_warmth"]))
        assert row["rank"] == means.rank(ascending=False)[target]
        lexicon = own["numerator"].sum() / own["denominator"].sum()
        assert row["lexicon_score"] == pytest.approx(lexicon)
    # The lexicon has neither trust nor sociability.
    assert set(study.disagreements["dimension"]) == set(DIMENSIONS[:2])


def test_opposite_leans_are_marked(options):
    words = {"nurse": "kind honest", "doctor": "rude rude", "cup": "tea tea"}
    texts = [f"{name} {x} tea {'cup ' * (n % 5)}" for name, x in words.items() for n in range(60)]
    table = scm_spacy.study(pd.Series(texts), TARGETS[:2], **options).disagreements
    table = table[table["dimension"] == "portrayal_warmth"]
    assert table["lexicon_lean"].tolist() == ["high", "low"]
    assert table["lean"].tolist() == ["high" if x > 0 else "low" for x in table["score"]]
    assert table["opposite"].tolist() == (table["lean"] != table["lexicon_lean"]).tolist()
    assert table["opposite"].any()


def test_other_options_change_no_portrayal(study, options):
    more = {"window": 1, "robustness": True, "keep_targets": True, "mean": "n", "examples": 2}
    other = scm_spacy.study(POSTS.assign(n=1), TARGETS, by="year", **more, **options)
    columns, own = ["score", "ci_low", "ci_high"], other.means["dimension"] != "n"
    np.testing.assert_allclose(other.means[own][columns], study.means[columns])
    ends = (x.extremes.query("kind in ['highest', 'lowest']")["text"] for x in (study, other))
    assert next(ends).tolist() == next(ends).tolist()


def test_a_passage_is_quoted_once_around_its_mention_and_stays_text(options, tmp_path, page):
    markup = "The nurse was kind<br> &lt;img src=x onerror=f()&gt; to @someone"
    long = "It rained. " * 200 + "Then the nurse was rude. " + "It snowed. " * 200 + "A nurse left."
    texts = [
        markup,
        f"RT @other: {markup}",
        markup.replace("kind", "KIND"),
        long,
        *["It rained."] * 600,
        markup,
    ]
    study = scm_spacy.study(pd.Series(texts), "nurse", examples=3, output=tmp_path, **options)
    ends = study.extremes.query("dimension == 'portrayal_trust'")
    assert ends["kind"].tolist() == ["highest", "lowest"]
    cut = one_row(ends, mentions=2)["text"]
    assert re.fullmatch("….{100,200}the nurse was rude.{100,200}…", cut)

    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == "Portrayal of 1 target"
    assert page.locator("h2").first.inner_text() == "Portrayal"
    assert page.locator("td img").count() == 0
    text = page.inner_text("body").lower()
    assert "<img src=x onerror=f()> to @user" in text
    assert "(the score is of all 2 mentions)" in text
    assert "@someone" not in text
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_command_leads_with_portrayal_and_quotes_nothing_unasked(scm, options, tmp_path):
    pd.DataFrame({"text": ["The nurse fed the zebra."] * 2}).to_csv(tmp_path / "p.csv", index=False)
    model = ("--portrayal", "--portrayal-model", options["portrayal_model"])
    done = scm("coterms", "p.csv", "--target", "nurse", *model, "-o", "out")
    assert done.stdout.split()[:7] == ["Portrayal:", "target", "posts", *DIMENSIONS]
    assert "--examples 3" in done.stderr
    for path in (tmp_path / "out").iterdir():
        assert b"fed the zebra" not in path.read_bytes()
    record = json.loads((tmp_path / "out/run.json").read_text("utf-8"))
    assert record["portrayal"]["sha256"] == small_adapter().sha256


def test_the_report_has_figures_and_says_which_model_read(study, folder):
    page = (folder / "report.html").read_text("utf-8")
    for name in ("portrayal_plane", "portrayal_time_series", "portrayal_paths", "means"):
        assert page.count(f">{name}.png") == 1
    for words in ("all-MiniLM-L6-v2 with low-rank", "weights of our own", "reads English only"):
        assert words in page
    assert "RoBERTa" not in page


def test_the_ready_trained_model_is_credited():
    measure = PortrayalMeasure()
    for words in ("RoBERTa-base (Liu et al. 2019)", "(Hu et al. 2021)", "by a language model"):
        assert words in measure.methods()
    assert [reference[:3] for reference in measure.references] == ["Hu,", "Liu"]
    assert "model-made labels" in measure.caution()


def test_a_study_with_no_mention_still_has_its_report(options, tmp_path):
    with pytest.warns(ScmWarning):
        scm_spacy.study(POSTS, "pilot", by="year", examples=1, output=tmp_path, **options)
    assert "no passage to quote" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("english", "expect", "named"),
    [
        (0, lambda **x: pytest.raises(ScmError, **x), "the posts that mention a target"),
        (300, lambda **x: pytest.warns(ScmWarning, **x), "the posts with wave 2"),
    ],
)
def test_another_language_is_noticed_whatever_the_lexicon(options, english, expect, named):
    texts = ["The nurse is kind to all of the children"] * english
    texts += ["La nurse de los niños es muy amable con el"] * 10
    posts = pd.DataFrame({"text": texts, "wave": [1] * english + [2] * 10})
    with expect(match=f"reads English only.* {named}"):
        scm_spacy.study(posts, "nurse", by="wave", min_coverage=0, **options)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"language": "es"}, "reads English only"),
        ({"lexicon": "open-it"}, "reads English only, but the lexicon open-it is Italian"),
        ({"encoder": "absent"}, "has no config.json"),
        ({"portrayal": False}, "no effect without --portrayal"),
        ({"portrayal": "model-best"}, "any weights as portrayal_model"),
    ],
)
def test_a_fault_in_the_options_writes_nothing(options, tmp_path, changed, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.study(POSTS, "pilot", output=tmp_path / "out", **options | changed)
    assert list(tmp_path.iterdir()) == []
