"""Records read = posts + each named reason."""

import gzip
import json

import pytest
from post_files import counts, json_lines, score_quietly, tweet

import scm_spacy
from scm_spacy import ScmError, ScmWarning

GOOD = '{"text": "kind"}\n'
MIXED = (
    json_lines([tweet(1, "kind nurse"), {"delete": {}}, tweet(2, "rude", lang="de"), tweet(3, "")])
    + '\n{"text": "ru\n'
    + json_lines([tweet(4, "tea", created_at="soon"), tweet(1, "kind nurse")])
)
FILTERS = {"language": "en", "since": "2019", "drop_duplicate_ids": True}
ACCOUNT = {
    "records": 7,
    "posts": 2,
    "skipped": {"duplicate_id": 1, "not_a_post": 1, "other_language": 1},
    "rejected": {"bad_date": 1, "bad_json": 1},
    "among_posts": {"no_text": 1, "retweets": 0, "cut_short": 0},
}


def listed(path):
    rejects = map(json.loads, path.read_text().splitlines())
    return [(one["file"], one["line"], one["reason"], one["record"]) for one in rejects]


def test_the_summary_the_record_and_the_rejects_agree(scm, write, lexicon, tmp_path):
    write("p.jsonl", MIXED)
    filters = ("--language", "en", "--since", "2019", "--drop-duplicate-ids")
    done = scm("score", "p.jsonl", "-o", "out.csv", "--lexicon", lexicon, *filters)
    assert (
        "7 records read = 2 posts + 1 skipped (duplicate id) + 1 skipped (not a post) + 1 skipped "
        "(other language) + 1 rejected (bad date) + 1 rejected (bad json)."
    ) in done.stderr
    assert "out.csv.rejects.jsonl" in done.stderr
    assert json.loads((tmp_path / "out.csv.run.json").read_text())["counts"] == ACCOUNT
    assert listed(tmp_path / "out.csv.rejects.jsonl") == [
        ("p.jsonl", 6, "bad_json", '{"text": "ru'),
        ("p.jsonl", 7, "bad_date", "soon"),
    ]


def test_coterms_keeps_the_same_account(write, lexicon, tmp_path):
    path, folder = write("p.jsonl", MIXED), tmp_path / "out"
    with pytest.warns(ScmWarning, match="2 unreadable records"):
        scm_spacy.coterms(path, {"nurse": ["nurse"]}, output=folder, lexicon=lexicon, **FILTERS)
    counts = json.loads((folder / "run.json").read_text())["counts"]
    assert counts["among_posts"].pop("copies") == 0
    assert counts == ACCOUNT
    assert [reject[1] for reject in listed(folder / "rejects.jsonl")] == [6, 7]


def test_lines_are_counted_through_shards(write, lexicon, many_posts, tmp_path):
    path = write("p.jsonl", many_posts + b"oops\n" * 30 + GOOD.encode())
    with pytest.warns(ScmWarning, match="30 unreadable records"):
        scm_spacy.score_to_file(path, tmp_path / "out.csv", lexicon=lexicon)
    lines = [reject[1] for reject in listed(tmp_path / "out.csv.rejects.jsonl")]
    assert lines == list(range(120_001, 120_031))


def test_strict_stops_at_the_first_fault(write, lexicon):
    paths = [write("a.jsonl", GOOD + "oops\n"), write("b.gz", gzip.compress(b"kind\n")[:-4])]
    with pytest.raises(ScmError, match=r"a\.jsonl, line 2: the line is not valid JSON"):
        scm_spacy.score(paths, lexicon=lexicon, strict=True)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([GOOD + "oops\n" * 2], r"the input is unreadable \(2 of 3"),
        (["<html>Not found</html>"], r"the input is unreadable \(1 of 1"),
        ([GOOD * 50, GOOD + "oops\n" * 3], r"1\.jsonl is unreadable \(3 of 4.*line 2"),
    ],
)
def test_mostly_unreadable_input_fails(write, lexicon, contents, message):
    paths = [write(f"{i}.jsonl", content) for i, content in enumerate(contents)]
    with pytest.raises(ScmError, match=message):
        scm_spacy.score(paths, lexicon=lexicon)


def test_one_broken_scrap_does_not_fail_a_collection(write, lexicon):
    paths = [write("a.jsonl", GOOD * 5), write("b.jsonl", '{"te')]
    assert counts(score_quietly(paths, lexicon=lexicon))["rejected"] == {"bad_json": 1}


def test_a_column_that_is_mostly_empty_is_warned_of(write, lexicon):
    with pytest.warns(ScmWarning, match="Most posts have no text"):
        scm_spacy.score(write("p.csv", "id,text\n" + "1,\n" * 20), lexicon=lexicon)


def test_the_record_says_how_each_file_was_read(write, lexicon):
    paths = [write(name, "Tweet,Date\nkind,24/02/2015\n") for name in ("a.csv", "b.csv")]
    assert scm_spacy.score(paths, lexicon=lexicon, keep="day").attrs["record"]["inputs"] == [
        {
            "format": "table",
            "columns": {"text": ["Tweet"], "date": ["Date"]},
            "date_order": "dmy",
            "files": ["a.csv", "b.csv"],
        }
    ]
