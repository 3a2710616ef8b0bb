"""The report: one HTML file that opens offline, and whose size does not grow with the corpus.

The methods paragraph, written from the record of a run.
"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from scm_spacy.lexicon.model import DICTIONARY
from scm_spacy.report.pages import render_page
from scm_spacy.report.selection import busiest, top_terms
from scm_spacy.stats.jackknife import ALPHA, BUCKETS, ENOUGH_CLUSTERS
from scm_spacy.studies.comparisons import DOMINANT_SHARE
from scm_spacy.studies.design import ALL
from scm_spacy.studies.robustness import MAIN
from scm_spacy.studies.study import Study
from scm_spacy.studies.totals import Totals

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


_FORMULAS = {
    "matched": "the number of high matches less the number of low matches, divided by all matches",
    "words": "the number of high matches less the number of low matches, divided by all words",
    "polar": "the number of high matches less the number of low matches, divided by their sum",
    "posts": "the share of posts with a high match less the share with a low match",
}
_REFERENCES = [
    "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B, "
    "57, 289–300.",
    "Fiske, S., Cuddy, A., Glick, P. and Xu, J. (2002). A model of (often mixed) stereotype "
    "content: competence and warmth respectively follow from perceived status and competition. "
    "Journal of Personality and Social Psychology, 82, 878–902.",
    "Mohammad, S. M. (2025). Words of Warmth: Trust and Sociability Norms for over 26k English "
    "Words.",
]
_COPIES = (
    "Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business and Economic Statistics, 29, 238–249."
)
_PROJECTION = (
    "Fraser, K. C., Nejadgholi, I. and Kiritchenko, S. (2021). Understanding and Countering "
    "Stereotypes: A Computational Approach to the Stereotype Content Model."
)


def references(record: Mapping[str, Any]) -> list[str]:
    cited = (source["citation"] for source in record["lexicon"]["sources"])
    used = {_PROJECTION: record["projection"], _COPIES: record["counts"]["among_posts"]["copies"]}
    papers = sorted(_REFERENCES + [paper for paper, wanted in used.items() if wanted])
    return [*papers, *(f"Lexicon: {text}" for text in dict.fromkeys(cited) if text)]


def methods(
    record: Mapping[str, Any],
    authors: int | None,
    *,
    all_net: bool = True,
    polar_varied: bool = False,
) -> str:
    """`authors` is the number of distinct authors, where any are known.

    `all_net` says whether every change is net of its baseline, and `polar_varied` whether a
    robustness check covered the projection.
    """
    parts = (
        _corpus(record, authors),
        _matching(record),
        _scores(record),
        _other_measures(record),
        _inference(record, authors, all_net, polar_varied),
    )
    return " ".join(sentence for part in parts for sentence in part if sentence)


def _series(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _corpus(record: Mapping[str, Any], authors: int | None) -> list[str]:
    counts, filters = record["counts"], record["settings"]["filters"]
    limits = [
        f"tagged with the language {' or '.join(filters['language'])}" * bool(filters["language"]),
        f"from {filters['since']}" * bool(filters["since"]),
        f"up to the end of {filters['until']}" * bool(filters["until"]),
    ]
    dropped = {
        "retweets": "drop_retweets",
        "repeated ids": "drop_duplicate_ids",
        "repeated texts": "drop_duplicate_texts",
    }
    removed = [name for name, option in dropped.items() if filters[option]]
    writers = f" by {authors:,} known author{'s' * (authors > 1)}" if authors else ""
    rejected, repeats = sum(counts["rejected"].values()), counts["skipped"].get("repeat", 0)
    return [
        f"We measured word use in {counts['posts']:,} posts{writers} "
        "under the Stereotype Content Model (Fiske et al. 2002), by the co-term method of Mohammad "
        f"(2025) as implemented in scm_spacy {record['versions']['scm_spacy']}.",
        f"We kept posts {', '.join(filter(None, limits))}." * any(limits),
        f"We removed {_series(removed)}." * bool(removed),
        f"We left out {repeats:,} records that repeated a post's id and text." * bool(repeats),
        f"Of {counts['records']:,} records, {rejected:,} could not be read." * bool(rejected),
    ]


def _matching(record: Mapping[str, Any]) -> list[str]:
    lexicon, settings = record["lexicon"], record["settings"]
    by_model = any("model-labelled" in source["citation"] for source in lexicon["sources"])
    predicted = lexicon.get("predicted", 0)
    limits = [f"±{value:.3g} for {name}" for name, value in settings["threshold"].items()]
    return [
        f"Words were matched against the lexicon {lexicon['name']} ({lexicon['terms']:,} terms), "
        f"ignoring case, {'with' if settings['phrases'] else 'without'} its phrases and "
        f"{'with' if settings['lemmas'] else 'without'} a fallback to lemmas.",
        "It holds model-labelled ratings, made by a language model and not by people." * by_model,
        f"The values of {predicted:,} terms are predictions and not ratings." * bool(predicted),
        "A term counted as high in each of its categories, and as neutral in the others."
        if all(source["layout"] == DICTIONARY for source in lexicon["sources"])
        else f"On a scale from −1 to 1, terms counted as high or low from {_series(limits)}.",
        f"A match within {settings['negation']} words after a negator, in the same clause, had its "
        "sign flipped."
        if settings["negation"]
        else "Negation was not taken into account.",
        f"A list of {len(settings['stop_words']):,} stop words was not scored."
        * bool(settings["stop_words"]),
    ]


def _scores(record: Mapping[str, Any]) -> list[str]:
    settings = record["settings"]
    scope = (
        f"the {settings['window']} words on each side of its mentions"
        if settings["window"]
        else "those posts"
    )
    own = "counted" if settings["keep_targets"] else "left out of all counts"
    cell = f" with the same {_series(settings['by'])}" if settings["by"] else ""
    return [
        "A post belonged to every target that it mentioned, and "
        f"a target's score, pooled over {scope}, is {_FORMULAS[settings['denominator']]}.",
        f"The targets' own terms were {own}.",
        f"The baseline is the score of all posts{cell}, taken whole.",
    ]


def _other_measures(record: Mapping[str, Any]) -> list[str]:
    polar, columns = record["projection"], record["settings"]["mean"]
    sentences = []
    if polar:
        seeds = f"{'model-labelled ' * polar['model_labelled']}seeds {polar['seeds']}"
        sentences.append(
            "We also compared the mean place of each target's posts on axes in an embedding space, "
            f"after Fraser et al. (2021), from the embeddings {polar['embeddings']} and the "
            f"{seeds}, by the method {polar['method']}."
        )
        sentences.append("The projection took negation into account." * bool(polar["negation"]))
        sentences.append("It left out names and identity terms." * polar["ignores_identity"])
    if columns:
        sentences.append(f"We also compared the mean of {_series(columns)} over their posts.")
    return sentences


def _inference(
    record: Mapping[str, Any], authors: int | None, all_net: bool, polar_varied: bool
) -> list[str]:
    settings, copies = record["settings"], record["counts"]["among_posts"]["copies"]
    units = "authors (or posts with no known author)" if authors else "posts"
    return [
        f"Intervals (95%) and two-sided tests come from a delete-one jackknife over {BUCKETS:,} "
        f"buckets into which {units} were hashed, against a t distribution with Kish and "
        "Satterthwaite degrees of freedom.",
        f"Posts were also clustered by text (Cameron et al. 2011), since {copies:,} were retweets "
        "or other copies, not counting equal texts of a few words." * bool(copies),
        f"No authors were known, so {'other ' * bool(copies)}posts were taken to be independent."
        * (not authors),
        "Differences between cells are net of the baseline, and so is any trend, which is a "
        "least-squares slope with each period weighted by the score's denominator."
        * bool(settings["by"]),
        f"Where a target made up over {DOMINANT_SHARE:.0%} of its baseline, we compared its scores "
        "themselves." * (not all_net),
        "We adjusted p-values for the false discovery rate over all rows of each table "
        "(Benjamini and Hochberg 1995).",
        "We repeated the tests of lexicon scores with each other denominator, with thresholds "
        "halved and raised by half, and with lemmas, negation and stop words each switched."
        * settings["robustness"],
        "Those of the projection were repeated with lemmas and negation each switched."
        * polar_varied,
    ]
