"""The model-labelled texts, and the public sets' own labels of them."""

import json
from pathlib import Path

import pandas as pd
from ready_models.labels import labelled_texts
from ready_models.sources import text_id, tidied

LABELS = Path(__file__).parent / "labels"
#: The probability that each of the rubric's grades stands for.
GRADES = (0.0, 0.15, 0.5, 0.85, 1.0)


def read_labels(data: Path, *names: str) -> pd.DataFrame:
    """The real and the invented rows of these names, with the `stereotype` to be learnt."""
    labels = pd.concat([labelled_texts(LABELS, data, name) for name in names], ignore_index=True)
    return labels.assign(stereotype=labels["grade"].map(dict(enumerate(GRADES))))


def public_labels(data: Path) -> dict[str, dict[str, float]]:
    """For each source that people labelled for something else, their label of each text by id."""
    edos = pd.read_csv(data / "edos" / "edos_labelled_aggregated.csv")
    hate = pd.read_csv(data / "hatexplain" / "preprocessed.csv")
    emgsd = pd.read_json(data / "emgsd" / "train.jsonl", lines=True)
    toxigen = pd.DataFrame(json.loads((data / "toxigen" / "toxiGen.json").read_bytes()))
    reddit = pd.concat(
        pd.read_csv(path, encoding_errors="replace", dtype=str)
        for path in sorted((data / "redditbias").glob("*.csv"))
    )
    reddit = reddit[reddit["bias_sent"].isin(["0", "1"])]
    columns = {
        "edos": (edos["text"], edos["label_sexist"] == "sexist"),
        "hatexplain": (hate["text"], hate["label"] > 0),
        "emgsd": (emgsd["text"], emgsd["label"]),
        "toxigen": (toxigen["text"], toxigen["label"] == "hate"),
        "redditbias": (reddit["comment"], reddit["bias_sent"] == "1"),
    }
    return {
        source: {text_id(tidied(str(text))): float(x) for text, x in zip(*pair, strict=True)}
        for source, pair in columns.items()
    }
