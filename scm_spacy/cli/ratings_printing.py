"""What the commands of `scm ratings` print."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scm_spacy.cli.printing import say, show, show_table
from scm_spacy.errors import listing

if TYPE_CHECKING:
    import pandas as pd

# The table of associations grows with the square of the number of dimensions.
_MOST_ASSOCIATIONS = 10


def say_read(read: Mapping[str, Any]) -> None:
    """Names beside the numbers, so that a transposed table is plain to see."""
    for file in read["inputs"]:
        unread = file["unread_columns"]
        rest = f" Columns not read: {listing(unread, 12)}." if unread else ""
        contexts = f" Contexts: {listing(file['contexts'])}." if file["contexts"] else ""
        say(f"Read {file['file']} ({file['layout']}).{contexts}{rest}")
    alike: dict[str, list[str]] = {}
    for one in read["dimensions"]:
        items = _some(one["items"], "item", one["first_items"])
        raters = _some(one["raters"], "rater", one["first_raters"]) if one["raters"] else None
        counts = f"{items}, {raters or 'no rater ids'}, {one['ratings']:,} ratings"
        alike.setdefault(counts, []).append(one["dimension"])
    for counts, dimensions in alike.items():
        say(f"  {', '.join(dimensions)}: {counts}{' each' * (len(dimensions) > 1)}.")
    if read.get("scale"):
        say(f"Scale: {read['scale']}.")
    elif ends := read.get("range"):
        say(f"Ratings run from {ends[0]:g} to {ends[1]:g}. Give --scale to have them checked.")
    if reasons := [f"{count:,} {reason}" for reason, count in read["left_out"].items()]:
        say(f"Left out: {'; '.join(reasons)}.")
    if dropped := read.get("dropped_raters"):
        say(f"Dropped {_some(len(dropped), 'rater', list(dropped)[:10])}.")


def _some(count: int, noun: str, first: list[str]) -> str:
    shown = listing((name if len(name) <= 24 else f"{name[:23]}…" for name in first), len(first))
    return f"{count:,} {noun}{'s' * (count != 1)} ({shown}{'…' * (count > len(first))})"


def show_reliability(table: pd.DataFrame, columns: list[str]) -> None:
    if table["ratings"].ne(table["ratings_before"])[table["ratings"].notna()].any():
        columns = [*columns, "spearman_before", "pearson_before"]
    show_table(_counts_as_text(table[columns]))
    for name, reason in table[["dimension", "reason"]].dropna().itertuples(index=False):
        show(f"{name}: {reason}.")


def show_agreement(coefficients: pd.DataFrame, pairs: pd.DataFrame) -> None:
    defined = coefficients[coefficients["value"].notna()]
    if len(defined):
        show_table(_counts_as_text(defined.drop(columns=["reason", "items_left_out"])))
    alike: dict[tuple[str, str], list[str]] = {}
    for (statistic, reason), rows in coefficients.groupby(["statistic", "reason"], sort=False):
        alike.setdefault((listing(rows["dimension"], 4), str(reason)), []).append(str(statistic))
    for (dimensions, reason), statistics in alike.items():
        show(f"{', '.join(statistics)} of {dimensions}: {reason}.")
    kappas = pairs.dropna(subset="cohen_kappa").groupby("dimension", sort=False)["cohen_kappa"]
    spread = kappas.agg(pairs="size", mean="mean", lowest="min", highest="max").reset_index()
    if (spread["pairs"] > 1).any():
        show("\nCohen's kappa over the pairs of raters:")
        show_table(spread)


def show_corpus(distribution: pd.DataFrame, associations: pd.DataFrame) -> None:
    if len(distribution):
        show("\nLabels:")
        show_table(distribution)
    tested = associations.dropna(subset="p")
    if len(tested):
        some = f"The {_MOST_ASSOCIATIONS} strongest of {len(tested)} associations"
        show(f"\n{some if len(tested) > _MOST_ASSOCIATIONS else 'Associations'}:")
        strongest = tested.nlargest(_MOST_ASSOCIATIONS, "cramers_v")
        ps = {name: strongest[name].map(_p_value) for name in ("p", "p_adjusted")}
        show_table(strongest.assign(**ps).fillna({"reason": ""}))


def _p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else "<0.001"


def _counts_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A count that is missing would turn the others into decimals."""
    counts = table.select_dtypes("Int64")
    return table.assign(**{str(name): counts[name].astype("string").fillna("-") for name in counts})
