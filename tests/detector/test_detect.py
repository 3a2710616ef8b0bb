"""`scm detect`, on invented posts."""

import json
import shutil

import pandas as pd
import pytest
import spacy
from post_files import json_lines
from thinc import compat
from thinc.api import NumpyOps, get_current_ops, set_current_ops
from tiny_encoders import make_docs, posts
from typer.testing import CliRunner

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.cli.main import app
from scm_spacy.detector.model.inputs import PairEncoder
from scm_spacy.detector.prediction import DetectionScorer

CLAIM, EVENT, REPLY = "elves are all lazy", "robots came today", "so true"
# Id, parent and text. Replies come before their parents, and 9 is not there.
THREAD = [("3", "2", REPLY), ("2", "1", EVENT), ("4", "9", REPLY), ("1", None, CLAIM)]


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    trained.to_disk(folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture(scope="module")
def context_model(reads_context, tmp_path_factory):
    reads_context.to_disk(folder := tmp_path_factory.mktemp("context_model"))
    return folder


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr("scm_spacy.corpus.inputs.SLOW_SHARD_POSTS", 2)


def expected(nlp, texts, contexts):
    docs = make_docs(nlp, [(*pair, {}) for pair in zip(texts, contexts, strict=True)])
    return pytest.approx([nlp(doc).cats["stereotype"] for doc in docs], abs=1e-6)


def as_twitter(id_, parent, text):
    links = [{"type": "replied_to", "id": parent}] if parent else []
    about = {"author_id": "7", "conversation_id": "1", "edit_history_tweet_ids": [id_]}
    return {"id": id_, "text": text, "referenced_tweets": links, **about}


def as_reddit(id_, parent, text):
    link = parent and f"t{3 if parent == '1' else 1}_{parent}"
    return {"id": id_, "body": text, "parent_id": link, "link_id": "t3_1", "subreddit": "tea"}


def as_bluesky(id_, parent, text):
    def post(key):
        return {"uri": f"at://did:x/app.bsky.feed.post/{key}"}

    record = {"text": text} | (
        {"reply": {"parent": post(parent), "root": post(1)}} if parent else {}
    )
    return {"did": "did:x", "kind": "commit", "commit": {"rkey": id_, "record": record}}


def as_table(id_, parent, text):
    return {"id": id_, "text": text, "reply_to": float(parent or 0), "conversation_id": "1"}


def test_a_row_for_each_post_in_order(model, trained, write, tmp_path):
    lines = [{"text": CLAIM, "tag": "=a"}, {"text": " ", "tag": "b"}, {"text": EVENT, "tag": "c"}]
    path = write(
        "p.jsonl", json.dumps(lines[0]) + "\n" + "".join(f"{json.dumps(x)}\n" for x in lines)
    )
    arguments = ["detect", path, "--model", model, "-o", tmp_path / "o.csv", "--keep", "tag"]
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "4 records read = 4 posts." in done.stderr
    found = pd.read_csv(tmp_path / "o.csv")
    assert list(found.columns) == ["id", "tag", "stereotype"]
    assert (found["id"].tolist(), found["tag"].tolist()) == ([1, 2, 3, 4], ["'=a", "'=a", "b", "c"])
    assert found["stereotype"].isna().tolist() == [False, False, True, False]
    assert found["stereotype"].dropna().tolist() == expected(
        trained, [CLAIM, CLAIM, EVENT], [""] * 3
    )
    record = json.loads((tmp_path / "o.csv.run.json").read_text())
    assert record["model"]["threshold"] == {"stereotype": 0.5}


@pytest.mark.parametrize("broken", range(1, 7))
def test_rows_are_numbered_as_by_scm_score(model, write, broken):
    lines = [json.dumps({"text": text}) for text, *_ in posts(6)]
    path = write("p.jsonl", "\n".join([*lines[:broken], '{"text": }', *lines[broken:]]) + "\n")
    with pytest.warns(ScmWarning, match="1 unreadable record"):
        found = scm_spacy.detect(path, model)
    assert found["id"].tolist() == [str(row) for row in range(1, 8) if row != broken + 1]


@pytest.mark.parametrize("platform", [as_twitter, as_reddit, as_bluesky, as_table])
@pytest.mark.parametrize(
    ("options", "contexts"),
    [
        ({"context": "parent"}, [EVENT, CLAIM, CLAIM, None]),
        ({"context": "parent", "fill": False}, [EVENT, CLAIM, None, None]),
        ({"context": "root"}, [CLAIM, CLAIM, CLAIM, None]),
        ({"context": "parent,root"}, [f"{EVENT}\n{CLAIM}", CLAIM, CLAIM, None]),
    ],
)
def test_context_comes_from_reply_links(
    context_model, reads_context, write, platform, options, contexts
):
    records = [platform(*post) for post in THREAD]
    paths = [write("a.jsonl", json_lines(records[:3])), write("b.jsonl", json_lines(records[3:]))]
    with pytest.warns(ScmWarning, match="1 missing parent"):
        found = scm_spacy.detect(paths, context_model, **options)
    texts = [text for *_, text in THREAD]
    assert found["stereotype"].tolist() == expected(reads_context, texts, contexts)
    assert found.attrs["record"]["detection"]["with_context"] == sum(map(bool, contexts))


@pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")
def test_a_model_knows_the_context_of_its_training_data(encoders, tmp_path):
    rows = [(i, i - i % 2, f"{text} {i}", i % 2) for i, (text, *_) in enumerate(posts(40), 2)]
    frame = pd.DataFrame(rows, columns=["id", "reply_to", "text", "label"])
    frame["reply_to"] *= frame["label"]
    for level in ("parent", "root"):
        scm_spacy.convert_corpus(frame, tmp_path / level, context=level)

    def trained_on(*levels):
        nlp = spacy.blank("en")
        nlp.add_pipe("scm_detector", config={"model": {"name": encoders["bert"]}})
        paths = [tmp_path / level / "train.spacy" for level in levels]
        examples = list(spacy.registry.readers.get("scm_spacy.Corpus.v1")(paths)(nlp))
        nlp.update(examples, sgd=nlp.initialize(lambda: examples))
        nlp.to_disk(tmp_path / "model")

    def record(**options):
        return scm_spacy.detect(frame[:2], tmp_path / "model", **options).attrs["record"]

    trained_on("parent")
    same = record(context="parent")
    assert (same["model"]["context"], same["model"]["fill"]) == (["parent"], True)
    assert same["warnings"] == []
    for options, spelt in [
        ({"context": "root"}, "root"),
        ({"context": "none"}, "none"),
        ({"context": "parent", "fill": False}, "parent --no-fill"),
    ]:
        [warning] = record(**options)["warnings"]
        assert f"with --context parent, but is run with --context {spelt}." in warning
    with pytest.raises(ScmError, match="trained with --context parent"):
        record()
    trained_on("parent", "root")
    unknown = record(context="root")
    assert (unknown["model"]["context"], unknown["warnings"]) == (None, [])


def test_the_column_of_links_can_be_named(context_model, reads_context, write, tmp_path):
    path = write("p.csv", f"key,answers,reply_to,text\n1,,2,{CLAIM}\n2,1,,{REPLY}\n")
    arguments = ["detect", path, "--model", context_model, "-o", tmp_path / "o.csv"]
    arguments += ["--context", "parent", "--id-column", "key", "--parent-column", "answers"]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    found = pd.read_csv(tmp_path / "o.csv")
    assert list(found.columns) == ["id", "stereotype"]
    assert found["stereotype"].tolist() == expected(reads_context, [CLAIM, REPLY], [None, CLAIM])


def test_a_deleted_parent_gives_way_to_the_root_as_in_training(context_model, reads_context):
    rows = [("1", "", CLAIM), ("2", "1", "[deleted]"), ("3", "2", REPLY)]
    frame = pd.DataFrame(rows, columns=["id", "reply_to", "text"])
    found = scm_spacy.detect(frame, context_model, context="parent")
    assert found["stereotype"][2:].tolist() == expected(reads_context, [REPLY], [CLAIM])


def test_doubtful_links_give_no_context(context_model, reads_context):
    rows = [("1", "2", CLAIM), ("3", "5", REPLY), ("2", "1", EVENT), ("5", "", CLAIM)]
    frame = pd.DataFrame([*rows, ("5", "", EVENT)], columns=["id", "reply_to", "text"])
    with (
        pytest.warns(ScmWarning, match="2 cycle, 1 ambiguous parent"),
        pytest.warns(ScmWarning, match="No post was found to have a context"),
    ):
        found = scm_spacy.detect(frame, context_model, context="parent")
    assert found["stereotype"].tolist() == expected(reads_context, frame["text"], [None] * 5)


def test_a_post_that_is_filtered_out_is_still_a_parent(context_model, reads_context):
    frame = pd.DataFrame(
        {"id": [1, 2], "reply_to": [None, 1], "text": [CLAIM, REPLY], "lang": ["es", "en"]},
        index=["a", "b"],
    )
    found = scm_spacy.detect(frame, context_model, context="parent", language="en")
    assert found.index.tolist() == ["b"]
    assert found["stereotype"].tolist() == expected(reads_context, [REPLY], [CLAIM])


def test_context_from_a_column_and_cuts_are_counted(context_model, reads_context):
    frame = pd.DataFrame({"text": [REPLY, REPLY, "a " * 300], "title": [CLAIM, None, EVENT]})
    with pytest.warns(ScmWarning, match="1 contexts and 1 texts were cut"):
        found = scm_spacy.detect(frame, context_model, context_column="title")
    assert found["stereotype"][:2].tolist() == expected(reads_context, [REPLY] * 2, [CLAIM, None])
    alone = scm_spacy.detect(frame[:1], context_model, context="none")
    assert alone["stereotype"].tolist() == expected(reads_context, [REPLY], [None])


def test_each_text_is_split_into_wordpieces_once(model, monkeypatch):
    split, encode = [], PairEncoder.__call__
    monkeypatch.setattr(PairEncoder, "__call__", lambda own, x: split.extend(x) or encode(own, x))
    scm_spacy.detect(pd.Series([CLAIM, " ", EVENT, REPLY]), model)
    assert [pair.text for pair in split] == [CLAIM, EVENT, REPLY]


def test_a_resumed_run_redoes_what_a_changed_parent_touches(
    context_model, reads_context, write, tmp_path, monkeypatch
):
    def table(root):
        rows = [f"1,8,{REPLY}", f"2,1,{REPLY}", f"3,2,{EVENT}", f"4,3,{REPLY}", f"8,,{root}"]
        return write("p.csv", "\n".join(["id,reply_to,text", *rows]))

    def stop_at_the_root(scorer, posts, score=DetectionScorer.__call__):
        if "8" in posts.fields["id"].to_pylist():
            raise KeyboardInterrupt
        return score(scorer, posts)

    output = tmp_path / "o.parquet"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DetectionScorer, "__call__", stop_at_the_root)
        scm_spacy.detect_to_file(table(CLAIM), context_model, output, context="parent")
    assert not output.exists()
    record = scm_spacy.detect_to_file(table(EVENT), context_model, output, context="parent")
    assert record["shards"] == {"total": 3, "resumed": 1}
    texts, contexts = [REPLY, REPLY, EVENT, REPLY, EVENT], [EVENT, REPLY, REPLY, EVENT, None]
    assert pd.read_parquet(output)["stereotype"].tolist() == expected(
        reads_context, texts, contexts
    )


