"""Runs on a real scheduler and worker processes, all started here on the loopback address."""

import signal
import subprocess

import pandas as pd
import pytest
from dask_clusters import dask_cluster
from live_runs import TARGET_OPTIONS, TARGETS, half_fed, running, wait_for

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.corpus import backends

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.mark.parametrize("command", ["score", "coterms"])
def test_a_worker_may_die_mid_run(cluster, write, many_posts, lexicon, tmp_path, command):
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
    newer = backends.versions() | {"scm_spacy": "99"}
    monkeypatch.setattr(backends, "versions", lambda: newer)
    with pytest.raises(ScmError, match=r"A Dask worker has scm_spacy .*, not 99"):
        scm_spacy.score(write("p.txt", "kind"), lexicon=lexicon, scheduler=cluster.address)


def test_a_run_that_waits_for_workers_ends_if_interrupted_or_orphaned(write, lexicon, tmp_path):
    arguments = ("score", write("p.txt", "kind"), "-o", tmp_path / "out.csv", "--lexicon", lexicon)
    with dask_cluster(tmp_path) as empty:
        command = ("-m", "scm_spacy", *arguments, "--scheduler", empty.address)
        with running(*command) as process:
            wait_for(lambda: len(empty.client.who_has()) == 2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        wait_for(lambda: not empty.client.who_has())
        with running(*command, stderr=subprocess.PIPE, text=True) as process:
            wait_for(lambda: len(empty.client.who_has()) == 2)
            empty.client.close()
            empty.scheduler.kill()
            message = process.communicate(timeout=90)[1]
    assert process.returncode == 1
    assert "Error: The Dask cluster lost a shard" in message


def test_a_malformed_address(write, lexicon):
    with pytest.raises(ScmError, match="Check --scheduler"):
        scm_spacy.score(write("p.txt", "kind"), lexicon=lexicon, scheduler="nonsense://127.0.0.1")
