import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from live_runs import TARGET_OPTIONS, TARGETS, half_fed

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus import workspace
from scm_spacy.corpus.workspace import Workspace


def feed(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@contextmanager
def broken_off():
    """Interrupt a run just before it ends."""
    interrupt = patch.object(Workspace, "publish", side_effect=KeyboardInterrupt)
    with interrupt, pytest.raises(KeyboardInterrupt):
        yield


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_score_resumes(many_posts, lexicon, tmp_path, monkeypatch, stop):
    data = b"oops\n" + many_posts + many_posts[: many_posts.index(b"\n") + 1]
    broken, whole = tmp_path / "broken" / "out.csv", tmp_path / "whole" / "out.csv"
    arguments = ("score", "-", "-o", broken, "--lexicon", lexicon, "--drop-duplicate-ids")
    with half_fed(data, tmp_path, *arguments) as (process, _):
        process.send_signal(stop)
        process.communicate()
    assert not broken.exists()
    records = []
    for output in (broken, whole):
        feed(monkeypatch, data)
        with pytest.warns(ScmWarning, match="1 unreadable"):
            records += [
                scm_spacy.score_to_file("-", output, lexicon=lexicon, drop_duplicate_ids=True)
            ]
    assert 0 < records[0]["shards"]["resumed"] < records[0]["shards"]["total"]
    assert records[0]["counts"] == records[1]["counts"]
    ignored = {"out.csv.run.json": None}
    assert contents(broken.parent) | ignored == contents(whole.parent) | ignored


def test_a_killed_coterms_resumes(many_posts, lexicon, tmp_path, monkeypatch):
    arguments = ("coterms", "-", "-o", tmp_path / "broken", "--lexicon", lexicon, "--by", "year")
    with half_fed(many_posts, tmp_path, *arguments, *TARGET_OPTIONS) as (process, _):
        process.kill()
    for name in ("broken", "whole"):
        feed(monkeypatch, many_posts)
        scm_spacy.coterms("-", TARGETS, by="year", output=tmp_path / name, lexicon=lexicon)
    broken, whole = contents(tmp_path / "broken"), contents(tmp_path / "whole")
    assert json.loads(broken["run.json"])["shards"]["resumed"] > 0
    assert (broken.keys(), broken["scores.csv"]) == (whole.keys(), whole["scores.csv"])


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("out.csv", 30_000),  # Less than even the last shard, which is short.
        ("out.csv", 1_800_000),
        ("out.jsonl", 1_800_000),
        ("out.parquet", 1_800_000),
    ],
)
def test_a_run_that_is_out_of_room_resumes(write, many_posts, lexicon, tmp_path, name, limit):
    posts, output = write("p.jsonl", many_posts), write(f"out/{name}", "earlier")
    whole = tmp_path / name
    scm_spacy.score_to_file(posts, whole, lexicon=lexicon, keep="text")
    code = (
        "import resource; from scm_spacy.cli.main import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); main()"
    )
    arguments = ["score", posts, "-o", output, "--lexicon", lexicon, "--keep", "text"]
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "no room left" in done.stderr
    assert output.read_text() == "earlier"
    record = scm_spacy.score_to_file(posts, output, lexicon=lexicon, keep="text")
    assert (record["shards"]["resumed"] > 0) == (limit > 30_000)
    assert output.read_bytes() == whole.read_bytes()


POSTS = "id,lang,date,text,other\n1,en,01/02/2020,not kind cold fish teas,rude\n2,und,,rude,tea\n"


@pytest.fixture
def interrupted(write, lexicon, tmp_path):
    """Break a run off just before it ends. Return a function that runs it again."""
    posts, usual = write("p.csv", POSTS), {"lexicon": lexicon, "keep": "day", "date_order": "dmy"}
    with broken_off():
        scm_spacy.score_to_file(posts, tmp_path / "out.csv", **usual)

    def again(**options):
        record = scm_spacy.score_to_file(posts, tmp_path / "out.csv", **usual | options)
        scm_spacy.score_to_file(posts, tmp_path / "fresh.csv", **usual | options)
        assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "fresh.csv").read_bytes()
        return record["shards"]["resumed"]

    return again


