"""The report: one HTML file that opens offline, and whose size does not grow with the corpus."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from scm_spacy.analysis.jackknife import ALPHA, ENOUGH_CLUSTERS
from scm_spacy.analysis.names import ALL
from scm_spacy.analysis.robustness import MAIN
from scm_spacy.analysis.study import Study
from scm_spacy.analysis.totals import Totals
from scm_spacy.report.methods import methods, references
from scm_spacy.report.pages import render_page
from scm_spacy.report.selection import busiest, top_terms

_MOST_ROWS = 30
_MOST_TARGETS = 100
_TERMS = 8


@dataclass(frozen=True)
class Excerpt:
    """The rows of a table that the page shows."""

    rows: list[dict[Any, Any]]
    total: int
    tested: int
    significant: int
    thin_significant: int


def report_page(
    study: Study, dimensions: list[str], figures: Sequence[tuple[str, str, bytes]]
) -> str:
    """`figures` are each a name, a caption and an SVG."""
    record, overall = study.record, study.overall_scores
    authors = overall["authors"].dropna().head(1).tolist()
    all_net = _all_net(study)
    shown = (
        {ALL, *busiest(overall, _MOST_TARGETS)}
        if len(record["settings"]["targets"]) > _MOST_TARGETS
        else set(overall["target"])
    )
    return render_page(
        "report.html.jinja",
        run=record,
        has_authors=bool(authors),
        by=record["settings"]["by"],
        dimensions=record["lexicon"]["dimensions"],
        figures={name: (caption, base64.b64encode(svg).decode()) for name, caption, svg in figures},
        scores=_by_target(overall, shown),
        thin={
            "clusters": ENOUGH_CLUSTERS,
            "matches": Totals.enough_matches,
            "rows": int(study.scores["thin"].sum()),
            "of": len(study.scores),
        },
        overall_contrasts=_strongest(study.overall_contrasts),
        contrasts=_strongest(study.contrasts),
        changes=_strongest(study.changes),
        means=_means(study, shown),
        robustness=_robustness(study.robustness),
        words=_words(study, dimensions, shown),
        methods=methods(
            record,
            authors[0] if authors else None,
            all_net=all_net,
            polar_varied=_polar_varied(study),
        ),
        all_net=all_net,
        references=references(record),
    )


def _all_net(study: Study) -> bool:
    tables = (study.changes, study.mean_changes)
    return all(table["net_of_baseline"].all() for table in tables if table is not None)


def _polar_varied(study: Study) -> bool:
    table = study.robustness
    if table is None:
        return False
    varied = set(table.loc[table["variant"] != MAIN, "dimension"])
    return bool(varied - set(study.record["lexicon"]["dimensions"]))


def _by_target(table: pd.DataFrame, targets: set[str]) -> list[list[dict[Any, Any]]]:
    parts = table.groupby("target", observed=True)
    return [part.to_dict("records") for name, part in parts if name in targets]


def _means(study: Study, targets: set[str]) -> dict[str, Any] | None:
    overall, contrasts = study.overall_means, study.overall_mean_contrasts
    if overall is None or contrasts is None or study.mean_changes is None:
        return None
    return {
        "rows": _by_target(overall, targets),
        "contrasts": _strongest(contrasts),
        "changes": _strongest(study.mean_changes),
    }


def _strongest(table: pd.DataFrame) -> Excerpt:
    """The significant rows first, and among them and the others, thin rows last."""
    significant = table["p_adjusted"] < ALPHA
    order = table["p"].fillna(1) + 2 * table["thin"] + 4 * ~significant
    return Excerpt(
        rows=table.loc[order.nsmallest(_MOST_ROWS).index].to_dict("records"),
        total=len(table),
        tested=int(table["p"].count()),
        significant=int(significant.sum()),
        thin_significant=int((significant & table["thin"]).sum()),
    )


def _robustness(table: pd.DataFrame | None) -> dict[str, Any] | None:
    """How each variant treats the conclusions that are significant under the main settings."""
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
