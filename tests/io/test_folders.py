import json
from pathlib import Path

import pytest

from scm_spacy import ScmError
from scm_spacy.io.outputs import FORMAT_VERSION, check_folder, new_record, read_record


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
