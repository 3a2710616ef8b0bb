"""Files, folders, patterns and standard input."""

import gzip
import io
import json
import sys

import pandas as pd
import pytest
from post_files import cells, tarred, zipped

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.io.files import path_from_input


@pytest.fixture
def folder(write):
    write("in/b/2.jsonl.gz", gzip.compress(b'{"text": "rude"}\n'))
    write("in/c[1].txt", "tea\n")
    write("in/.hidden/3.txt", "cold\n")
    write("in/~$a.xlsx", b"\0" * 50)
    return write("in/a.csv", "text\nkind\n").parent


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        ([""], ["kind", "rude", "tea"]),
        (["**/*"], ["kind", "rude", "tea"]),
        (["*/*.gz"], ["rude"]),
        (["c[1].txt", "a.csv"], ["tea", "kind"]),
    ],
)
def test_inputs_are_read_in_order_and_numbered_through(score, folder, given, texts):
    scores = score([f"{folder}/{name}" for name in given], keep="text")
    assert cells(scores, "id", "text") == [[str(i), text] for i, text in enumerate(texts, 1)]


def test_files_that_are_not_posts_are_named(score, folder, write):
    write("in/LICENSE", "rude")
    with pytest.warns(ScmWarning, match="Not read.*in/LICENSE"):
        assert len(score(folder)) == 3


def test_a_link_back_to_the_folder_is_not_followed(score, folder):
    (folder / "b" / "loop").symlink_to(folder)
    assert len(score(folder)) == 3


def test_outputs_in_the_folder_are_never_read_as_posts(folder, lexicon):
    options = {"keep": "text", "lexicon": lexicon}
    scm_spacy.score_to_file(folder, folder / "out.csv", **options)
    assert scm_spacy.score_to_file(folder, folder / "out.csv", **options)["counts"]["posts"] == 3
    with pytest.warns(ScmWarning, match="Not read"):
        assert (
            scm_spacy.score_to_file(folder, folder / "new.csv", **options)["counts"]["posts"] == 3
        )


def test_an_input_is_never_overwritten(folder, lexicon):
    with pytest.raises(ScmError, match="both an input and the output"):
        scm_spacy.score_to_file(folder / "a.csv", folder / "a.csv", lexicon=lexicon)
    assert (folder / "a.csv").read_text() == "text\nkind\n"


def test_a_file_given_twice_is_warned_of(score, folder):
    with pytest.warns(ScmWarning, match="more than once"):
        assert len(score([folder, folder / "a.csv"])) == 4


def test_nothing_to_read(score, tmp_path, write):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ScmError, match=r"x\*\.csv does not exist"):
        score(tmp_path / "x*.csv")
    with pytest.raises(ScmError, match="does not exist"):
        score("~no-such-user/posts.csv")
    with pytest.raises(ScmError, match="holds no data files"):
        score(tmp_path / "empty")
    with pytest.raises(ScmError, match="no posts"):
        score(write("header.csv", "id,text\n"))


def test_an_empty_file_among_others_is_warned_of(score, folder, write):
    write("in/d.csv", "")
    with pytest.warns(ScmWarning, match=r"d\.csv is empty"):
        assert len(score(folder)) == 3


def test_a_name_that_is_not_utf_8(write, lexicon, tmp_path):
    path = write("p.tar", tarred({"caf\udce9.txt": b"kind"}))
    scm_spacy.score_to_file(path, tmp_path / "out.csv", lexicon=lexicon)
    record = json.loads((tmp_path / "out.csv.run.json").read_text())
    assert record["inputs"][0]["files"] == [r"p.tar/caf\udce9.txt"]


@pytest.mark.parametrize(
    "data",
    [
        b"kind\nrude\n",
        b"text\nkind\nrude\n",
        b"n;text\n7;kind\n8;rude\n",
        gzip.compress(b'{"text": "kind"}\n{"text": "rude"}\n'),
        zipped({"a.txt": "kind", "b.txt": "rude"}),
        pd.DataFrame({"text": ["kind", "rude"]}).to_parquet(),
    ],
    ids=["text", "one column", "csv", "gz", "zip", "parquet"],
)
def test_standard_input(score, monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert cells(score("-"), "id", "warmth") == [["1", 1], ["2", -1]]


def test_the_command_reads_a_pipe(scm, lexicon, tmp_path):
    scm("score", "-", "-o", "out.csv", "--lexicon", lexicon, stdin=gzip.compress(b"kind\nrude\n"))
    assert pd.read_csv(tmp_path / "out.csv")["warmth"].tolist() == [1, -1]


def test_a_file_is_named_from_the_input_that_holds_it(folder):
    inner = folder / "b" / "2.jsonl.gz"
    assert path_from_input(str(inner), {folder}) == "in/b/2.jsonl.gz"
    assert path_from_input(f"{inner}/a/1.txt", {inner}) == "2.jsonl.gz/a/1.txt"
    assert path_from_input(str(inner), set()) == "2.jsonl.gz"
    assert path_from_input("data/a.csv", {folder}) == "data/a.csv"
