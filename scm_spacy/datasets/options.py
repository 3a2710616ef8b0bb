"""How a labelled corpus is read, where its files do not show it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Reading:
    text_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    rater_column: str | None = None
    split_column: str | None = None
    #: Rows that agree in it stay on one side of a split, as those of a thread do.
    group_column: str | None = None
    #: Columns that hold the context itself.
    context_column: str | Sequence[str] | None = None
    #: Binary and exclusive heads, each as `COLUMN` or `HEAD=COLUMN`.
    label_column: str | Sequence[str] | None = None
    multi_label: str | Sequence[str] | None = None
    #: The labels that make a head binary and mean yes, each as `LABEL` or `HEAD=LABEL`.
    positive: str | Sequence[str] | None = None
    #: Labels that mean that there is none.
    missing: str | Sequence[str] | None = None
    ignore_split: bool = False
    #: Of text files that are not UTF-8.
    encoding: str | None = None
