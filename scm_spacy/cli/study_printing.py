"""What `scm coterms` and `scm concordance` print. It needs pandas, so only they load it."""

import textwrap
from pathlib import Path

import pandas as pd

from scm_spacy.cli.printing import say, say_run, show, show_json, show_table
from scm_spacy.errors import counted, in_words, listing
from scm_spacy.report.correction.text import halving_note, ratings_note
from scm_spacy.report.pages import p_value
from scm_spacy.report.selection import (
    by_p,
    comparison_names,
    fragile_comparisons,
    incomplete_comparisons,
    leading_rows,
)
from scm_spacy.report.study_methods import names_note
from scm_spacy.report.study_page import decimals_by_dimension
from scm_spacy.studies.design import ALL
from scm_spacy.studies.study import Study, scores_and_means
from scm_spacy.studies.tables import decimals

_SHOWN_ROWS = 60
_SHOWN_NOTES = 5


def show_study(study: Study, output: Path | None, *, as_json: bool) -> None:
    """With an `output` folder to hold the whole tables, long ones are cut."""
    settings, cut = study.record["settings"], bool(output)
    say_run(study.record)
    if not settings["targets"]:
        _say_groups(study)
    if study.record["passages"]["clustered_by"] == "post":
        say("No authors are known, so only copies are clustered. See --author-column.")
    if as_json:
        show_json(scores_and_means(study) if study.corrected is None else study.corrected)
        return
    show_correction(study, cut=cut)
    _show_measures(study, cut=cut)
    if study.differences is not None and (not settings["targets"] or settings["adjust"]):
        _show_differences(study, study.differences, cut=cut)
    elif study.differences is not None and output:
        say(f"The cells are compared in {output / 'differences.csv'}.")


def show_correction(study: Study, *, cut: bool) -> None:
    """With ratings, the corrected scores come before all others."""
    scores, agreement, settings = study.corrected, study.rating_agreement, study.record["settings"]
    if scores is None or agreement is None:
        return
    say(ratings_note(study))
    keys = ["target"] * bool(settings["targets"]) + settings["by"] + ["dimension"]
    show("Corrected by the ratings:")
    rows = scores[[*keys, "rated", "score", "ci_low", "ci_high", "uncorrected"]].copy()
    rows[""] = (scores["thin"] & scores["score"].notna()).map({True: "thin", False: ""})
    show_table(rows.head(_SHOWN_ROWS) if cut else rows)
    if cut and len(rows) > _SHOWN_ROWS:
        say(f"... and {len(rows) - _SHOWN_ROWS:,} more rows, in corrected.csv.")
    explained = scores.dropna(subset="reason")
    for row in explained.head(_SHOWN_NOTES).to_dict("records"):
        say(f"{', '.join(row[name] for name in keys)}: {row['reason']}")
    if len(explained) > _SHOWN_NOTES:
        say(f"In all, {len(explained):,} rows have such a reason, in corrected.csv.")
    if halving_note(scores):
        say(halving_note(scores))
    together = ", all targets together" * (agreement["target"].nunique() > 1)
    show(f"\nAgreement with the raters{together}:")
    columns = ["measure", "scored", "correlation", "ci_low", "ci_high", "raters", "alpha"]
    show_table(agreement.drop_duplicates("dimension")[columns])
    show("\nUncorrected:")


def show_passages(rows: pd.DataFrame) -> None:
    record, names = rows.attrs["record"], list(rows.columns)
    unit = record["passages"]["unit"]
    carried = names[names.index("target") : names.index("cluster")]
    for row in rows.to_dict("records"):
        place = row["id"] if unit == "post" else f"{row['id']}, {unit} {row['passage']}"
        about = [row[name] for name in carried if pd.notna(row[name]) and row[name] != row["id"]]
        mention = f" [{' '.join(row['mention'].split())}]" if pd.notna(row["mention"]) else ""
        show(f"{place}: {', '.join(about)}{mention}")
        text = " ".join(row["text"].split()) if pd.notna(row["text"]) else ""
        show(textwrap.indent(textwrap.fill(text, 96), "    "))
        for name in record["rows"]["scores"]:
            words = row.get(f"{name}_words")
            if pd.notna(row[name]):
                show(f"  {name} {row[name]:+z.2f}{f': {words}' if pd.notna(words) else ''}")
        show("")


def _say_groups(study: Study) -> None:
    say(names_note(study))
    if study.record["portrayal"]:
        from scm_spacy.measures.portrayal import UNTARGETED

        say(f"Portrayal: {UNTARGETED}")


