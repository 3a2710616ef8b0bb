"""Workers that read the files give what one machine gives, on a real Dask cluster."""

import gzip
import io
import json
import logging
import os
import sys
import warnings

import pandas as pd
import pytest
from dask_clusters import outputs
from post_files import delimited, json_lines, numbered_posts, tweet, zipped
from study_corpus import LEXICON, TARGETS, corpus

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus import copies, inputs
from scm_spacy.corpus.cluster import backend, pieces

PADDING = "and so on " * 60
# `/proc/self/cwd` is another folder for each process, as a path may be on each machine.
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="It needs /proc.")


@pytest.fixture
def both(cluster, tmp_path, monkeypatch, caplog):
    """Run a function here and on the cluster, compare all that comes of it, and return the record.

    `both.sent` counts the shards that the client read for the workers.
    """
    cluster.with_two_workers()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(inputs, "_BUNDLE_FILES", 2)
    monkeypatch.setattr(pieces, "_LEAST_BYTES", 1)
    score, divide = backend.Cluster.score, pieces._pieces

    def counted(self, shard):
        both.sent += 1
        return score(self, shard)

    def noted(reader, cluster):
        both.pieces = divide(reader, cluster)
        return both.pieces

    def run(function, posts, name, folder, **options):
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always", ScmWarning)
            try:
                function(posts, output=tmp_path / folder / name, **options)
            except ScmError as error:
                return str(error)
        messages = [str(one.message) for one in said if one.category is ScmWarning]
        return messages, outputs(tmp_path / folder)

    def both(posts, function=scm_spacy.score_to_file, name="out.parquet", **options):
        options, both.sent = {"lexicon": LEXICON} | options, 0
        caplog.clear()
        local = run(function, posts, name, "local", **options)
        remote = run(function, posts, name, "remote", scheduler=cluster.address, **options)
        assert remote == local
        said = (x for x in caplog.records if (x.name, x.levelno) == ("scm_spacy", logging.WARNING))
        both.said = " ".join(one.getMessage() for one in said)
        if isinstance(local, str):
            return local
        return json.loads(local[1][f"{name}.run.json".lstrip(".")])

    monkeypatch.setattr(backend.Cluster, "score", counted)
    monkeypatch.setattr(pieces, "_pieces", noted)
    return both


def long_posts(count=18_000):
    return [post | {"text": f"{post['text']} {PADDING}"} for post in numbered_posts(count)]


def test_a_study_of_many_files(both, write, monkeypatch):
    monkeypatch.setattr(copies, "_STRETCH_ROWS", 60)
    posts = corpus(1200).assign(id=range(1200), age=lambda x: x.index % 37 / 7)
    posts.loc[::9, "text"] = "RT @a: the kind nurse and the rude doctor had tea"
    posts = pd.concat([posts, posts[::11]])
    for n in range(12):
        lines = posts[n::12].to_json(orient="records", lines=True) + "oops\n" * (n % 5 == 1)
        write(f"in/{n:02}.jsonl.gz", gzip.compress(lines.encode())[: -30 if n == 7 else None])
    options = {"by": "year", "adjust": "country", "mean": "age", "examples": 2, "passages": True}
    record = both("in", scm_spacy.study, "", targets=TARGETS, drop_duplicate_texts=True, **options)
    assert (both.sent, both.said, len(both.pieces)) == (0, "", 6)
    assert record["counts"]["rejected"]["bad_json"] == 3
    assert any("cut short" in message for message in record["warnings"])


def test_stretches_change_nothing_but_the_last_digits(monkeypatch):
    posts = corpus(1200).assign(age=lambda x: x.index % 37 / 7).sort_values("date")
    posts.loc[::9, "text"] = "RT @a: the kind nurse and the rude doctor had tea"
    options = {"by": "year", "adjust": "country", "mean": "age", "examples": 3, "lexicon": LEXICON}
    monkeypatch.setattr("scm_spacy.io.tables.frames.BATCH_ROWS", 50)
    whole = scm_spacy.study(posts, TARGETS, **options)
    monkeypatch.setattr(copies, "_STRETCH_ROWS", 100)
    parts = scm_spacy.study(posts, TARGETS, **options)
    for name in ("scores", "means", "differences", "difference_words", "words", "mentions"):
        pd.testing.assert_frame_equal(getattr(parts, name), getattr(whole, name), rtol=1e-9)
    for name in ("examples", "concordance"):
        assert len(getattr(whole, name)) > 10
        pd.testing.assert_frame_equal(getattr(parts, name), getattr(whole, name))


