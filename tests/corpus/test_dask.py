"""Runs on a real scheduler and worker processes, all started here on the loopback address."""

import gzip
import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from dask_clusters import dask_cluster, outputs
from live_runs import TARGET_OPTIONS, TARGETS, half_fed, running, wait_for

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.corpus.cluster import backend

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.mark.parametrize("command", ["score", "coterms"])
def test_a_worker_may_die_with_shards_of_a_pipe(
    cluster, write, many_posts, lexicon, tmp_path, command
):
    posts, remote, local = write("p.jsonl", many_posts), tmp_path / "remote", tmp_path / "local"
    if command == "score":
        arguments = ("-o", remote / "scores.csv", "--keep", "year")
        scm_spacy.score_to_file(posts, local / "scores.csv", keep="year", lexicon=lexicon)
    else:
        arguments = ("-o", remote, "--by", "year", *TARGET_OPTIONS)
        scm_spacy.coterms(posts, TARGETS, by="year", output=local, lexicon=lexicon)
    arguments = (command, "-", *arguments, "--lexicon", lexicon, "--scheduler", cluster.address)
    workers = cluster.with_two_workers()
    with half_fed(many_posts, tmp_path, *arguments, shards=3) as (process, rest):
        # The victim holds the lexicon. It is frozen first, so that it dies with shards in hand.
        holders = cluster.client.who_has()
        address = next(holders[key][0] for key in holders if key.lstrip("_").startswith("share"))
        victim = workers[address]
        victim.send_signal(signal.SIGSTOP)
        process.stdin.write(rest)
        process.stdin.close()
        wait_for(lambda: cluster.client.processing()[address] or process.poll() is not None)
        victim.kill()
        victim.wait()
        assert process.wait(120) == 0, process.stderr.read()
    assert (remote / "scores.csv").read_bytes() == (local / "scores.csv").read_bytes()


@pytest.fixture
def held_study(write, many_posts, lexicon, tmp_path):
    """A study of eight files, whose workers stop at the sixth until `gate` exists."""
    lines = many_posts.splitlines(keepends=True)
    for n in range(8):
        write(f"posts/{n}.jsonl.gz", gzip.compress(b"".join(lines[n * 5000 :][:5000]), 1))
    gate, script = tmp_path / "gate", write("run.py", HELD_STUDY)

    def arguments(name, *scheduler):
        return script, tmp_path / "posts", lexicon, gate, tmp_path / name, *scheduler

    def check():
        subprocess.run([sys.executable, *arguments("local")], check=True)
        assert outputs(tmp_path / "remote") == outputs(tmp_path / "local")
        return json.loads((tmp_path / "remote" / "run.json").read_text())["shards"]

    return SimpleNamespace(arguments=arguments, gate=gate, check=check)


HELD_STUDY = """
import os, sys, time
from pathlib import Path
import scm_spacy
from scm_spacy.corpus import copies, inputs

posts, lexicon, gate, output, *scheduler = sys.argv[1:]
inputs._BUNDLE_FILES, copies._STRETCH_ROWS = 1, 9000

class Thirds(scm_spacy.Measure):
    dimensions, columns = ["thirds"], ["id"]

    def settings(self):
        return {}

    def measure(self, passages):
        if passages.column("id")[0] == "25000" and not Path(gate).exists():
            Path(f"{gate}-{os.getpid()}").touch()
            while not Path(gate).exists():
                time.sleep(0.02)
        return [len(text) / 3 for text in passages.texts], 1

options = {"lexicon": lexicon, "measures": Thirds(), "scheduler": next(iter(scheduler), None)}
scm_spacy.study(posts, "nurse", output=output, **options)
"""


def test_a_worker_may_die_as_it_reads_a_file(cluster, held_study, tmp_path):
    workers = {worker.pid: worker for worker in cluster.with_two_workers().values()}
    with running(*held_study.arguments("remote", cluster.address)) as process:
        (held,) = wait_for(lambda: list(tmp_path.glob("gate-*")))
        victim = workers[int(held.name.removeprefix("gate-"))]
        victim.kill()
        victim.wait()
        held_study.gate.touch()
        assert process.wait(120) == 0
    assert held_study.check()["total"] == 8


def test_the_client_may_die(cluster, held_study, tmp_path):
    cluster.with_two_workers()
    with running(*held_study.arguments("remote", cluster.address)) as process:
        wait_for(lambda: len(list(tmp_path.rglob("*.shard"))) >= 5)
        process.kill()
    with running(*held_study.arguments("remote", cluster.address)) as process:
        held_study.gate.touch()
        assert process.wait(120) == 0
    assert held_study.check()["resumed"] >= 5


def test_tables_filters_and_rejects_on_workers(cluster, write, lexicon):
    cluster.with_two_workers()
    path = write("p.csv", "date,text\n2020-01-31,kind\nsoon,tea\n2020-02-01,rude\n2021-01-01,tea\n")
    options = {"lexicon": lexicon, "until": "2020", "keep": "month"}
    # At this threshold the small lexicon is a large graph, as open-v1 is at the usual one.
    threshold = dask.config.set({"distributed.admin.large-graph-warning-threshold": "50kB"})
    with threshold, pytest.warns(scm_spacy.ScmWarning, match="line 3") as caught:
        remote, local = (
            scm_spacy.score(path, scheduler=at, **options) for at in (cluster.address, None)
        )
    assert not any("large graph" in str(warning.message) for warning in caught)
    pd.testing.assert_frame_equal(remote, local)
    assert remote.attrs["record"]["counts"] == local.attrs["record"]["counts"]


def test_a_worker_with_another_version_is_refused(cluster, write, lexicon, monkeypatch):
    cluster.with_two_workers()
    newer = backend._environment() | {"scm_spacy": "99"}
    monkeypatch.setattr(backend, "_environment", lambda: newer)
    with pytest.raises(ScmError, match=r"A Dask worker has scm_spacy .*, not 99"):
        scm_spacy.score(write("p.txt", "kind"), lexicon=lexicon, scheduler=cluster.address)


def test_a_run_that_waits_for_workers_ends_if_interrupted_or_orphaned(write, lexicon, tmp_path):
    arguments = ("score", write("p.txt", "kind"), "-o", tmp_path / "out.csv", "--lexicon", lexicon)
    with dask_cluster(tmp_path) as empty:
        command = ("-m", "scm_spacy", *arguments, "--scheduler", empty.address)
        with running(*command) as process:
            wait_for(lambda: len(empty.client.who_has()) >= 2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        wait_for(lambda: not empty.client.who_has())
        with running(*command, stderr=subprocess.PIPE, text=True) as process:
            wait_for(lambda: len(empty.client.who_has()) >= 2)
            empty.client.close()
            empty.scheduler.kill()
            message = process.communicate(timeout=90)[1]
    assert process.returncode == 1
    assert "Error: The Dask cluster lost" in message


def test_a_malformed_address(write, lexicon):
    with pytest.raises(ScmError, match="Check --scheduler"):
        scm_spacy.score(write("p.txt", "kind"), lexicon=lexicon, scheduler="nonsense://127.0.0.1")
