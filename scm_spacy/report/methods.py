"""The methods paragraph, written from the record of a run."""

from collections.abc import Mapping
from typing import Any

from scm_spacy.analysis.changes import DOMINANT_SHARE
from scm_spacy.analysis.jackknife import BUCKETS
from scm_spacy.lexicon.model import DICTIONARY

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
        _means(record),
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


def _means(record: Mapping[str, Any]) -> list[str]:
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
