"""`scm lookup` and `scm lexicon acquisition`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scm_spacy
from scm_spacy.cli.options import Json, Lexicons, Plane, Plot, Scale, Thresholds, parse_thresholds
from scm_spacy.cli.printing import save_plot, say_lexicon, show_json, show_table


def lookup(
    words: Annotated[list[str], Argument(metavar="WORD...", help="Words, or phrases in quotes.")],
    output: Plot = None,
    lexicon: Lexicons = None,
    scale: Scale = None,
    lemmas: Annotated[bool, Option(help="Look up an unlisted word by its lemma.")] = True,
    plane: Plane = None,
    as_json: Json = False,
) -> None:
    """Show the lexicon's own scores for some words, and plot them."""
    _spare_inputs(output, lexicon)
    table = scm_spacy.lookup(words, lexicon=lexicon, scale=scale, lemmas=lemmas)
    say_lexicon(table.attrs["record"]["lexicon"])
    (show_json if as_json else show_table)(table)
    if output:
        from scm_spacy.report.dimensions import plane_dimensions

        chosen = plane_dimensions(plane, table.attrs["record"]["lexicon"]["dimensions"])
        save_plot(scm_spacy.plot_plane(table, y=chosen[0], x=chosen[-1]), output)


def acquisition(
    ages: Annotated[Path, Argument(help="The file of Kuperman et al. (2012), as xlsx or CSV.")],
    output: Plot = None,
    lexicon: Lexicons = None,
    scale: Scale = None,
    threshold: Thresholds = None,
    as_json: Json = False,
) -> None:
    """Show the shares of high, neutral and low words by the age at which they are learned."""
    _spare_inputs(output, ages, lexicon)
    limits = parse_thresholds(threshold)
    table = scm_spacy.acquisition(ages, lexicon=lexicon, scale=scale, threshold=limits)
    say_lexicon(table.attrs["record"]["lexicon"])
    (show_json if as_json else show_table)(table)
    if output:
        save_plot(scm_spacy.plot_acquisition(table), output)


def _spare_inputs(plot: Path | None, *inputs: object) -> None:
    if plot:
        from scm_spacy.io.folders import refuse_to_replace
        from scm_spacy.report.style import FORMATS

        refuse_to_replace([plot] if plot.suffix else [f"{plot}.{end}" for end in FORMATS], *inputs)
