import gzip
import json
import os
import tarfile
import tracemalloc

import pytest
from post_files import cells, faults, json_lines, tweet, zipped

from scm_spacy import ScmError, ScmWarning
from scm_spacy.io.streams import load_from_zip
from scm_spacy.io.tally import MAX_NESTING, MAX_RECORD_BYTES, MAX_TEXT_BYTES

GOOD = '{"text": "kind"}\n'


def nested(record, depth):
    return json.dumps(record)[:-1] + ', "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"


@pytest.mark.parametrize("record", [{"text": "rude"}, tweet(1, "rude")], ids=["flat", "tweet"])
@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_nesting(read, record, depth):
    with pytest.warns(ScmWarning, match=f"over {MAX_NESTING} levels"):
        scores = read("p.jsonl", nested(record, MAX_NESTING) + nested(record, depth) + GOOD)
    assert cells(scores, "warmth") == [-1, 1]
    assert faults(scores) == [(2, "too_deep")]


def test_nesting_in_an_array(read):
    with pytest.raises(ScmError, match="line 2: the record is nested too deeply"):
        read("p.json", f"[{GOOD},{nested({'text': 'a'}, 100_000)}]")


def test_the_length_of_a_text(read):
    longest = "kind" + " " * (MAX_TEXT_BYTES - 4)
    with pytest.warns(ScmWarning, match="limit of 4 MiB"):
        scores = read("p.jsonl", json_lines([{"text": longest + " "}, {"text": longest}]))
    assert cells(scores, "id", "warmth") == [["2", 1]]


@pytest.mark.parametrize(
    ("name", "start", "end", "line"),
    [
        ("p.jsonl.gz", GOOD + '{"text": "', '"}\n' + GOOD, 2),
        ("p.csv.gz", 'id,text\n1,kind\n2,"', '"\n3,kind\n', 3),
        ("p.txt.gz", "kind\n", "\nkind", 2),
    ],
    ids=["json", "csv", "text"],
)
def test_a_huge_line_is_passed_over_without_being_held(read, name, start, end, line):
    middle = gzip.compress(b"a" * (1 << 20)) * (6 * MAX_RECORD_BYTES >> 20)
    read("first.txt", "kind")  # Loads the compiled code, whose memory is not at issue.
    tracemalloc.start()
    try:
        with pytest.warns(ScmWarning, match="limit of 32 MiB"):
            scores = read(
                name, gzip.compress(start.encode()) + middle + gzip.compress(end.encode())
            )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cells(scores, "warmth") == [1, 1]
    assert faults(scores) == [(line, "too_large")]
    assert peak < 3 * MAX_RECORD_BYTES


def test_a_huge_record_in_an_array(read):
    data = gzip.compress(b'[{"text": "') + gzip.compress(b"a" * (1 << 20)) * 64
    with pytest.raises(ScmError, match=r"line 1: .*limit of 32 MiB"):
        read("p.json.gz", data)


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_huge_name_in_a_tar_file(read, form):
    data = tarfile.TarInfo("a" * (2 << 20)).tobuf(form) + bytes(1024)
    with pytest.raises(ScmError, match="header is over the limit of 1 MiB"):
        read("p.tar.gz", gzip.compress(data))


def test_a_saved_model_that_unpacks_to_more_than_its_size():
    assert load_from_zip(zipped({"a": "kind"}, 0), os.listdir) == ["a"]
    with pytest.raises(ScmError, match="more than its size"):
        load_from_zip(zipped({"a": bytes(1 << 20)}), os.listdir)
