"""A study's report: one HTML file that opens offline, and that does not grow with the corpus."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from scm_spacy.errors import in_words
from scm_spacy.measures.base import Measure
from scm_spacy.report.correction.text import halving_note, ratings_note
from scm_spacy.report.pages import render_page
from scm_spacy.report.selection import (
    busiest,
    by_p,
    cells_as_targets,
    comparison_names,
    fragile_comparisons,
    incomplete_comparisons,
    is_pooled,
    leading_rows,
    own_planes,
    shown_dimensions,
    strongest_comparisons,
    top_terms,
    words_of,
)
from scm_spacy.report.study_methods import (
    author_count,
    cluster_kind,
    corpus_size,
    methods,
    names_note,
    references,
)
from scm_spacy.stats.jackknife import ALPHA, ENOUGH_CLUSTERS
from scm_spacy.studies.comparisons import dimension_names
from scm_spacy.studies.correction.agreement import POOLED
from scm_spacy.studies.correction.sampling import FEWEST_RATINGS
from scm_spacy.studies.design import ALL, EXCLUDED
from scm_spacy.studies.evidence.extremes import HIGHEST, LOWEST
from scm_spacy.studies.scorer import MAIN
from scm_spacy.studies.study import Study, sample_of, variant_names
from scm_spacy.studies.tables import decimals

_MOST_ROWS = 30
_MOST_TARGETS = 100
_TERMS = 8
_MOST_EXPLAINED = 10
_MOST_QUOTED = 300
_MOST_CORRECTED = 120


@dataclass(frozen=True)
class Excerpt:
    """The rows of a table that the page shows."""

    rows: list[dict[Any, Any]]
    total: int
    tested: int
    significant: int
    thin_significant: int
    #: Whether every row of a table of changes is net of its baseline, and whether any is.
    all_net: bool
    any_net: bool
    #: Whether the rows over all values of an adjusted column were put before others.
    pooled_first: bool


def report_page(
    study: Study, dimensions: list[str], figures: Mapping[str, tuple[str, bytes]]
) -> str:
    """`figures` has the caption and the SVG of each, by name."""
    record, overall = study.record, study.overall_scores
    shown = set(overall["target"])
    if len(record["settings"]["targets"]) > _MOST_TARGETS:
        shown = {ALL, *busiest(overall, _MOST_TARGETS)}
    return render_page(
        "report.html.jinja",
        run=record,
        main=study.measures[0],
        unit=record["passages"]["unit"],
        corpus=corpus_size(study),
        clusters=cluster_kind(study),
        mentions=_mentions(study, shown),
        concordance=_concordance(study, dimensions, shown),
        has_authors=bool(author_count(study)),
        by=record["settings"]["by"],
        adjust=in_words(record["settings"]["adjust"]),
        measures=study.measures,
        names_note=names_note(study),
        cells=None if record["settings"]["targets"] else _cells(study, dimensions),
        correction=_correction(study),
        differences=_differences(study, dimensions),
        figures={name: (x, base64.b64encode(svg).decode()) for name, (x, svg) in figures.items()},
        scores=_by_target(overall, shown),
        decimals=decimals_by_dimension(study),
        thin={
            "clusters": ENOUGH_CLUSTERS,
            "rows": int(study.scores["thin"].sum()),
            "of": len(study.scores),
        },
        overall_contrasts=_strongest(study.overall_contrasts),
        contrasts=_strongest(study.contrasts),
        changes=_strongest(study.changes),
        leading=[_leading(study, x, dimensions, shown) for x in study.measures if x.heading],
        means=_means(study, [x for x in study.measures[1:] if not x.heading], dimensions, shown),
        robustness=_robustness(study),
        words=_words(study, dimensions, shown),
        methods=methods(study),
        references=references(study),
    )


def _mentions(study: Study, targets: set[str]) -> dict[str, list[Any]]:
    """Each target's commonest terms."""
    if study.mentions is None:
        return {}
    return {
        str(name): rows.nlargest(_MOST_ROWS, "mentions").to_dict("records")
        for name, rows in study.mentions.groupby("target", sort=False)
        if name in targets or name == EXCLUDED
    }


def _concordance(study: Study, plane: list[str], targets: set[str]) -> dict[str, Any] | None:
    """The sample, under its targets, or under its cells if there are none."""
    table, sample, settings = study.concordance, sample_of(study), study.record["settings"]
    if table is None or table.empty:
        return None
    by = [sample.rows.columns[name] for name in settings["by"]]
    rows = table[table["target"].isin(targets)]
    # Every cell gets a first passage before any gets a second.
    ranks = rows.groupby(["target", *by], sort=False).cumcount()
    rows = rows.loc[ranks.nsmallest(_MOST_QUOTED).index.sort_values()]
    parts: dict[str, list[Any]] = {}
    for row in rows.to_dict("records"):
        heading = row["target"] if settings["targets"] else ", ".join(row[name] for name in by)
        parts.setdefault(heading, []).append(row)
    names = zip(
        chain(*dimension_names(study.measures)), chain(*sample.rows.dimensions), strict=True
    )
    columns = dict(names)
    return {
        "parts": parts,
        "by": by if settings["targets"] else [],
        "dimensions": [columns[name] for name in shown_dimensions(study.measures, plane)],
        "pooled": sample.pooled,
        "cut": len(rows) < len(table),
    }