def test_json_lines_are_divided(both, write):
    posts = [post | {"date": "01/02/2020"} for post in long_posts()]
    posts[8000]["date"], posts[16_000]["text"] = "24/02/2020", "café"
    lines = json_lines(posts).splitlines(keepends=True)
    lines[5], lines[14_000], lines[-1] = "oops\n", "{\n", lines[-1].rstrip()
    record = both(write("p.jsonl", "\ufeff" + "".join(lines)).name, keep="month")
    assert (both.sent, len(both.pieces)) == (0, 3)
    assert [reject["line"] for reject in record["first_rejects"]] == [6, 14_001]
    assert record["inputs"][0]["date_order"] == "dmy"


def test_csv_is_divided_wherever_its_cells_break_lines(both, write):
    rows = [list(post.values()) for post in long_posts(14_000)]
    # A worker that starts inside this cell takes its lines for rows.
    rows[5800][3] = "kind nurse, who wrote\n" * 40_000
    rows[6000], rows[8000][3] = ["short"], 'a "kind"\nnurse'
    record = both(write("p.csv", delimited([["id", "author", "date", "text"], *rows])), keep="year")
    assert both.sent == 0 and len(both.pieces) >= 3
    assert [reject["line"] for reject in record["first_rejects"]] == [46_002]


def test_plain_lines_are_divided_and_numbered_as_one(both, write):
    path = write("p.txt", "".join(f"kind {n}\n" for n in range(280_000)))
    assert both(path, name="out.csv")["counts"]["posts"] == 280_000
    assert (both.sent, len(both.pieces)) == (0, 3)


def test_a_divided_file_is_one_text_to_the_metadata(both, write, monkeypatch):
    monkeypatch.setattr(inputs, "_BUNDLE_BYTES", 1)
    files = [write("p.txt", f"kind {PADDING}\n" * 4000), write("q.txt", "rude")]
    options = {"metadata": write("m.csv", "file,party\nq,x\n"), "documents": False}
    record = both(files, keep="party", **options)
    assert len(both.pieces) > 2
    assert record["metadata"]["texts_without_row"] == {"total": 1, "first": ["p.txt"]}


def test_parquet_is_divided(both, tmp_path):
    posts = pd.DataFrame(numbered_posts(4000)).assign(notes=lambda x: x["id"] + "x" * 10_000)
    posts.loc[3500, "date"] = "soon"
    posts.drop(columns="id").to_parquet(tmp_path / "p.parquet", row_group_size=500)
    record = both("p.parquet", keep="year")
    assert (both.sent, len(both.pieces)) == (0, 2)
    assert record["first_rejects"][0]["line"] == 3501


def test_a_file_that_turns_out_not_to_be_utf8_is_read_whole(both, write):
    text = "".join(f"kind {PADDING}\n" for _ in range(5000)) + "It’s a rude café, très naïve\n"
    record = both(write("p.txt", text.encode("cp1252")), keep="text")
    assert len(both.pieces) == 1
    assert "Windows-1252" in record["warnings"][0]


def test_workers_take_turns_at_one_compressed_file(both, write):
    data = json_lines(long_posts()).encode() + b"oops\n"
    assert both(write("p.jsonl.gz", gzip.compress(data, 1)))["shards"]["total"] == 3
    assert both.sent == 0


def test_the_first_fault_stops_the_run(both, write):
    posts = long_posts()
    posts[5000]["date"], posts[8000]["date"] = "01/02/2020", "02/03/2020"
    assert "line 5001: the date" in both(write("p.jsonl", json_lines(posts)), keep="year")
    files = [write(f"{n}.jsonl", '{"text": "kind"}\n' * 9 + "oops\n" * (n > 2)) for n in range(6)]
    assert "3.jsonl, line 10" in both(files, strict=True)


