"""How ratings are read, where the files do not show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scm_spacy.errors import ScmError, listing

LAYOUTS = ("long", "wide", "rater-rows", "lists", "counts", "best-worst")


@dataclass(frozen=True, kw_only=True)
class Reading:
    layout: str | None = None
    #: Several columns make one key together.
    item_column: str | Sequence[str] | None = None
    rater_column: str | None = None
    rating_column: str | Sequence[str] | None = None
    #: The name of the one dimension, or new names for some of several.
    dimension: str | Mapping[str, str] | None = None
    #: What answers stand for, as in `{"agree": 1}`.
    recode: Mapping[str, str | float] | None = None
    file_per_rater: bool = False
    #: Of text files that are not UTF-8.
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise ScmError(f"--layout is {self.layout!r}. Give one of {listing(LAYOUTS)}.")

    @property
    def codes(self) -> dict[str, str]:
        """`recode`, to be looked up by the case-folded answer."""
        return {str(old).casefold(): str(new) for old, new in (self.recode or {}).items()}


def check_draws(option: str, draws: int, seed: int) -> None:
    if draws < 1:
        raise ScmError(f"{option} is {draws}. Give at least 1.")
    if seed < 0:
        raise ScmError(f"--seed is {seed}. Give 0 or more.")
