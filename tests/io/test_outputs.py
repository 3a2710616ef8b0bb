import csv
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from post_files import json_lines, numbered_posts

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.io.outputs import FORMAT_VERSION, check_folder, new_record, read_record

FORMULAS = ["=1+1", "+A1", "-kind", "@ann kind", "\t=1", "\r=1", "-1+1"]
HARMLESS = ["-5", "+1.5e3", "kind=1", 'a "b",\nc']


@pytest.fixture
def save(write, lexicon, tmp_path):
    def save(records, name, **options):
        posts = write("p.jsonl", json_lines(records))
        scm_spacy.score_to_file(posts, tmp_path / name, lexicon=lexicon, **options)
        return tmp_path / name

    return save


def csv_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


READERS = {
    "csv": csv_rows,
    "jsonl": lambda path: [json.loads(line) for line in path.read_text().splitlines()],
    "parquet": lambda path: pd.read_parquet(path).to_dict("records"),
}


@pytest.mark.parametrize("kind", READERS)
def test_only_csv_guards_against_formulas(save, kind):
    records = [{"id": text, "text": "rude", "=x": text} for text in FORMULAS + HARMLESS]
    rows = READERS[kind](save(records, f"out.{kind}", keep="=x"))
    guard = "'" if kind == "csv" else ""
    expected = [guard + text for text in FORMULAS] + HARMLESS
    assert [row["id"] for row in rows] == [row[f"{guard}=x"] for row in rows] == expected
    assert {float(row["warmth"]) for row in rows} == {-1}


@pytest.mark.parametrize("kind", READERS)
def test_ids_are_unchanged_and_a_missing_score_is_not_zero(save, kind):
    ids, texts = ["1300000000000000001", "1300000000000000002", ""], ["tea", "!!!", ""]
    records = [{"id": id_, "text": text} for id_, text in zip(ids, texts, strict=True)]
    rows = READERS[kind](save(records, f"out.{kind}"))
    assert [row["id"] for row in rows] == ids
    assert [row["warmth"] == "" or pd.isna(row["warmth"]) for row in rows] == [False, True, True]


def test_the_format_must_be_known(save):
    with pytest.raises(ScmError, match=r"must end in \.csv, \.jsonl or \.parquet"):
        save([{"text": "kind"}], "out.xlsx")


def test_json_lines_to_parquet_loads_no_heavy_package(write, lexicon, tmp_path):
    posts = write("p.jsonl", json_lines(numbered_posts(10)))
    code = (
        "import sys, scm_spacy; scm_spacy.score_to_file(*sys.argv[1:3], lexicon=sys.argv[3]);"
        "print([name for name in ('pandas', 'spacy', 'torch') if name in sys.modules])"
    )
    command = [sys.executable, "-c", code, posts, tmp_path / "out.parquet", lexicon]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_the_folder_of_a_newer_run_is_neither_read_nor_replaced(write):
    record = new_record("coterms", [], outputs=["scores.csv"])
    folder = write("out/run.json", json.dumps(record)).parent
    assert check_folder(folder, "coterms", ["scores.csv"], []) == folder
    write("out/run.json", json.dumps(record | {"version": FORMAT_VERSION + 1}))
    with pytest.raises(ScmError, match=r"run\.json was saved by a newer scm_spacy"):
        read_record(folder)
    with pytest.raises(ScmError, match="newer scm_spacy"):
        check_folder(folder, "coterms", ["scores.csv"], [])


def test_the_record_of_another_program_is_not_taken_for_a_newer_one(write):
    folder = write("out/run.json", '{"version": 7, "command": "train"}').parent
    with pytest.raises(ScmError, match="would replace"):
        check_folder(folder, "coterms", ["scores.csv"], [])


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    assert check_folder("~no-such-user/out", "coterms", [], []) == Path("~no-such-user/out")