def decimals_by_dimension(study: Study) -> dict[str, int]:
    # With no targets, all posts together are a single score, which may lie near 0 by chance.
    has_targets = study.record["settings"]["targets"]
    scores = pd.concat(
        [study.overall_scores, study.overall_means] if has_targets else [study.scores, study.means]
    )
    own = {
        str(name): decimals(x) for name, x in scores.groupby("dimension", observed=True)["score"]
    }
    for measure, names in zip(study.measures, dimension_names(study.measures), strict=True):
        own |= {x: own[old] for old, x in zip(measure.dimensions, names, strict=True) if old in own}
    if study.overall_corrected is not None:
        rated = study.overall_corrected.groupby("dimension", observed=True)["score"]
        own = {str(name): decimals(x) for name, x in rated} | own
    return own


def _correction(study: Study) -> dict[str, Any] | None:
    cells, overall, agreement = study.corrected, study.overall_corrected, study.rating_agreement
    gaps, settings = study.rating_disagreements, study.record["settings"]
    if cells is None or overall is None or agreement is None or gaps is None:
        return None

    def shown(table: pd.DataFrame, last: pd.Series) -> list[dict[Any, Any]]:
        rows = last.astype(int).nsmallest(_MOST_CORRECTED).index.sort_values()
        return table.loc[rows].to_dict("records")

    def tests(table: pd.DataFrame | None) -> Excerpt | None:
        return None if table is None else _strongest(table)

    pooled = bool(settings["by"] and settings["targets"])
    scores = overall if pooled else cells
    return {
        "note": ratings_note(study),
        "halving": halving_note(scores),
        "fewest": FEWEST_RATINGS,
        "pooled": pooled,
        "scores": shown(scores, scores["score"].isna()),
        "cells": shown(cells, cells["score"].isna()),
        "contrasts": tests(study.overall_corrected_contrasts),
        "cell_contrasts": tests(study.corrected_contrasts),
        "differences": tests(study.corrected_differences),
        "agreement": shown(agreement, agreement["target"] != POOLED),
        "has_alpha": bool(agreement["alpha"].count()),
        "disagreements": {
            name: rows.head(_TERMS).to_dict("records")
            for name, rows in gaps.groupby("dimension", sort=False)
        },
    }


def _cells(study: Study, plane: list[str]) -> dict[str, Any]:
    """The scores of a study with no targets, by measure."""
    by, planes = study.record["settings"]["by"], own_planes(study.measures, plane)
    scores, others = cells_as_targets(study.scores, by), study.measures[1:]
    shown = set(busiest(scores, _MOST_TARGETS))
    return {
        "scores": _by_target(scores, shown),
        "cut": scores["target"].nunique() > len(shown),
        "means": {
            x.name: _by_target(cells_as_targets(_of([x], study.means), by), shown) for x in others
        },
        "prefixes": {x.name: [p for p, own in planes.items() if own.measure is x] for x in others},
    }


def _differences(study: Study, dimensions: list[str]) -> dict[str, Any] | None:
    table, words = study.differences, dict[str, dict[str, list[Any]]]()
    if table is None:
        return None
    if study.difference_words is not None:
        strongest = strongest_comparisons(
            leading_rows(table[table["dimension"].isin(dimensions)]), _MOST_EXPLAINED
        )
        rows = words_of(study.difference_words, strongest)
        rows = rows[rows["dimension"].isin(dimensions)]
        rows = top_terms(rows.assign(target=comparison_names(rows)), _TERMS).sort_index()
        for row in rows.to_dict("records"):
            words.setdefault(row["target"], {}).setdefault(row["dimension"], []).append(row)
    pooled, incomplete = is_pooled(table), incomplete_comparisons(table)
    fragile = fragile_comparisons(table)
    return {
        "fragile": len(fragile),
        "weakest": fragile.head(_MOST_ROWS).to_dict("records"),
        "pooled": _strongest(table[pooled]) if pooled.any() else None,
        "tests": _strongest(table[~pooled]),
        "incomplete": len(incomplete),
        "left_out": incomplete.head(_MOST_ROWS).to_dict("records"),
        "words": words,
    }


def _by_target(table: pd.DataFrame, targets: set[str]) -> list[list[dict[Any, Any]]]:
    parts = table.groupby("target", observed=True)
    return [part.to_dict("records") for name, part in parts if name in targets]


