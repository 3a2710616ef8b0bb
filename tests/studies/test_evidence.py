"""The table of passages, the concordance, the counts of terms, and excluded phrases."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small_portrayal import encoder_folder, save_small_model
from study_corpus import LEXICON, TARGETS, corpus, one_row

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.studies.evidence import sample

pytestmark = pytest.mark.filterwarnings("ignore::scm_spacy.ScmWarning")

SPEECHES = Path(__file__).parents[2] / "examples" / "invented_speeches"
DOCUMENTS = {"metadata": SPEECHES / "metadata.csv", "by": "party"}
GROUPS = {"nurses": ["nurse", "nurses"], "bankers": ["banker", "bankers"]}
GRUDGES = pd.Series(
    ["They nurse a grudge, rude", "A kind Nurse's tea; nurses nurse a grudge", "rude fair tea"]
)


def assert_rebuilt(rows, scores, by):
    """Each score is the ratio of two sums over the rows of its target and cell."""
    keys = ["target", *by]
    for score in scores.to_dict("records"):
        own = rows[(rows[keys] == [score[key] for key in keys]).all(axis=1)]
        a, b = (own[f"{score['dimension']}_{part}"].sum() for part in ("numerator", "denominator"))
        assert len(own) == score["posts"]
        assert (a / b if b else np.nan) == pytest.approx(score["score"], nan_ok=True)


@pytest.fixture(scope="module")
def posts():
    """With repeats, which the study leaves out, and a column of numbers with gaps."""
    posts = corpus(200).assign(id=range(200), likes=[None, 1.5, 4, 0] * 50)
    return pd.concat([posts, posts[:30]], ignore_index=True)


@pytest.mark.parametrize(
    "options", [{"robustness": True}, {"window": 1, "denominator": "words", "exclude": "kind tea"}]
)
def test_the_passages_and_the_concordance_give_the_studys_scores(posts, options, tmp_path):
    options = options | {"by": ["country", "year"], "lexicon": LEXICON, "mean": "likes"}
    study = scm_spacy.study(posts, TARGETS, passages=True, output=tmp_path, **options)
    rows = pd.read_csv(tmp_path / "passages.csv", dtype={"year": str})
    assert_rebuilt(rows, pd.concat([study.scores, study.means]), ["country", "year"])
    assert not {"text", "mention", "warmth_words", "author"} & set(rows)
    assert rows["cluster"].nunique() == posts["author"].nunique()
    assert rows["row"].is_monotonic_increasing

    options.pop("robustness", None)
    found = scm_spacy.concordance(posts, TARGETS, only="nurse", where={"year": 2020}, **options)
    assert_rebuilt(found, study.scores.query("target == 'nurse' and year == '2020'"), options["by"])
    assert found["text"].tolist() == posts["text"][found.index].tolist()
    assert set(found["mention"]) == {"nurse"}

    found = scm_spacy.concordance(posts, TARGETS, only="clerk", word="Rude", **options)
    counted = one_row(study.overall_words, target="clerk", dimension="warmth", term="rude")
    assert found["warmth_words"].str.count(r"rude \(-\)").sum() == counted["matched"]
    assert found["warmth_words"].str.contains("rude").all()


def test_passages_of_documents_have_their_place_metadata_and_portrayal(tmp_path):
    options = DOCUMENTS | {"portrayal": True, "portrayal_model": save_small_model(tmp_path)}
    folder = tmp_path / "study"
    study = scm_spacy.study(
        SPEECHES, GROUPS, passage_text=True, examples=2, adjust="decade", output=folder, **options
    )
    rows = pd.read_csv(folder / "passages.csv")
    assert_rebuilt(rows, pd.concat([study.scores, study.means]), ["party"])
    assert {"speaker", "year", "decade"} <= set(rows)
    assert rows["cluster"].nunique() == 12
    sentences = scm_spacy.score(
        SPEECHES, unit="sentence", keep="text", metadata=options["metadata"]
    )
    place = ["id", "passage", "text"]
    assert (
        rows.query("target == '(all)'")[place].values.tolist() == sentences[place].values.tolist()
    )

    for listed in (scm_spacy.concordance(SPEECHES, GROUPS, **options), study.concordance):
        both = listed.merge(rows, on=["id", "passage", "target", "mention"])
        assert len(both) == len(listed) > 0
        assert np.allclose(both["portrayal_warmth_x"], both["portrayal_warmth_y"], atol=1e-5)

    page = (folder / "report.html").read_text("utf-8")
    for words in ("119 sentences of 12 documents", "unit of analysis was the sentence"):
        assert words in page
    for words in ("clustered by document", "adjusted for decade by direct", "thin: "):
        assert words in page
    methods = page[page.index('id="methods"') : page.index('id="cautions"')]
    assert "post" not in methods
    assert "taken whole" not in methods
    assert study.overall_scores["effective_clusters"].between(1, 12).all()


def test_a_users_own_passages_csv_stays_and_an_earlier_studys_goes(posts, tmp_path):
    options = {"lexicon": LEXICON[["term", "warmth"]], "output": tmp_path}
    scm_spacy.study(posts, "nurse", passage_text=True, **options)
    scm_spacy.study(posts, "nurse", **options)
    assert not (tmp_path / "passages.csv").exists()
    posts.to_csv(tmp_path / "passages.csv")
    scm_spacy.study(tmp_path / "passages.csv", "nurse", **options)
    with pytest.raises(ScmError, match="would replace"):
        scm_spacy.study(posts, "nurse", passages=True, **options)


def test_an_excluded_phrase_is_no_mention_and_is_not_scored():
    options = {"lexicon": LEXICON, "exclude": ["nurse a grudge", "fair", "grudge, rude"]}
    study = scm_spacy.study(GRUDGES, {"nurses": ["nurse", "nurses", "matron"]}, **options)
    assert study.mentions.values.tolist() == [
        ["nurses", "nurse", 1, 1, 2],
        ["nurses", "nurses", 1, 1, 0],
        ["nurses", "matron", 0, 0, 0],
        ["(excluded)", "nurse a grudge", 2, 2, 0],
        ["(excluded)", "fair", 1, 1, 0],
        ["(excluded)", "grudge", 2, 2, 0],
        ["(excluded)", "rude", 2, 2, 0],
    ]
    counts = study.scores.query("dimension == 'warmth'")[["posts", "words", "matched", "low"]]
    assert counts.values.tolist() == [[3, 5, 3, 0], [1, 3, 2, 0]]
    assert "effective_clusters" not in study.scores
    found = scm_spacy.concordance(GRUDGES, "nurses=nurse,nurses", **options)
    assert found[["id", "mention", "warmth_words"]].values.tolist() == [
        ["2", "Nurse's; nurses", "kind (+)"]
    ]


def test_an_excluded_word_takes_its_forms_along_but_not_a_longer_term(write):
    texts, lexicon = pd.Series(["kind nurses", "the rude nurse", "kinder rude nurse"]), LEXICON
    exclude = write("wrong.txt", "kind\nrude\nteaa\n")
    with pytest.warns(ScmWarning, match="'teaa' does not occur"):
        study = scm_spacy.study(
            texts, "x=rude nurse", lexicon=lexicon, exclude=str(exclude), keep_targets=True
        )
    assert study.scores["matched"].sum() == 0
    assert one_row(study.scores, target="x", dimension="warmth")["posts"] == 2


def test_portray_reads_no_excluded_mention(tmp_path):
    options = {"model": save_small_model(tmp_path), "exclude": "nurse a grudge"}
    assert scm_spacy.portray(GRUDGES, "nurse", **options)["id"].tolist() == ["2"]
    with pytest.raises(ScmError, match="--exclude needs --target"):
        scm_spacy.portray(GRUDGES, target_column="text", **options)


def test_an_audit_quotes_a_masked_sample_that_does_not_depend_on_the_order(monkeypatch, tmp_path):
    posts = corpus(100).assign(id=lambda x: [f"secret{n}" for n in x.index])
    posts["text"] = "=1+" + posts["text"] + " <b>bold</b> @someone"
    options = {"by": "country", "lexicon": LEXICON, "examples": 3}
    study = scm_spacy.study(posts, output=tmp_path, **options)
    assert study.concordance["country"].tolist() == ["CA"] * 3 + ["US"] * 3
    backward = scm_spacy.study(posts[::-1], **options)
    assert set(backward.concordance["text"]) == set(study.concordance["text"])
    for name in ("report.html", "concordance.csv"):
        written = (tmp_path / name).read_text("utf-8")
        assert "@user" in written
        assert not any(word in written for word in ("@someone", "secret", '"=1+'))
    assert "<b>bold" not in (tmp_path / "report.html").read_text("utf-8")
    found = scm_spacy.concordance(posts, by="country", lexicon=LEXICON, where="country=CA")
    assert_rebuilt(found, study.scores.query("country == 'CA'"), ["country"])

    monkeypatch.setattr(sample, "MOST_GROUPS", 1)
    pooled = scm_spacy.study(posts, **options).concordance
    assert len(pooled) == 3
    assert set(pooled["text"]) < set(study.concordance["text"])


def test_a_column_named_like_one_of_the_rows_gains_a_prefix(posts):
    posts = posts.assign(cluster=posts["country"], warmth=1)
    rows = scm_spacy.concordance(posts, "nurse", lexicon=LEXICON, by="cluster", mean="warmth")
    assert set(rows["input_cluster"]) == {"CA", "US"}
    assert set(rows["mean_warmth"]) == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "nurses"}, "--only 'nurses' is not one of"),
        ({"where": "country"}, "Write it as in party=Valley"),
        ({"where": "planet=Mars"}, "--where"),
        ({"word": "cup"}, "never scored"),
        ({"word": "kind", "exclude": "kind"}, "never scored"),
        ({"exclude": "a? b"}, "can never match"),
        ({"limit": 0}, "Give 1 or more"),
    ],
)
def test_a_bad_selection_is_refused(posts, options, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.concordance(posts, "nurse", lexicon=LEXICON, **options)


def test_a_value_that_no_text_has_is_named(posts):
    with pytest.warns(ScmWarning, match="no text has 'us'. It has the values 'CA', 'US'"):
        assert scm_spacy.concordance(posts, "nurse", lexicon=LEXICON, where="country=us").empty


def test_the_command_prints_some_rows_and_writes_them_all(scm, posts, lexicon, tmp_path):
    posts.to_csv(tmp_path / "posts.csv")
    given = (
        "concordance",
        "posts.csv",
        "--target",
        "nurse",
        "--lexicon",
        lexicon,
        "--word",
        "kind",
    )
    done = scm(*given, "--limit", 2)
    scm(*given, "-o", "rows.parquet")
    assert done.stdout.count("[nurse]") == 2
    assert f"{len(pd.read_parquet(tmp_path / 'rows.parquet'))} rows, which together" in done.stderr


@pytest.mark.parametrize("from_home", [False, True])
def test_no_record_or_report_names_a_folder_above_an_input(from_home, tmp_path, monkeypatch):
    private = tmp_path / "private project"
    shutil.copytree(SPEECHES, private / "speeches")
    (private / "encoder").symlink_to(encoder_folder())
    weights = save_small_model(private).name
    monkeypatch.setenv("HOME", str(tmp_path))
    root = f"{'~' if from_home else tmp_path}/{private.name}"
    posts, model = f"{root}/speeches", f"{root}/{weights}"
    options = {"metadata": f"{posts}/metadata.csv", "encoder": f"{root}/encoder/"}
    rows = scm_spacy.portray(posts, "matron", model=model, **options)
    options |= {"portrayal": True, "portrayal_model": model}
    listed = scm_spacy.concordance(posts, "matron", **options)
    scm_spacy.study(posts, "matron", output=tmp_path / "study", passages=True, **options)
    written = [json.dumps(table.attrs) for table in (rows, listed)]
    names = ("run.json", "report.html", "passages.csv")
    written += [(tmp_path / "study" / name).read_text("utf-8") for name in names]
    assert not any("private" in text or tmp_path.name in text for text in written)


def test_a_small_cell_with_none_of_a_rare_label_shows_no_change():
    """The label is equally likely everywhere, and the small cells missed it by chance."""
    rows = np.arange(4_000)
    large = pd.DataFrame({"on": rows % 2 == 0, "label": rows % 50 == 0, "year": 2020})
    small = pd.DataFrame({"on": rows[:80] % 2 == 0, "label": False, "year": 2021})
    posts = pd.concat([large, small], ignore_index=True)
    posts = posts.assign(text=np.where(posts["on"], "kind nurse", "kind tea"), mix="one")
    for adjust in (None, "mix"):
        study = scm_spacy.study(
            posts, "nurse", by="year", adjust=adjust, mean="label", lexicon=LEXICON
        )
        tests = pd.concat([study.mean_changes, study.differences]).query("dimension == 'label'")
        assert set(tests["comparison"]) == {"difference", "trend"}
        assert (tests["p"] > 0.05).all()
