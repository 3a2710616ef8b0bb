"""The stereotype detector: a text classifier that users train on labelled posts.

`data` turns a labelled corpus into training data, `model` is what `spacy train` fits to it,
`experiments` compares its variants, and `prediction` runs a trained one over posts. The methods
are those of StereoHoax (Schmeisser-Nieto et al. 2024), Chiril, Benamara and Moriceau (2021), and
Pastells et al. (2024).
"""

from pathlib import Path


def shipped_configs() -> dict[str, Path]:
    """The spaCy configs that come with the package, by name."""
    return {path.stem: path for path in (Path(__file__).parents[1] / "configs").glob("*.cfg")}
