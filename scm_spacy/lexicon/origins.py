"""The table of an extended lexicon, whose column `origin` marks a term as rated or predicted."""

from pathlib import Path

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.atomic import replacing
from scm_spacy.io.columns import plain_name
from scm_spacy.io.tables import WholeTable
from scm_spacy.lexicon.model import PREDICTED, Lexicon

ORIGIN, RATED = "origin", "rated"
_SUFFIXES = (".tsv", ".csv", ".parquet")


def read_origins(table: WholeTable) -> Array | None:
    """Which rows are predicted, or None for a table that does not say."""
    for name, cells in zip(table.header, table.columns, strict=True):
        if plain_name(name) == ORIGIN and not {RATED, PREDICTED}.isdisjoint(cells):
            for line, cell in zip(table.lines, cells, strict=True):
                if cell not in (RATED, PREDICTED):
                    raise ScmError(
                        f"{table.name}, line {line}: the origin is {cell[:60]!r}. "
                        f"Write {RATED} or {PREDICTED}."
                    )
            return np.array(cells) == PREDICTED
    return None


def check_output(path: Path, lexicon: Lexicon) -> None:
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise ScmError(f"The output {path} must be a file that ends in .tsv, .csv or .parquet.")
    if ORIGIN in lexicon.dimensions:
        raise ScmError(f"{lexicon.name} has a dimension named {ORIGIN}. Rename it.")


def write_with_origins(lexicon: Lexicon, path: Path) -> None:
    """Write `term`, the dimensions on the scale −1 to 1, and `origin`."""
    from scm_spacy.io.frames import write_csv

    check_output(path, lexicon)
    table = lexicon.to_frame().reset_index()
    table[ORIGIN] = np.where(lexicon.is_predicted.any(axis=1), PREDICTED, RATED)
    with replacing(path) as draft:
        if path.suffix.lower() == ".tsv":
            table.to_csv(draft, sep="\t", index=False, float_format="%.12g", lineterminator="\n")
        elif path.suffix.lower() == ".csv":
            write_csv(table, draft)
        else:
            table.to_parquet(draft, index=False)
