"""Inputs and work folders at URLs. The object store is moto's, started here on the loopback."""

import gzip
import json
import socket
import subprocess
import sys
from uuid import uuid4

import fsspec
import pandas as pd
import pytest
from dask_clusters import dask_cluster, outputs
from live_runs import running, wait_for
from study_corpus import LEXICON, TARGETS, corpus

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus import copies
from scm_spacy.corpus.cluster import pieces
from scm_spacy.io.urls import without_credentials


def dumps():
    posts = corpus(300)
    return {
        "a.jsonl.gz": gzip.compress(posts[:100].to_json(orient="records", lines=True).encode()),
        "b/country=US/c.parquet": posts[100:200].drop(columns="country").to_parquet(),
        "d.csv": posts[200:].to_csv(index=False).encode(),
        ".hidden.csv": b"text\nkind\n",
    }


@pytest.fixture
def memory():
    root, system = f"memory://{uuid4().hex}", fsspec.filesystem("memory")
    system.pipe({f"{root}/{name}": data for name, data in dumps().items()})
    yield root
    system.rm(root, recursive=True)


@pytest.fixture
def expected(write, tmp_path):
    for name, data in dumps().items():
        write(f"dumps/{name}", data)
    return scm_spacy.score(tmp_path / "dumps", lexicon=LEXICON, keep=["country", "file"])


def test_folders_patterns_and_files(memory, expected, tmp_path):
    options = {"lexicon": LEXICON, "keep": ["country", "file"]}
    listed = [f"{memory}/a*", f"{memory}/**/*.parquet", f"{memory}/d.csv"]
    for posts in (memory, listed, (tmp_path / "dumps").as_uri()):
        pd.testing.assert_frame_equal(scm_spacy.score(posts, **options), expected)


def test_faults_name_the_url(memory, tmp_path):
    with pytest.raises(ScmError, match=r"memory://.*/e\.csv does not exist"):
        scm_spacy.score(f"{memory}/e.csv", lexicon=LEXICON)
    with pytest.raises(ScmError, match=r"nonsense://host/a\.csv cannot be reached") as caught:
        scm_spacy.score("nonsense://ann:secret@host/a.csv", lexicon=LEXICON)
    assert "secret" not in str(caught.value)
    with pytest.raises(ScmError, match="cannot be a URL"):
        scm_spacy.score_to_file(memory, f"{memory}/out.csv", lexicon=LEXICON)


def test_no_output_has_the_credentials(tmp_path):
    root = f"memory://ann:secret@{uuid4().hex}"
    files = {"p.jsonl": b'{"id": 1, "text": "kind"}\noops\n', "m.csv": b"id,party\n1,x\n2,y\n"}
    fsspec.filesystem("memory").pipe({f"{root}/{name}": data for name, data in files.items()})
    options = {"metadata": f"{root}/m.csv", "keep": "file", "lexicon": LEXICON}
    with pytest.warns(ScmWarning) as said:
        scm_spacy.score_to_file(root, tmp_path / "out.csv", **options)
    written = [path.read_text() for path in tmp_path.iterdir()]
    assert len(written) == 3
    assert not any("secret" in text for text in (*written, *(str(x.message) for x in said)))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/cret@bucket/a.csv", "s3://bucket/a.csv"),
        ("https://token@host:80/a.csv?X-Amz-Signature=1#b", "https://host:80/a.csv"),
        ("zip://a.csv::ftp://ann:p@ss@host/a.zip", "zip://a.csv::ftp://host/a.zip"),
        ("s3://bucket/@ann/a?.csv", "s3://bucket/@ann/a?.csv"),
    ],
)
def test_credentials_are_known(url, shown):
    assert without_credentials(url) == shown


def test_a_local_run_does_not_import_fsspec(write, lexicon):
    code = "import sys, scm_spacy; scm_spacy.score(sys.argv[1], lexicon=sys.argv[2]);"
    code += "sys.exit('fsspec' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, write("p.txt", "kind"), lexicon], check=True)


def test_workers_that_lack_a_store_are_sent_its_posts(memory, expected, cluster, caplog):
    cluster.with_two_workers()
    options = {"lexicon": LEXICON, "keep": ["country", "file"], "scheduler": cluster.address}
    pd.testing.assert_frame_equal(scm_spacy.score(memory, **options), expected)
    assert "does not see memory://" in caplog.text


def test_workers_may_lack_the_package_for_a_store(expected, cluster, caplog):
    from fsspec.implementations.memory import MemoryFileSystem

    class Here(MemoryFileSystem):
        protocol = "here"

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("here://"))

    fsspec.register_implementation("here", Here, clobber=True)
    root = f"here://{uuid4().hex}"
    Here().pipe({f"{root}/{name}": data for name, data in dumps().items()})
    cluster.with_two_workers()
    options = {"lexicon": LEXICON, "keep": ["country", "file"], "scheduler": cluster.address}
    for folder, why in ((None, "does not see"), (root, "cannot use the work folder")):
        scores = scm_spacy.score(root, work_folder=folder, **options)
        pd.testing.assert_frame_equal(scores, expected)
        assert f"{why} {root}" in caplog.text


@pytest.fixture
def store(monkeypatch, tmp_path):
    s3fs = pytest.importorskip("s3fs")
    pytest.importorskip("moto.server")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "invented",
        "AWS_SECRET_ACCESS_KEY": "invented",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running("-m", "moto.server", "-H", "127.0.0.1", "-p", port, **quiet):
        wait_for(answers)
        s3fs.S3FileSystem.clear_instance_cache()
        system = s3fs.S3FileSystem()
        system.mkdir("bucket")
        yield system
    s3fs.S3FileSystem.clear_instance_cache()


def test_workers_read_an_object_store_and_work_in_it(store, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(pieces, "_LEAST_BYTES", 1)
    monkeypatch.setattr(copies, "_STRETCH_ROWS", 2000)
    large = corpus(4000).assign(notes="x" * 600).to_csv(index=False).encode()
    files = dumps() | {"large.csv": large * 4}
    store.pipe({f"bucket/dumps/{name}": data for name, data in files.items()})
    options = {"targets": TARGETS, "lexicon": LEXICON}
    scm_spacy.study("s3://bucket/dumps", output=tmp_path / "local", **options)
    with dask_cluster(tmp_path) as cluster:
        cluster.with_two_workers()
        options |= {"scheduler": cluster.address, "work_folder": "s3://bucket/work"}
        scm_spacy.study("s3://bucket/dumps/", output=tmp_path / "remote", **options)
    assert outputs(tmp_path / "remote") == outputs(tmp_path / "local")
    assert json.loads((tmp_path / "remote" / "run.json").read_text())["counts"]["posts"] == 16_300
    assert "slower" not in caplog.text
    store.invalidate_cache()
    assert not store.find("bucket/work")
