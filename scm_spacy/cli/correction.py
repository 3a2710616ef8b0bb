"""`scm sample`, and what `scm coterms` takes and prints for people's ratings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import scm_spacy
from scm_spacy.cli.options import (
    Exclude,
    Posts,
    Target,
    TargetFiles,
    document_options,
    given_targets,
    option,
    post_options,
)
from scm_spacy.cli.printing import say, say_counts, show, show_table
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    from scm_spacy.studies.study import Study

_SHOWN_ROWS = 60
_SHOWN_REASONS = 5


@takes(post_options, document_options)
def sample(
    posts: Posts,
    output: Annotated[Path, Option("--output", "-o", help="The sheet: an .xlsx or .csv file.")],
    target: Target = None,
    targets: TargetFiles = None,
    *,
    size: Annotated[
        int, Option(metavar="N", help="Passages to draw for each target, in each cell.")
    ] = 100,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same sample.")] = 0,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Draw as many in each cell of this column. Repeatable."),
    ] = None,
    rate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A column to rate, such as stereotype. Repeatable. By default, the four scales.",
        ),
    ] = None,
    baseline: Annotated[
        bool, Option("--baseline", help="Also draw from all passages, as the target (all).")
    ] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Show raters this column. Repeatable.")
    ] = None,
    exclude: Exclude = None,
    window: Annotated[
        int | None, Option(metavar="N", help="The study's --window, which keeps long texts whole.")
    ] = None,
    lexicon: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The study's --lexicon, if it is not English."),
    ] = None,
    lemmas: Annotated[bool, Option(help="As in the study, if it is not English.")] = True,
    **options: Any,
) -> None:
    """Draw a random sample for people to rate. Give the study's inputs, targets and filters."""
    options |= {"size": size, "seed": seed, "by": by, "rate": rate, "baseline": baseline}
    options |= {"keep": keep, "exclude": exclude, "window": window}
    options |= {"lexicon": lexicon, "lemmas": lemmas}
    sheet = scm_spacy.sample_posts(posts, given_targets(target, targets), output=output, **options)
    record = sheet.attrs["record"]
    say_counts(record)
    unit = record["passages"]["unit"]
    for name, about in list(record["sample"].items())[:_SHOWN_ROWS]:
        say(f"{name}: drew {about['drawn']:,} of {about['passages']:,} {unit}s.")
    say(f"Wrote {output} with {len(sheet):,} rows, and {output}.rubric.html. Give raters both.")


def rating_options(
    *,
    ratings: Annotated[
        list[Path] | None,
        option(
            "Ratings",
            "A filled sheet from scm sample, to check and correct the scores. Repeatable.",
            metavar="FILE",
        ),
    ] = None,
    rating_scale: Annotated[
        list[str] | None,
        option(
            "Ratings",
            "The raters' scale if it is another, as in warmth=1:7. Repeatable.",
            metavar="NAME=LOW:HIGH",
        ),
    ] = None,
) -> None:
    """The options that give a study people's ratings."""


def show_correction(study: "Study", *, cut: bool) -> None:
    """With ratings, the corrected scores come before all others."""
    from scm_spacy.report.correction.text import halving_note, ratings_note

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
    for row in explained.head(_SHOWN_REASONS).to_dict("records"):
        say(f"{', '.join(row[name] for name in keys)}: {row['reason']}")
    if len(explained) > _SHOWN_REASONS:
        say(f"In all, {len(explained):,} rows have such a reason, in corrected.csv.")
    if halving_note(scores):
        say(halving_note(scores))
    together = ", all targets together" * (agreement["target"].nunique() > 1)
    show(f"\nAgreement with the raters{together}:")
    columns = ["measure", "scored", "correlation", "ci_low", "ci_high", "raters", "alpha"]
    show_table(agreement.drop_duplicates("dimension")[columns])
    show("\nUncorrected:")
