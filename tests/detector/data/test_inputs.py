"""Missing labels, contexts, and outputs that spare the inputs. All the samples are invented."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scm_spacy import expand_terms, split_corpus, translate_terms
from scm_spacy.errors import ScmError


def corpus(**labels):
    rows = [(split, label) for split, some in labels.items() for label in some]
    table = pd.DataFrame(rows, columns=["split", "label"])
    return table.assign(text=[f"post {n}" for n in range(len(rows))])


def shards(write, table):
    parts = {f"{split}-00000-of-00001.csv": rows for split, rows in table.groupby("split")}
    return [write(name, rows[["text", "label"]].to_csv()) for name, rows in parts.items()]


def test_a_held_out_split_of_minus_ones_has_no_labels(convert, write, tmp_path):
    table = corpus(train=[0, 1] * 6, test=[-1] * 3)
    for given in (table, shards(write, table)):
        for ignore_split in (False, True):
            result = convert(given, ignore_split=ignore_split)
            assert result.labels["label"].tolist() == ["stereotype", "not_stereotype"]
            assert result.record["counts"]["left_out"] == {"no label": 3}
        with pytest.raises(ScmError, match="-1 in 3 rows that have no label"):
            split_corpus(given, tmp_path / "split", label_column="label")


@pytest.mark.parametrize(("test", "kept"), [([-1, 0, 1], 3), ([-1, -1], 2), ([-1] * 12, 0)])
def test_a_scale_keeps_its_minus_one(convert, write, test, kept):
    result = convert(shards(write, corpus(train=[-1, 0, 1] * 5, test=test)))
    assert result.labels["label"].tolist() == ["label=-1", "label=0", "label=1"]
    assert result.labels["test"].sum() == kept


def test_minus_one_among_numbered_classes(convert, write):
    table = corpus(train=[0, 1, 2] * 5 + [-1], validation=[0, 1, 2])
    assert convert(shards(write, table)).record["heads"][0]["labels"] == ["0", "1", "2"]
    assert "give --missing=-1" in convert(table).warnings
    assert convert(table, missing=-1).record["heads"][0]["labels"] == ["0", "1", "2"]


@pytest.mark.parametrize(("kind", "classes"), [("ClassLabel", 2), ("Value", 3), (None, 3)])
def test_minus_one_is_no_class_of_a_class_label(convert, tmp_path, kind, classes):
    table = pa.Table.from_pandas(corpus(train=[0, 1, -1] * 6))
    features = json.dumps({"info": {"features": {"label": {"_type": kind}}}})
    path = tmp_path / "corpus.parquet"
    pq.write_table(table.replace_schema_metadata(kind and {"huggingface": features}), path)
    result = convert(path)
    assert (len(result.labels), len(result.cats)) == (classes, 6 * classes)


@pytest.mark.parametrize(
    ("column", "level"), [("context", None), ("parent_text", "parent"), ("title", "title")]
)
def test_mangled_texts_and_contexts_are_restored(convert, column, level):
    mangled = ["arenâ€™t", r"b'caf\xc3\xa9'", "not <b>kind</b>", "a < b <user>", r"b'\xe9'"]
    restored = ["aren’t", "café", "not kind", *mangled[3:]]
    table = pd.DataFrame({"text": mangled, column: np.roll(mangled, 1), "label": [0, 1, 0, 1, 0]})
    result = convert(table, context=level)
    assert result.contexts == dict(zip(restored, np.roll(restored, 1), strict=True))
    assert "line 5: Python bytes that are not UTF-8" in result.warnings


def test_one_text_under_two_ids_is_two_examples(convert):
    rows = [(n, f"post {n // 2}", f"{who}{n}", n % 2) for n in range(12) for who in "ab"]
    result = convert(pd.DataFrame(rows, columns=["instance_id", "text", "rater", "label"]))
    assert sum(result.record["counts"]["examples"].values()) == 12


@pytest.mark.parametrize("labels", [["T", "F", "."], ["1", "0", "-"], ["Y", "n", "{}"]])
def test_yes_no_and_missing(convert, labels):
    result = convert(corpus(train=labels * 4))
    assert (result.cats["post 0"]["stereotype"], result.cats["post 1"]["stereotype"]) == (1, 0)
    assert result.record["counts"]["left_out"] == {"no label": 4}


@pytest.mark.parametrize("name", ["context", "previous_turn", "scene"])
def test_one_text_in_two_contexts_is_two_examples(convert, write, name):
    shown = [("Indeed.", "They never work.", 1), ("Indeed.", "It rains.", 0), ("Hi.", "Hello.", 0)]
    shown += [(f"post {n}", "Hello.", n % 2) for n in range(8)]
    rows = [(*one, rater) for one in shown for rater in "ab"]
    table = pd.DataFrame(rows, columns=["text", name, "label", "annotator"])
    tasks = [
        {"text": text, name: context, "label": "STEREOTYPE", "_annotator_id": rater}
        | {"answer": "accept" if label else "reject"}
        for text, context, label, rater in rows
    ]
    for given in (table, write("db.jsonl", "\n".join(map(json.dumps, tasks)))):
        docs = [doc for side in convert(given).sides.values() for doc in side]
        assert sorted(doc.cats["stereotype"] for doc in docs if doc.text == "Indeed.") == [0, 1]


def test_outputs_name_no_folder_and_replace_no_titles(convert, write, tmp_path):
    text = corpus(train=[0, 1] * 3).replace("post", "пост", regex=True).to_csv()
    path = write("study/corpus.csv", text.encode("koi8-r"))
    result = convert(path, encoding="koi8-r")
    assert "пост 0" in result.cats
    assert all(b"study" not in file.read_bytes() for file in (tmp_path / "out").iterdir())
    with pytest.raises(ScmError, match="is both an input"):
        convert(path, titles=tmp_path / "out" / "rows.csv")


@pytest.mark.parametrize("grow", [expand_terms, translate_terms])
def test_no_member_of_a_folder_of_terms_is_replaced(write, grow):
    path = write("terms/jobs.csv", "term,category\nnurse,job\n")
    with pytest.raises(ScmError, match="is both an input"):
        grow(path.parent, path)
