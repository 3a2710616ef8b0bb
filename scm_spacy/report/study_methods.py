"""The methods paragraph of a study's report, and its references. Each measure describes itself."""

import copy
from collections.abc import Iterator

import pandas as pd

from scm_spacy.errors import counted, in_words, listing
from scm_spacy.io.layout import JOINED
from scm_spacy.report.correction.text import REFERENCES, correction_methods
from scm_spacy.report.selection import (
    incomplete_comparisons,
)
from scm_spacy.stats.jackknife import BUCKETS
from scm_spacy.studies.comparisons import DOMINANT_SHARE
from scm_spacy.studies.study import Study, variant_names

_MOST_PHRASES = 30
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


def methods(study: Study) -> str:
    """The methods paragraph, for a paper."""
    measures = []
    for measure in map(copy.copy, study.measures):
        vars(measure)["has_targets"] = bool(study.record["settings"]["targets"])
        vars(measure)["unit"] = study.record["passages"]["unit"]
        measures.append(measure.methods())
    inference = [*_inference_methods(study), *correction_methods(study)]
    return " ".join([*_corpus_methods(study), *measures, *inference])


def _corpus_methods(study: Study) -> Iterator[str]:
    record, authors = study.record, author_count(study)
    counts, settings = record["counts"], record["settings"]
    unit = record["passages"]["unit"]
    text = "post" if unit == "post" else "document"
    writers = f" by {counted(authors, 'known author')}" if authors else ""
    yield (
        f"We measured word use in {corpus_size(study)}{writers} under the Stereotype Content "
        "Model (Fiske et al. 2002), by the co-term method of Mohammad (2025) as implemented in "
        f"scm_spacy {record['versions']['scm_spacy']}."
    )
    if unit != "post":
        splitter = record["passages"]["splitter"].get("sentencex")
        how = f", as found by sentencex {splitter}" if unit == "sentence" else ""
        yield f"The unit of analysis was the {unit}{how}, so longer documents weighed more."
    else:
        yield "The unit of analysis was the whole post."
    filters = settings["filters"]
    limits = {
        "language": f"tagged with the language {' or '.join(filters['language'])}",
        "since": f"from {filters['since']}",
        "until": f"up to the end of {filters['until']}",
    }
    dropped = {
        "drop_retweets": "retweets",
        "drop_duplicate_ids": "repeated ids",
        "drop_duplicate_texts": "repeated texts",
    }
    kept, removed = ([text for key, text in x.items() if filters[key]] for x in (limits, dropped))
    rejected, repeats = sum(counts["rejected"].values()), counts["skipped"].get("repeat", 0)
    if kept:
        yield f"We kept {text}s {', '.join(kept)}."
    if removed:
        yield f"We removed {in_words(removed)}."
    if repeats:
        yield f"We left out {repeats:,} records that repeated a {text}'s id and text."
    if rejected:
        yield f"Of {counts['records']:,} records, {rejected:,} could not be read."
    if settings["exclude"]:
        phrases = [f"“{phrase}”" for phrase in settings["exclude"]]
        listed = in_words(phrases) if len(phrases) <= _MOST_PHRASES else f"{len(phrases):,} phrases"
        mentions = "as mentions and " if settings["targets"] else ""
        yield f"We excluded {listed}, {mentions}from the lexicon's counts."
    if not settings["targets"]:
        yield f"We compared the cells of {unit}s with the same {in_words(settings['by'])}."
        yield names_note(study)
        return
    own_terms = "counted" if settings["keep_targets"] else "left out of the lexicon's counts"
    cell = f" with the same {in_words(settings['by'])}" if settings["by"] else ""
    yield f"A {unit} belonged to every target that it mentioned, whose own terms were {own_terms}."
    whole = ", taken whole" if unit == "post" or settings["window"] else ""
    yield f"The baseline is the score of all {unit}s{cell}{whole}."


