"""Cut the two corpora down to a size for two cores: prepare.py EDOS.csv THREADS.csv"""

import sys
from pathlib import Path

import pandas as pd

import scm_spacy

HERE = Path(__file__).parent / "data"
SIZES = {"train": 2000, "dev": 400, "test": 1500}


def edos(path: str) -> None:
    """Random rows of each official split. Another 6,000 training texts are the pool."""
    rows = pd.read_csv(path).sample(frac=1, random_state=0)
    places = rows.groupby("split").cumcount()
    chosen = places < rows["split"].map(SIZES)
    rows[~chosen & (rows["split"] == "train")].head(6000).to_csv(HERE / "pool.csv", index=False)
    labels = ["sexist=label_sexist", "category=label_category"]
    scm_spacy.convert_corpus(rows[chosen], HERE / "edos", label_column=labels)


def threads(path: str) -> None:
    """Train keeps the labels of its misogynistic posts, and of a fifth of the others.

    The rest lose their label but keep their row, so they can still be a parent or a root.
    """
    scm_spacy.split_corpus(path, HERE / "split", group_column="link_id", label_column="level_1")
    files = sorted((HERE / "split").glob("*.jsonl"))
    rows = pd.concat([pd.read_json(x, lines=True, dtype=str) for x in files], ignore_index=True)
    found = rows.loc[rows["level_1"] == "Misogynistic", "entry_id"]
    others = rows.loc[(rows["scm_split"] == "train") & ~rows["entry_id"].isin(found), "entry_id"]
    dropped = others.drop_duplicates().sample(frac=0.8, random_state=0)
    rows.loc[rows["entry_id"].isin(dropped), "level_1"] = ""
    label = {"label_column": "misogyny=level_1", "positive": "Misogynistic"}
    for level in ("parent", "root"):
        scm_spacy.convert_corpus(rows, HERE / level, context=level, **label)


HERE.mkdir(exist_ok=True)
edos(sys.argv[1])
threads(sys.argv[2])