def test_how_a_run_is_carried_out_may_change(interrupted):
    assert interrupted(workers=1, strict=True) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"denominator": "words"},
        {"threshold": 0.9},
        {"negation": 2},
        {"phrases": False},
        {"lemmas": False},
        {"stop_words": ["kind"]},
        {"keep": "month"},
        {"text_column": "other"},
        {"id_column": "lang"},
        {"date_order": "mdy"},
        {"language": "en"},
        {"drop_duplicate_texts": True},
    ],
    ids=str,
)
def test_changed_settings_reuse_nothing(interrupted, options):
    assert interrupted(**options) == 0


def test_a_changed_lexicon_reuses_nothing(interrupted, lexicon_with):
    lexicon_with({"kind": -1})
    assert interrupted() == 0


def test_a_new_version_reuses_nothing(interrupted, monkeypatch):
    monkeypatch.setattr(workspace, "versions", lambda: {"scm_spacy": "99"})
    assert interrupted() == 0


def test_another_format_reuses_nothing(interrupted, monkeypatch):
    monkeypatch.setattr(workspace, "FORMAT_VERSION", workspace.FORMAT_VERSION + 1)
    assert interrupted() == 0


def test_an_input_changed_with_the_same_size_and_time_reuses_nothing(interrupted, write, tmp_path):
    before = (tmp_path / "p.csv").stat()
    path = write("p.csv", POSTS.replace("kind", "rude"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert interrupted() == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: data[:10],
        lambda data: data[:-9],
        lambda data: data[:-20] + b"x" * 20,
    ],
)
def test_a_damaged_shard_is_done_again(interrupted, tmp_path, damage):
    (shard,) = tmp_path.rglob("*.shard")
    shard.write_bytes(damage(shard.read_bytes()))
    assert interrupted() == 0


def test_changed_targets_reuse_nothing(write, lexicon, tmp_path):
    posts, options = write("p.txt", "kind nurse\nrude doctor"), {"lexicon": lexicon}
    with broken_off():
        scm_spacy.coterms(posts, {"a": ["nurse"]}, output=tmp_path / "out", **options)
    table = scm_spacy.coterms(posts, {"a": ["doctor"]}, output=tmp_path / "out", **options)
    assert table.set_index("target")["score"]["a"] == -1


def test_a_work_folder_among_the_posts_is_not_read(write, lexicon, tmp_path):
    posts = write("posts/p.txt", "kind").parent
    options = {"lexicon": lexicon, "work_folder": posts}
    with broken_off():
        scm_spacy.score_to_file(posts, tmp_path / "out.csv", **options)
    record = scm_spacy.score_to_file(posts, tmp_path / "out.csv", **options)
    assert record["shards"] == {"total": 1, "resumed": 1}


def test_a_second_run_on_one_output_is_refused(write, many_posts, lexicon, tmp_path):
    output = tmp_path / "out.csv"
    arguments = ("score", "-", "-o", output, "--lexicon", lexicon)
    with half_fed(many_posts, tmp_path, *arguments) as (process, rest):
        for _ in range(2):  # The first refusal must leave the lock in place.
            with pytest.raises(ScmError, match="Another run is writing"):
                scm_spacy.score_to_file(write("p.txt", "kind"), output, lexicon=lexicon)
        process.communicate(rest)
        assert process.returncode == 0
    assert output.read_text().count("\n") == 120_001


def test_outputs_are_replaced_only_by_a_complete_run(write, lexicon, tmp_path):
    output, bad = tmp_path / "out" / "out.csv", write("bad.jsonl", '{"text": "kind"}\noops\n')
    with pytest.raises(ScmError):
        scm_spacy.score_to_file(bad, output, lexicon=lexicon, strict=True)
    assert not output.parent.exists()
    with pytest.warns(ScmWarning, match="unreadable"):
        scm_spacy.score_to_file(bad, output, lexicon=lexicon)
    earlier = contents(output.parent)
    assert earlier.keys() == {"out.csv", "out.csv.run.json", "out.csv.rejects.jsonl"}
    with pytest.raises(ScmError):
        scm_spacy.score_to_file([write("p.txt", "rude"), bad], output, lexicon=lexicon, strict=True)
    assert contents(output.parent) == earlier
    scm_spacy.score_to_file(tmp_path / "p.txt", output, lexicon=lexicon)
    assert contents(output.parent).keys() == {"out.csv", "out.csv.run.json"}
