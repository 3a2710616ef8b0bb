"""No run replaces what it reads, and none leaks a rejected record or the folders above a file."""

import json
import os
import subprocess
import sys

import pytest

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.io.files import without_folders

POSTS = "id,text\n1,a kind nurse\n2,a rude nurse\n"
QUIET = {"progress": False}


@pytest.mark.parametrize("given", ["raw", "raw/*.csv", "**/may.csv", "raw/may.csv", "link.csv"])
def test_a_file_of_posts_is_never_the_output(write, lexicon, tmp_path, given):
    write("raw/april.csv", POSTS)
    may = write("raw/may.csv", POSTS)
    write("other/may.csv", POSTS)
    os.link(may, tmp_path / "link.csv")
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.score_to_file(tmp_path / given, may, lexicon=lexicon, **QUIET)
    assert may.read_text() == POSTS


def test_nor_is_the_file_behind_standard_input(write, lexicon):
    posts = write("posts.csv", POSTS)
    command = [sys.executable, "-m", "scm_spacy", "score", "-", "--lexicon", lexicon, "-o", posts]
    with posts.open() as stdin:
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=False)
    assert "both an input" in done.stderr
    assert posts.read_text() == POSTS


@pytest.mark.parametrize(
    ("option", "content"),
    [("lexicon", "term,warmth\nkind,1\nrude,-1\n"), ("stop_words", "a\n"), ("negators", "no\n")],
)
def test_nor_is_a_lexicon_or_a_word_list(write, lexicon, option, content):
    path = write("own.csv", content)
    options = {"lexicon": lexicon, "negation": 2, option: path}
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.score_to_file(write("posts.csv", POSTS), path, **options, **QUIET)
    assert path.read_text() == content


def test_an_earlier_output_among_the_inputs_is_replaced(write, lexicon, tmp_path):
    write("raw/april.csv", POSTS)
    for _ in range(2):
        record = scm_spacy.score_to_file(
            tmp_path / "raw", tmp_path / "raw/scores.csv", lexicon=lexicon, **QUIET
        )
        assert record["counts"]["posts"] == 2


def test_a_study_reads_the_posts_in_its_own_folder_and_keeps_its_targets(write, lexicon, tmp_path):
    write("raw/april.csv", POSTS)
    write("raw/may/posts.csv", "id,text\n3,an honest nurse\n")
    options = {"output": tmp_path / "raw/may", "lexicon": lexicon, **QUIET}
    for _ in range(2):
        study = scm_spacy.study(tmp_path / "raw", "nurse", **options)
        assert study.record["counts"]["posts"] == 3
    targets = write("raw/may/words.csv", "target,terms\nnurse,nurse\n")
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.study(tmp_path / "raw/april.csv", targets, **options)


def test_what_is_shared_holds_no_rejected_text_and_no_folders(write, lexicon_with, tmp_path):
    above = "a private folder, with a name so long that a message would cut it midway"
    rows = "1,2024-01-01,kind nurse\n2,2024-01-02,my nurse, secret\n3,hidden,rude\n"
    write(
        f"{above}/raw/2024/posts.csv", f"id,date,text\n{rows}4,2024-01-03,tea\n5,2024-01-04,tea\n"
    )
    write(f"{above}/raw/notes.md", "")
    lexicon, output = lexicon_with({}, f"{above}/warmth.tsv"), tmp_path / "study"
    with pytest.warns(ScmWarning):
        scm_spacy.study(
            tmp_path / above / "raw", "nurse", by="year", lexicon=lexicon, output=output, **QUIET
        )
    for path in output.iterdir():
        held = [
            word for word in ("secret", "private", "midway") if word.encode() in path.read_bytes()
        ]
        assert held == ["secret"] * (path.name == "rejects.jsonl"), path.name
        assert tmp_path.name.encode() not in path.read_bytes()
    record = json.loads((output / "run.json").read_text())
    assert record["inputs"][0]["files"] == ["raw/2024/posts.csv"]
    assert [(one["file"], one["line"]) for one in record["first_rejects"]] == [
        ("raw/2024/posts.csv", 3),
        ("raw/2024/posts.csv", 4),
    ]


def test_only_paths_lose_their_folders(tmp_path):
    folder = tmp_path / "two words"
    folder.mkdir()
    message = f"Not read: '{folder}/a b.md', '{folder}/c.zip/d.md' and {folder}."
    assert without_folders(message) == "Not read: 'a b.md', 'c.zip/d.md' and two words."
    assert without_folders([f"{folder}/"]) == ["two words/"]
    plain = ["and/or", "1 / 3", "/r/nursing", "https://example.org/a/b", "raw/may.csv", "/"]
    assert without_folders(plain) == plain


def test_an_old_record_does_not_make_posts_an_output(write, lexicon, tmp_path):
    write("raw/april.csv", POSTS)
    given, may = tmp_path / "raw", tmp_path / "raw/may.csv"
    scm_spacy.score_to_file(given, may, lexicon=lexicon, **QUIET)
    may.write_text(POSTS)
    with pytest.raises(ScmError, match="both an input"):
        scm_spacy.score_to_file(given, may, lexicon=lexicon, **QUIET)
    assert may.read_text() == POSTS
