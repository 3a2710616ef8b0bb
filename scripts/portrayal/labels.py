"""The model-labelled pairs of text and target."""

from pathlib import Path

import pandas as pd
from ready_models.labels import labelled_texts

from scm_spacy.matching.names import find_name
from scm_spacy.pretrained.passages import Passage

LABELS = Path(__file__).parent / "labels"


def read_labels(data: Path, name: str) -> pd.DataFrame:
    """The real and the invented rows of this name. Ratings are from −3 to 3."""
    return labelled_texts(LABELS, data, name)


def passages(labels: pd.DataFrame) -> list[Passage]:
    """Each row as `scm portray --target-column` reads it."""
    pairs = labels[["text", "target"]].to_numpy()
    return [Passage(text, find_name(text, target)) for text, target in pairs]