def test_a_model_that_is_trained_again_is_loaded_again(train, tmp_path):
    rows = [(text, None, {**cats, "harm:x": cats["stereotype"]}) for text, _, cats in posts(4)]
    for steps in (1, 5):
        (nlp := train(rows, steps)).to_disk(tmp_path)
        found = scm_spacy.detect(pd.Series([CLAIM]), tmp_path)
        assert list(found.columns) == ["id", "stereotype", "harm:x"]
        assert found["harm:x"][0] == pytest.approx(nlp(CLAIM).cats["harm:x"])


def test_dask_gives_the_same_rows(context_model):
    distributed = pytest.importorskip("distributed")
    frame = pd.DataFrame([THREAD[0], THREAD[1], THREAD[3]], columns=["id", "reply_to", "text"])
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **place) as cluster:
        address = cluster.scheduler_address
        found = scm_spacy.detect(frame, context_model, context="root", scheduler=address)
    assert found.equals(scm_spacy.detect(frame, context_model, context="root"))


def test_mistakes_are_named(model, context_model, tmp_path):
    frame = pd.DataFrame({"id": [1], "text": [CLAIM], "stereotype": [1]})
    spacy.blank("en").to_disk(tmp_path / "blank")
    for folder, options, message in [
        (tmp_path, {}, "no pipeline in"),
        (tmp_path / "blank", {}, "no trained text categoriser"),
        (model, {"context": "parent"}, "trained without context"),
        (model, {"keep": "stereotype"}, "also a result"),
        (context_model, {}, "trained with context"),
        (context_model, {"context": "parent"}, "no post has a link"),
        (context_model, {"context": "title"}, "--context-column"),
        (context_model, {"context": "root", "context_column": "text"}, "Give one"),
        (context_model, {"context": "root", "parent_column": "to"}, "'to' for --parent-column"),
        (model, {"parent_column": "id"}, "no effect without --context"),
        (context_model, {"context_column": "title"}, "no column 'title'"),
    ]:
        with pytest.raises(ScmError, match=message):
            scm_spacy.detect(frame, folder, **options)
    with pytest.raises(ScmError, match="cannot be a pipe"):
        scm_spacy.detect("-", context_model, context="parent")
    with pytest.raises(TypeError, match="no option 'lexicon'"):
        scm_spacy.detect(frame, model, lexicon="open-v1")


