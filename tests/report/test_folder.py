import json

import pandas as pd
import pytest
from study_corpus import LEXICON, TARGETS, corpus

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.report.study_methods import methods

TABLES = {"scores.csv", "contrasts.csv", "changes.csv", "words.csv", "report.html", "run.json"}
TABLES |= {"mentions.csv"}
BY_CELL = {"overall_scores.csv", "overall_contrasts.csv", "differences.csv", "difference_words.csv"}


def figures(*names):
    return {f"{name}.{kind}" for name in names for kind in ("png", "svg", "pdf")}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def test_the_command_writes_what_the_function_returns(scm, tmp_path):
    corpus().to_csv(tmp_path / "posts.csv", index=False)
    LEXICON.to_csv(tmp_path / "own.csv", index=False)
    options = "--target nurse --target staff=doctor,clerk --by year --by country --lexicon own.csv"
    done = scm("coterms", "posts.csv", *options.split(), "--window", 4, "--json", "-o", "out")
    assert names_in(tmp_path / "out") == TABLES | BY_CELL | figures(
        "plane", "groups", "paths", "time_series", "word_shifts", "differences"
    )
    study = scm_spacy.study(
        corpus(), ["nurse", "staff=doctor,clerk"], by=["year", "country"], lexicon=LEXICON, window=4
    )
    for name, column in {
        "scores": "ci_low",
        "contrasts": "p",
        "changes": "p",
        "words": "contribution",
    }.items():
        saved = pd.read_csv(tmp_path / "out" / f"{name}.csv")
        assert list(saved.columns) == list(getattr(study, name).columns)
        assert saved[column].tolist() == pytest.approx(
            getattr(study, name)[column].tolist(), rel=1e-12
        )
    assert [row["posts"] for row in json.loads(done.stdout)] == study.scores["posts"].tolist()
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert record["lexicon"]["hash"] == scm_spacy.load_lexicon(LEXICON).hash
    assert record["settings"]["targets"] == {"nurse": ["nurse"], "staff": ["doctor", "clerk"]}
    assert (record["version"], record["counts"]["posts"], record["settings"]["window"]) == (
        1,
        400,
        4,
    )


def test_a_new_study_leaves_nothing_of_the_old_one_but_the_users_files(tmp_path, lexicon):
    folder = tmp_path / "out"
    scm_spacy.study(corpus(), TARGETS, by="year", examples=1, robustness=True, output=folder)
    (folder / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(ScmError, match="no column 'city'"):
        scm_spacy.study(corpus(), TARGETS, by="city", output=folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    # One dimension has no plane.
    scm_spacy.study(corpus(), TARGETS, lexicon=lexicon, output=folder)
    assert names_in(folder) == TABLES | figures("word_shifts") | {"notes.txt"}


@pytest.mark.parametrize("options", [{}, {"since": "2030"}], ids=["no mention", "no post"])
def test_a_study_with_nothing_to_show_still_has_its_report(tmp_path, options):
    with pytest.warns(ScmWarning):
        scm_spacy.study(
            corpus(),
            "pilot",
            by="year",
            examples=1,
            robustness=True,
            window=2,
            output=tmp_path,
            **options,
        )
    # All posts still differ by year, if there are any.
    drawn = set() if options else figures("differences")
    asked = {"examples.csv", "concordance.csv", "robustness.csv"}
    assert names_in(tmp_path) == TABLES | BY_CELL | drawn | asked
    assert "No post mentions" in (tmp_path / "report.html").read_text()


def test_the_report_does_not_grow_with_the_corpus(tmp_path):
    def size(posts, days):
        table = pd.concat([corpus(2000)] * (posts // 2000), ignore_index=True)
        table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.index % days, "D")
        scm_spacy.study(table, TARGETS, by="day", lexicon=LEXICON, output=tmp_path)
        return (tmp_path / "report.html").stat().st_size

    assert size(20_000, 700) < 1.1 * size(2000, 60)


def test_methods_follow_the_run():
    options = {
        "denominator": "polar",
        "negation": 2,
        "window": 4,
        "drop_retweets": True,
        "threshold": 0.4,
    }
    own = methods(scm_spacy.study(corpus(), TARGETS, lexicon=LEXICON, **options))
    for words in (
        f"400 posts by {corpus()['author'].nunique()} known authors",
        "removed retweets",
        "±0.4 for warmth",
        "within 2 words",
        "the 4 words on each side",
        "divided by their sum",
    ):
        assert words in own
    assert "model-labelled" not in own
    default = methods(scm_spacy.study(corpus().drop(columns="author"), TARGETS))
    for words in (
        "model-labelled",
        "Negation was not",
        "No authors were known",
        "divided by all matches",
    ):
        assert words in default


def test_a_wrong_plane_is_refused_before_any_post_is_read():
    with pytest.raises(ScmError, match="Name two of 'warmth', 'competence'"):
        scm_spacy.study("absent.csv", TARGETS, lexicon=LEXICON, plane="warmth,trust")


def test_the_report_says_what_its_numbers_rest_on(tmp_path):
    lexicon = pd.DataFrame({"term": ["kind", "tea"], "warmth": [1, 0], "competence": [0, None]})
    posts = pd.DataFrame({"text": ["nurse kind tea cup cup"] * 2, "country": ["CA", "US"]})
    scm_spacy.study(posts, "nurse", by="country", lexicon=lexicon, scale="-1:1", output=tmp_path)
    page = (tmp_path / "report.html").read_text()
    for words in (
        "No authors were found",
        "0.250 to 0.500",
        "Within each country",
        "0 of 0 tests",
        "Another 2 rows have too little evidence",
    ):
        assert words in page


def test_a_users_own_file_is_not_replaced(write, lexicon, tmp_path):
    mine = write("out/scores.csv", "id,warmth\n1,0.5\n")
    with pytest.raises(ScmError, match=r"would replace .*scores\.csv"):
        scm_spacy.study(pd.Series(["a kind nurse"]), "nurse", lexicon=lexicon, output=mine.parent)
    assert mine.read_text() == "id,warmth\n1,0.5\n"
