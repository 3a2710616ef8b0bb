import json

import numpy as np
import pandas as pd
import pytest

from scm_spacy import ScmError, ScmWarning, augment_corpus, translate_terms
from scm_spacy.detector.data.docbins import context_options, read_folder
from scm_spacy.embeddings.sources import load_embeddings

CORPUS = (
    "text,kind,split\nat 0,looks,train\nat 50,chores,train\nat 335,none,train\n"
    "at 12,looks,dev\nat 62,chores,test\n"
)


class Circle:
    """The text `at 30` lies at 30 degrees."""

    name, contextual = "a circle", False

    def __call__(self, texts):
        angles = np.radians([float(text.split()[1]) if text else np.nan for text in texts])
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)


@pytest.fixture
def augment(convert, tmp_path):
    convert(CORPUS, label_column="kind")

    def augment(texts, **options):
        pool = pd.DataFrame({"id": [f"p{i}" for i in range(len(texts))], "text": texts})
        bounds = {"min_similarity": np.cos(np.radians(28)), "near": np.cos(np.radians(2))}
        options = {"embeddings": Circle(), **bounds, **options}
        return augment_corpus(tmp_path / "out", pool, tmp_path / "more", **options)

    return augment


def test_each_text_of_the_pool_is_added_or_has_a_reason(augment, tmp_path):
    reasons = {
        "at 180": "under --min-similarity",
        "at 25": "several classes",
        "at 340": "nearer another class",
        "at 13": "near a dev or test text",
        "at 61": "near a dev or test text",
        "AT 0": "already in train",
        "At 5": "copy of another candidate",
        "": "no words",
    }
    result = augment(["at 70", "at 5", *reasons])
    assert result.record["left_out"] == pd.Series(reasons).value_counts().to_dict()
    columns = ["doc", "record", "id", "text", "label", "source_doc", "source_text"]
    assert pd.read_csv(tmp_path / "more" / "added.csv")[columns].to_numpy().tolist() == [
        [3, 2, "p1", "at 5", "kind=looks", 0, "at 0"],
        [4, 1, "p0", "at 70", "kind=chores", 1, "at 50"],
    ]
    assert result.added["similarity"].tolist() == pytest.approx(np.cos(np.radians([5, 20])))
    before, after = (read_folder(tmp_path / name).splits for name in ("out", "more"))
    assert after | {"train": after["train"][:3]} == before
    assert after["train"][3].cats == {"kind=looks": 1, "kind=chores": 0, "kind=none": 0}


def test_the_limit_keeps_the_most_similar_of_a_long_pool(augment):
    angles = np.random.default_rng(0).permutation(np.arange(1, 1500)) / 200
    result = augment([f"at {angle}" for angle in angles * 1.2], limit=3)
    assert result.added["text"].tolist() == [f"at {n / 200 * 1.2}" for n in (1, 2, 3)]
    assert result.record["left_out"] == {"over the limit": 1496}


def test_only_the_named_classes_grow(augment):
    assert augment(["at 70", "at 5"], label="kind=looks").added["text"].tolist() == ["at 5"]
    with pytest.raises(ScmError, match="--label takes classes"):
        augment(["at 5"], label="looks")


def test_the_real_encoder_matches_across_languages(convert, scm, write, tmp_path):
    convert(
        "text,label,split\nWomen belong in the kitchen.,1,train\nThe train is late.,0,train\n"
        "Girls cannot play football.,1,dev\nIt rains.,0,test\n"
    )
    write(
        "pool.txt",
        "La place des femmes est à la cuisine.\nEl tren llega tarde.\n"
        "Les filles ne peuvent pas jouer au football.\n",
    )
    done = scm("data", "augment", "out", "pool.txt", "-o", "more")
    assert "3 records read = 1 added to stereotype" in done.stderr
    assert pd.read_csv(tmp_path / "more" / "added.csv")["text"].str.contains("cuisine").all()
    name = json.loads((tmp_path / "more" / "run.json").read_text())["settings"]["embeddings"]
    french = ["chien", "cuisine", "pluie", "jupe"]
    terms = {"activity": ["kitchen"], "looks": ["skirt"]}
    table = translate_terms(terms, vocabulary=french, embeddings=load_embeddings(name))
    assert table["term"].tolist() == ["cuisine", "jupe"]


def test_the_context_level_is_carried_on(convert, tmp_path):
    rows = "1,,at 0,1,train\n2,1,at 90,0,train\n3,,at 40,1,dev\n4,3,at 130,0,dev\n"
    convert(f"id,parent_id,text,label,split\n{rows}", context="parent")
    with pytest.warns(ScmWarning):
        augment_corpus(
            tmp_path / "out", pd.Series(["at 5"]), tmp_path / "more", embeddings=Circle()
        )
    assert context_options(tmp_path / "more") == {"context": ["parent"], "fill": True}
