"""What the report and the command say of a correction by ratings."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from scm_spacy.errors import in_words
from scm_spacy.studies.correction.agreement import POOLED
from scm_spacy.studies.correction.sampling import FEWEST_RATINGS
from scm_spacy.studies.study import Study

REFERENCES = [
    "Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). PPI++: Efficient Prediction-Powered "
    "Inference. arXiv:2311.01453."
]


def ratings_note(study: Study) -> str:
    """How many ratings were read, and how they are taken to have been drawn."""
    about, unit = study.record["ratings"], study.record["passages"]["unit"]
    rated, raters = sum(about["passages"].values()), about["raters"]
    empty = sum(file["empty"] for file in about["files"])
    left = f" {empty:,} row{' was' if empty == 1 else 's were'} left empty." if empty else ""
    how = "They are"
    if not about["design_known"]:
        how = "A table does not say how it was drawn, so they are taken to be"
    return (
        f"{rated:,} {unit}{' was' if rated == 1 else 's were'} rated, by {raters:,} "
        f"rater{'s' * (raters != 1)} or sheet{'s' * (raters != 1)}.{left} {how} {_design(study)}."
    )


def _design(study: Study) -> str:
    about, settings = study.record["ratings"], study.record["settings"]
    by = about["sampled_by"] + ([] if about["design_known"] else settings["by"])
    within = ["target"] * bool(settings["targets"]) + list(dict.fromkeys(by))
    return f"a simple random sample{f' within each {in_words(within)}' if within else ''}"


def halving_note(table: pd.DataFrame) -> str:
    """How many more ratings would halve the intervals of some corrected scores."""
    more = table.loc[table["ci_low"].notna(), "more_to_halve"]
    if more.empty:
        return ""
    never = "since the number of authors or texts limits it too"
    if not more.count():
        return f"No number of further ratings would halve an interval, {never}."
    span = " to ".join(dict.fromkeys(f"{x:,}" for x in (more.min(), more.max())))
    note = f"About {span} more ratings of a row's own passages would halve its interval."
    count = more.isna().sum()
    return note + f" For {count:,} of the {len(more):,} rows no number would, {never}." * bool(
        count
    )


def correction_methods(study: Study) -> Iterator[str]:
    about, unit = study.record["ratings"], study.record["passages"]["unit"]
    if study.rating_agreement is None or study.corrected is None:
        return
    rated = sum(about["passages"].values())
    once = ", counted once for each target" if len(about["passages"]) > 1 else ""
    how = "drawn as" if about["design_known"] else "which we took to be"
    yield (
        f"To check and correct the measures, we used ratings of {rated:,} "
        f"{unit}s{once}, {how} {_design(study)}."
    )
    firsts = study.rating_agreement.drop_duplicates("dimension").to_dict("records")
    for scales, row in zip(about["dimensions"], firsts, strict=True):
        yield from _agreement_methods(study, scales, row)
    yield (
        f"Corrected scores estimate the mean that these raters would give over all of a "
        f"{'target' if study.record['settings']['targets'] else 'cell'}'s {unit}s, by "
        "prediction-powered inference (Angelopoulos et al. 2023): the mean rating in the sample, "
        "plus the least-squares slope of the ratings on the measure, if positive, times the "
        f"measure's mean over all {unit}s less that over the sample."
    )
    yield (
        f"Each {unit} weighed the same, those with no score included, and rated ones were weighted "
        "by the inverse of their chance of being rated."
    )
    yield (
        "The corrected intervals and tests use a linearised variance, clustered as above, which "
        f"covers the sampling of the {unit}s and of those to rate, but not the choice of raters."
    )
    if study.record["settings"]["adjust"]:
        yield f"Corrected differences were standardised to the pooled mix of {unit}s, held fixed."
    if study.corrected["score"].hasnans:
        yield f"No corrected score was given on fewer than {FEWEST_RATINGS} rated {unit}s."


def _agreement_methods(study: Study, scales: dict[str, Any], row: dict[Any, Any]) -> Iterator[str]:
    name, written, held = scales["dimension"], scales["scale"], scales["held_on"]
    scale = f" from {_span(written)}" if written else " as numbers"
    mapped = f", mapped onto {_span(held)}" if written != held else ""
    averaged = f", and a {study.record['passages']['unit']}'s ratings were averaged"
    averaged *= bool(row["rated_twice"])
    yield f"Ratings of {name} were given{scale}{mapped}{averaged}."
    if not pd.isna(row["correlation"]):
        measure = (
            "The lexicon's" if row["measure"] in study.measures[0].dimensions else "The measure"
        )
        together = ", all targets together" * (row["target"] == POOLED)
        yield (
            f"{measure} {row['measure']} correlated with them at r = "
            f"{_estimate(row['correlation'], row['ci_low'], row['ci_high'])}, over the "
            f"{row['scored']:,} that it scored{together}."
        )
    if not pd.isna(row["alpha"]):
        yield (
            f"On {row['rated_twice']:,} with two ratings or more, Krippendorff's alpha was "
            f"{_estimate(row['alpha'], row['alpha_low'], row['alpha_high'])}."
        )


def _span(scale: dict[str, float]) -> str:
    return f"{scale['low']:g} to {scale['high']:g}".replace("-", "−")


def _estimate(value: float, low: float, high: float) -> str:
    interval = "" if pd.isna(low) else f" (95% interval {low:z.2f} to {high:z.2f})"
    return f"{value:z.2f}{interval}".replace("-", "−")