def _means(
    study: Study, measures: list[Measure], plane: list[str], targets: set[str]
) -> dict[str, Any]:
    """What the page shows of some measures beside the lexicon. Empty if there are none."""
    if not measures:
        return {}
    if not any(measure.reads_posts for measure in measures):
        targets = targets - {ALL}
    planes = own_planes(study.measures, plane)
    return {
        "measures": measures,
        "prefixes": [x for x, own in planes.items() if any(own.measure is y for y in measures)],
        "rows": _by_target(_of(measures, study.overall_means), targets),
        "contrasts": _strongest(_of(measures, study.overall_mean_contrasts)),
        "cell_contrasts": _strongest(_of(measures, study.mean_contrasts)),
        "changes": _strongest(_of(measures, study.mean_changes)),
    }


def _of(measures: list[Measure], table: pd.DataFrame | None) -> pd.DataFrame:
    assert table is not None
    return table[table["dimension"].isin([name for x in measures for name in x.dimensions])]


def _leading(study: Study, measure: Measure, plane: list[str], targets: set[str]) -> dict[str, Any]:
    """The section of a measure with a heading. It quotes and compares on its plane's dimensions."""
    own = [x.axes for x in own_planes(study.measures, plane).values() if x.measure is measure]
    dimensions = own[0] if own else measure.dimensions[:2]

    def shown(table: pd.DataFrame | None) -> list[dict[Any, Any]]:
        if table is None:
            return []
        rows = table[table["dimension"].isin(dimensions) & table["target"].isin(targets)]
        return rows.dropna(subset="score").to_dict("records")

    ends: dict[str, list[Any]] = {}
    gaps: dict[str, list[Any]] = {}
    for row in shown(study.extremes):
        (ends if row["kind"] in (HIGHEST, LOWEST) else gaps).setdefault(row["target"], []).append(
            row
        )
    about = {"ends": ends, "gaps": gaps, "disagreements": shown(study.disagreements)}
    return _means(study, [measure], plane, targets) | about


def _strongest(table: pd.DataFrame) -> Excerpt:
    """The significant rows first, and among them and the others, thin rows last."""
    significant = table["p_adjusted"] < ALPHA
    pooled = is_pooled(table) if "adjusted_for" in table else pd.Series(False, table.index)
    order = by_p(table) + 4 * ~significant + 8 * ~pooled
    if len(table) > _MOST_ROWS and table["p"].count():  # Rows with no test would only pad it.
        order = order[table["p"].notna() | pooled]
    return Excerpt(
        rows=table.loc[order.nsmallest(_MOST_ROWS).index].to_dict("records"),
        total=len(table),
        tested=int(table["p"].count()),
        significant=int(significant.sum()),
        thin_significant=int((significant & table["thin"]).sum()),
        all_net="net_of_baseline" in table and bool(table["net_of_baseline"].all()),
        pooled_first=bool(pooled.any() and not pooled.all()),
        any_net="net_of_baseline" in table and bool(table["net_of_baseline"].any()),
    )


def _robustness(study: Study) -> dict[str, Any] | None:
    """How each variant treats the conclusions that are significant under the main settings."""
    table = study.robustness
    if table is None:
        return None
    is_main = table["variant"] == MAIN
    table = table.assign(
        test=is_main.cumsum(), holds=table["same_sign"] & table["same_significance"]
    )
    claims = table[is_main & (table["p_adjusted"] < ALPHA)].set_index("test")
    varied = table[~is_main & table["test"].isin(claims.index)]
    claims = claims[claims.index.isin(varied["test"])]
    variants = varied.groupby("variant", observed=True).agg(
        tests=("holds", "size"), same_sign=("same_sign", "sum"), holds=("holds", "sum")
    )
    failed = varied[~varied["holds"]].groupby("test")["variant"]
    worst = failed.size().nlargest(_MOST_ROWS).index
    fails = [", ".join(failed.get_group(test)) for test in worst]
    return {
        "unvaried": [one.name for one, names in variant_names(study) if not names],
        "claims": len(claims),
        "firm": len(claims) - failed.ngroups,
        "variants": variants.reset_index().to_dict("records"),
        "fragile": claims.loc[worst].assign(fails=fails).to_dict("records"),
    }


def _words(study: Study, dimensions: list[str], targets: set[str]) -> dict[str, dict[str, Any]]:
    words, found = study.overall_words, dict[str, dict[str, Any]]()
    chosen = words[words["dimension"].isin(dimensions) & words["target"].isin(targets)]
    rows = top_terms(chosen, _TERMS).sort_values(["target", "dimension"], kind="stable")
    for row in rows.to_dict("records"):
        about = found.setdefault(row["target"], {"terms": {}, "examples": []})
        about["terms"].setdefault(row["dimension"], []).append(row)
    if study.examples is not None:
        examples = study.examples[study.examples["dimension"].isin(dimensions)]
        for row in examples.drop_duplicates(["target", "term", "text"]).to_dict("records"):
            if row["target"] in found:
                found[row["target"]]["examples"].append(row)
    return found