def test_documents_and_their_metadata(both, write):
    for name in "abcde":
        write(f"talks/{name}.txt", f"The nurse was kind. {name} was rude.")
    write("talks/more.zip", zipped({"f.txt": "Tea.", "notes.md": "no data"}))
    table = write("m.csv", "file,party\ntalks/a,x\ntalks/c,y\ntalks/e,y\ntalks/z,x\n")
    record = both("talks", metadata=table, unit="sentence", keep="party")
    assert both.sent == 0
    assert record["metadata"]["texts_without_row"]["first"] == ["b.txt", "d.txt", "more.zip/f.txt"]
    assert (record["passages"]["text_files"], len(record["warnings"])) == (6, 3)


def test_what_the_metadata_warns_of_is_the_same(both, write, monkeypatch):
    monkeypatch.setattr(inputs, "_BUNDLE_FILES", 1)
    files = [write("a.jsonl", json_lines(long_posts())), write("b.jsonl", '{"text": "kind"}')]
    table = write("m.csv", "file,year,date\nb.jsonl,2001,2002-01-01\n")
    record = both(files, metadata=table, keep="year")
    assert len(both.pieces) > 2 and record["metadata"]["texts_without_row"]["total"] == 1
    assert any("'year' is 2001" in message for message in record["warnings"])


def test_a_divided_file_must_not_change(both, write, cluster, monkeypatch):
    path, divide = write("p.txt", "kind nurse\n" * 250_000), pieces._pieces

    def divide_and_change(*arguments):
        found = divide(*arguments)
        path.write_text("a rude nurse\n" * 1000)
        return found

    monkeypatch.setattr(pieces, "_pieces", divide_and_change)
    with pytest.raises(ScmError, match=r"p\.txt changed while"):
        scm_spacy.score(path, lexicon=LEXICON, scheduler=cluster.address)


def test_what_lies_beside_a_file_is_found(both, write):
    short = {
        "id": "2",
        "text": "RT @a: ki…",
        "referenced_tweets": [{"type": "retweeted", "id": "1"}],
    }
    write("in/data_1.json", json.dumps([short | {"author_id": "7", "conversation_id": "2"}]))
    write("in/users_1.json", json.dumps({"tweets": [{"id": "1", "text": "kind nurse"}]}))
    write("in/z.jsonl", json_lines([tweet(3, "tea")]))
    both("in", name="out.csv", keep="text")
    assert "kind nurse" in pd.read_csv("remote/out.csv")["text"][0]


@needs_proc
def test_another_file_at_the_same_path_is_not_read(both, write, cluster):
    files = [write(f"{n}.txt", "kind") for n in range(3)]
    theirs, status = cluster.folder / "2.txt", files[2].stat()
    theirs.write_text("rude")
    os.utime(theirs, ns=(status.st_atime_ns, status.st_mtime_ns))
    both([*files[:2], "/proc/self/cwd/2.txt"], name="out.csv")
    assert both.sent == 1
    assert "does not see /proc/self/cwd/2.txt" in both.said
    assert list(pd.read_csv("remote/out.csv")["warmth"]) == [1, 1, 1]


@needs_proc
def test_workers_need_not_see_the_work_folder(both, write):
    path = write("p.csv", corpus().to_csv())
    both(path, scm_spacy.study, "", targets=TARGETS, work_folder="/proc/self/cwd/work")
    assert both.sent == 1
    assert both.said.count("cannot use the work folder") == 1
    assert not list((path.parent / "work").iterdir())


def test_a_frame_or_a_pipe_is_sent_to_the_workers(both, cluster, monkeypatch, caplog):
    both(corpus())
    assert both.sent == 1 and "cannot read a DataFrame or a pipe" in both.said
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"kind\nrude\n")))
    scores = scm_spacy.score("-", lexicon=LEXICON, scheduler=cluster.address)
    assert list(scores["warmth"]) == [1, -1]


def test_workers_with_other_packages_only_score(both, write, monkeypatch):
    other = backend._environment() | {"numpy": "1.0"}
    monkeypatch.setattr(backend, "_environment", lambda: other)
    both(write("p.txt", "kind"))
    assert both.sent == 1 and "has numpy" in both.said