def test_texts_that_are_kept_without_their_retweet_mark_get_a_warning(model):
    table = pd.DataFrame({"text": [CLAIM, EVENT], "is_retweet": [True, False]})
    with pytest.warns(ScmWarning, match="Add --keep retweet"):
        scm_spacy.detect(table, model, keep="text")
    kept = scm_spacy.detect(table, model, keep=["text", "retweet"])
    assert scm_spacy.score(kept, keep="text", drop_retweets=True)["text"].tolist() == [EVENT]


@pytest.mark.skipif(compat.has_gpu, reason="It needs a machine with no GPU.")
def test_a_gpu_that_is_not_there_is_named(model, write, tmp_path):
    arguments = ["detect", write("p.txt", CLAIM), "--model", model, "-o", tmp_path / "o.csv"]
    done = CliRunner().invoke(app, [*map(str, arguments), "--gpu-id", "0"])
    assert "--gpu-id 0: " in str(done.exception)
    assert "cupy-cuda" in str(done.exception)
    assert not (tmp_path / "o.csv").exists()


def test_each_thread_chooses_the_gpu_and_the_caller_keeps_its_device(model, trained, monkeypatch):
    """With a stand-in for Thinc's choice of a GPU."""
    chosen, before = [], get_current_ops()

    def require_gpu(gpu_id):
        chosen.append(gpu_id)
        set_current_ops(NumpyOps())

    monkeypatch.setattr("thinc.api.require_gpu", require_gpu)
    texts = [CLAIM, EVENT, REPLY]
    found = scm_spacy.detect(pd.Series(texts), model, gpu_id=1, workers=2)
    assert found["stereotype"].tolist() == expected(trained, texts, [None] * 3)
    assert chosen == [1] * 3  # To load, and for each of two shards.
    assert found.attrs["record"]["settings"]["gpu_id"] == 1
    assert get_current_ops() is before


def test_no_file_that_is_read_is_replaced_and_the_record_has_no_folder(model, write, tmp_path):
    model = shutil.copytree(model, tmp_path / "model")
    patterns = write("model/entity_ruler/patterns.jsonl", "{}\n")
    path = write("dumps/p.jsonl", json_lines([{"text": CLAIM}] * 9) + '{"text": "secret\n')
    write("dumps/q.jsonl", json_lines([{"text": EVENT}]))
    for output in (patterns, path):
        before = output.read_bytes()
        with pytest.raises(ScmError, match="would replace it"):
            scm_spacy.detect_to_file(path.parent, model, output)
        assert output.read_bytes() == before
    with pytest.warns(ScmWarning):
        scm_spacy.detect_to_file(path, model, model / "o.csv")
    record = (model / "o.csv.run.json").read_text()
    assert "secret" not in record
    assert tmp_path.name not in record