def _inference_methods(study: Study) -> Iterator[str]:
    authors, copies = author_count(study), study.record["counts"]["among_posts"]["copies"]
    unit, clustered_by = (study.record["passages"][key] for key in ("unit", "clustered_by"))
    texts = "posts" if unit == "post" else "documents"
    units = f"authors (or {texts} with no known author)" if authors else texts
    if unit != "post":
        source = str(clustered_by).replace("author or", "author, or where none was known, by")
        yield f"{unit.capitalize()}s were clustered by {source}.{_author_column(study)}"
        units = cluster_kind(study)
    yield (
        f"Intervals (95%) and two-sided tests come from a delete-one jackknife over {BUCKETS:,} "
        f"buckets into which {units} were hashed, against a t distribution with Kish and "
        "Satterthwaite degrees of freedom."
    )
    if copies:
        kinds = "retweets or other copies" if unit == "post" else "copies"
        yield (
            f"{unit.capitalize()}s were also clustered by text (Cameron et al. 2011), since "
            f"{copies:,} were {kinds}, not counting equal texts of a few words."
        )
    if not authors:
        others = "other posts" if copies and unit == "post" else texts
        yield f"No authors were known, so {others} were taken to be independent."
    unread = [measure for measure in study.measures if not measure.reads_posts]
    if study.differences is not None:
        yield "We tested the differences between the cells' scores themselves."
        if study.record["settings"]["targets"]:
            start = "Where a measure has a baseline, we" if unread else "We"
            yield f"{start} also tested each target's changes between cells, net of the baseline."
        if (study.differences["comparison"] == "trend").any():
            yield (
                "A trend is a least-squares slope with each period weighted by the score's "
                "denominator."
            )
        yield from _adjustment_methods(study, study.differences)
    for measure in unread:
        yield (
            f"For {measure.name} only the {unit}s that mention a target were read, so there is "
            "no baseline, and we compared the scores themselves."
        )
    no_baseline = [name for measure in unread for name in measure.dimensions]
    tables = (table for table in (study.changes, study.mean_changes) if table is not None)
    if not all((x["net_of_baseline"] | x["dimension"].isin(no_baseline)).all() for x in tables):
        yield (
            f"Where a target made up over {DOMINANT_SHARE:.0%} of its baseline, or had none, we "
            "compared its scores themselves."
        )
    yield (
        "We adjusted p-values for the false discovery rate over all rows of each table "
        "(Benjamini and Hochberg 1995)."
    )
    settings = study.record["settings"]
    pooled = in_words([name for name in settings["by"] if name in settings["adjust"]])
    if pooled:
        yield (
            f"The comparisons over all values of {pooled} were one family for this, and those of "
            "single cells were another."
        )
    for measure, variants in variant_names(study):
        if variants:
            yield (
                f"We repeated the tests of {measure.name} with one setting changed at a time: "
                f"{in_words(variants)}."
            )


def _author_column(study: Study) -> str:
    """A sentence that says what stood for the author, which may be a president or a template."""
    read = (name for one in study.record["inputs"] for name in one["columns"].get("author", ()))
    columns = list(dict.fromkeys(name.removeprefix(JOINED) for name in read))
    return f" The authors were those of the column {in_words(columns)}." if columns else ""


def _adjustment_methods(study: Study, differences: pd.DataFrame) -> Iterator[str]:
    adjust = in_words(study.record["settings"]["adjust"])
    if not adjust:
        yield "Comparisons between cells were not adjusted for any covariate."
        return
    yield (
        f"Comparisons between cells were adjusted for {adjust} by direct standardisation: we took "
        "the difference within each of its values, and averaged these with weights in proportion "
        "to the two cells' pooled denominators. The jackknife recomputed the weights too."
    )
    adjusted = differences[differences["adjusted_for"].notna()]
    if (adjusted["comparison"] == "trend").any():
        yield "An adjusted trend is the common slope within those values."
    if set(study.record["settings"]["adjust"]) & set(study.record["settings"]["by"]):
        yield "Comparisons between two values of a column were not adjusted for that column."
    shares = incomplete_comparisons(differences)["share_left_out"]
    if len(shares):
        yield (
            "Values that were missing, or had no score on one side, were left out of "
            f"{counted(len(shares), 'comparison')}, with up to {shares.max():.1%} "
            f"of a comparison's {study.record['passages']['unit']}s."
        )
    yield f"The scores themselves, and any contrasts within a cell, were not adjusted for {adjust}."


def references(study: Study) -> list[str]:
    copies = study.record["counts"]["among_posts"]["copies"]
    own = [reference for measure in study.measures for reference in measure.references]
    own += REFERENCES if study.record["ratings"] else []
    return sorted({*_REFERENCES, *own, *([_COPIES] if copies else [])})


def author_count(study: Study) -> int:
    """The number of distinct authors, or 0 if none is known."""
    return int(study.overall_scores["authors"].head(1).sum())


def corpus_size(study: Study) -> str:
    """`57 posts`, or `119 sentences of 12 documents`."""
    about = study.record["passages"]
    if about["unit"] == "post":
        return f"{study.record['counts']['posts']:,} posts"
    counts = {about["unit"]: about["total"], "document": about["documents"]}
    return " of ".join(counted(n, name) for name, n in counts.items())


def cluster_kind(study: Study) -> str:
    """What the effective clusters are clusters of."""
    about = study.record["passages"]
    if about["unit"] == "post":
        return "authors or texts" if author_count(study) else "texts"
    return f"{about['clustered_by'] or 'document'}s".replace(" or ", "s or ")


def names_note(study: Study) -> str:
    """What a study with no targets did with the words that name its groups."""
    settings = study.record["settings"]
    terms = settings["group_names"]
    names = [term for term in terms if not (term.endswith("s") and term[:-1] in terms)]
    if not names:
        return "No word was left out as the name of a group."
    return (
        f"The groups' own names ({listing(names)}) and their regular plurals were left out of the "
        "lexicon's counts in every cell."
    )