def _show_differences(study: Study, table: pd.DataFrame, *, cut: bool) -> None:
    adjust = in_words(study.record["settings"]["adjust"])
    if table.empty:
        say("There are no two cells to compare.")
        return
    rows = leading_rows(table) if cut else table
    if cut:
        rows = rows.loc[by_p(rows).nsmallest(_SHOWN_ROWS).index.sort_values()]
    shown = rows[["dimension"]].assign(comparison=comparison_names(rows))[
        ["comparison", "dimension"]
    ]
    places = decimals_by_dimension(study)
    for name in ["difference", "ci_low", "ci_high", *["unadjusted"] * bool(adjust)]:
        cells = zip(rows[name], rows["dimension"], strict=True)
        shown[name] = [f"{x:z.{places[d]}f}".replace("nan", "-") for x, d in cells]
    shown["p_adjusted"] = [p_value(p).replace("–", "-") for p in rows["p_adjusted"]]
    shown[""] = rows["thin"].map({True: "thin", False: ""})
    if "effective_clusters" in rows:
        shown.insert(
            len(shown.columns) - 1, "clusters", rows["effective_clusters"].map("{:.1f}".format)
        )
    show(
        f"\nDifferences, adjusted for {adjust} (the scores are not):"
        if adjust
        else "\nDifferences:"
    )
    show_table(shown)
    if len(rows) < len(table):
        say(f"... and {len(table) - len(rows):,} more rows, in differences.csv.")
    incomplete = incomplete_comparisons(table)
    worst, unit = incomplete.head(_SHOWN_NOTES), study.record["passages"]["unit"]
    for name, row in zip(comparison_names(worst), worst.to_dict("records"), strict=True):
        reason = f" {row['reason']}" if not row["values_shared"] else ""
        say(
            f"{name} leaves out {row['posts_left_out']:,} {unit}s ({row['share_left_out']:.0%}), "
            f"with the {adjust} {listing(row['left_out'].split('; '))}.{reason}"
        )
    if len(incomplete) > len(worst):
        say(f"{len(incomplete) - len(worst):,} more comparisons leave {unit}s out.")
    _say_fragile(table, adjust, unit, places)


def _say_fragile(table: pd.DataFrame, adjust: str, unit: str, places: dict[str, int]) -> None:
    fragile = fragile_comparisons(table)
    worst = fragile.head(_SHOWN_NOTES)
    for name, row in zip(comparison_names(worst), worst.to_dict("records"), strict=True):
        posts, digits = row["weakest_posts"], places[row["dimension"]]
        say(
            f"{name} gives {row['weakest_weight']:.0%} of its weight to the {adjust} "
            f"{row['weakest_value']!r}, where one side has {counted(posts, unit)}. "
            f"Without it, the difference in {row['dimension']} goes from "
            f"{row['difference']:z.{digits}f} to {row['without_weakest']:z.{digits}f}."
        )
    if len(fragile) > len(worst):
        say(f"{len(fragile) - len(worst):,} more do so: see weakest_value in the differences.")


def _show_measures(study: Study, *, cut: bool) -> None:
    """A measure with a heading comes first, in a table of its own."""
    settings, means = study.record["settings"], study.means
    keys = ["target"] * bool(settings["targets"]) + list(settings["by"])
    leading = [measure for measure in study.measures if measure.heading]
    for measure in leading:
        assert means is not None
        own = means["dimension"].isin(measure.dimensions)
        show(f"{measure.heading}:")
        _show_scores([means[own & (measure.reads_posts | (means["target"] != ALL))]], keys, cut=cut)
        show("\nWord use:" if measure is leading[-1] else "")
        means = means[~own]
    tables = [study.scores] if means is None else [study.scores, means]
    _show_scores(tables, keys, cut=cut)
    if any(table is not None and table["thin"].any() for table in (study.scores, study.means)):
        say("A thin score has too few authors, texts or matches to rely on.")


def _show_scores(tables: list[pd.DataFrame], keys: list[str], *, cut: bool) -> None:
    """A column for each dimension of each table."""
    rows = tables[0].drop_duplicates(keys)[[*keys, "posts"]].reset_index(drop=True)
    for table in tables:
        for dimension, part in table.groupby("dimension", observed=True):
            marks = part["thin"].map({True: " thin", False: " " * 5 * bool(part["thin"].any())})
            written = f"{{:.{decimals(part['score'])}f}}".format
            cells = part["score"].map(written).replace("nan", "-") + marks
            rows.insert(len(rows.columns), dimension, cells.to_numpy(), allow_duplicates=True)
    show_table(rows.head(_SHOWN_ROWS) if cut else rows)
    if cut and len(rows) > _SHOWN_ROWS:
        say(f"... and {len(rows) - _SHOWN_ROWS:,} more rows.")
