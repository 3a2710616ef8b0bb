"""The terms that move a target away from its baseline.

The stream charts of Words of Warmth, figure 2.
"""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from scm_spacy.errors import ScmError
from scm_spacy.report import style
from scm_spacy.report.selection import top_terms

_ROW_HEIGHT = 0.125


@style.styled()
def draw_word_shifts(
    words: pd.DataFrame,
    *,
    dimensions: Sequence[str] = ("warmth", "competence"),
    targets: Sequence[str] | None = None,
    top: int = 8,
) -> Figure:
    """A panel for each dimension, with the `top` terms of each target (by default the first four).

    A solid bar is a term that the target's posts use more than all posts do, and a hollow bar
    one that they use less.
    """
    style.require_unique(words, ["target", "dimension", "term", "negated"])
    names = list(dict.fromkeys(words["target"]))[:4] if targets is None else list(targets)
    if not names:
        raise ScmError("The table has no words to plot.")
    words = style.rows_for(style.rows_for(words, "target", names), "dimension", dimensions)
    terms, step = top_terms(words.reset_index(drop=True), top), top + 2
    width, height = (
        style.COLUMN * len(dimensions) / (2 if len(dimensions) > 2 else 1),
        len(names) * step * _ROW_HEIGHT + 0.8,
    )
    figure = Figure((width, height))
    edges = {
        "left": 0.02,
        "right": 0.98,
        "bottom": 0.4 / height,
        "top": 1 - 0.4 / height,
        "wspace": 0.08,
    }
    panels = figure.subplots(1, len(dimensions), squeeze=False, gridspec_kw=edges)[0]
    for axes, dimension in zip(panels, dimensions, strict=True):
        shown = terms[terms["dimension"] == dimension]
        for block, name in enumerate(names):
            rows = shown[shown["target"] == name]
            whole = words.loc[
                (words["target"] == name) & (words["dimension"] == dimension), "contribution"
            ]
            title = (
                f"{style.label(name)}: " + f"{whole.sum():+z.3f} in all".replace("-", "−")
                if len(whole)
                else f"{style.label(name)}: no score"
            )
            axes.text(
                0,
                block * step,
                title,
                transform=axes.get_yaxis_transform(),
                va="center",
                fontsize=8,
            )
            places = range(block * step + 1, block * step + 1 + len(rows))
            inks = [style.HIGH if pole == "high" else style.LOW for pole in rows["pole"]]
            faces = [
                edge if more else "white" for edge, more in zip(inks, rows["more"], strict=True)
            ]
            if len(rows):
                axes.barh(
                    places, rows["contribution"], 0.7, color=faces, edgecolor=inks, linewidth=0.6
                )
                axes.plot([0, 0], [places[0] - 0.6, places[-1] + 0.6], color="black", linewidth=0.5)
            for place, text, size in zip(places, rows["label"], rows["contribution"], strict=True):
                side = "right" if size > 0 else "left"
                beside = axes.transData + ScaledTranslation(
                    -0.03 if size > 0 else 0.03, 0, figure.dpi_scale_trans
                )
                axes.text(0, place, style.label(text, 22), transform=beside, ha=side, va="center")
        reach = 1.05 * (shown["contribution"].abs().max() if shown["contribution"].any() else 1)
        axes.set(xlim=(-reach, reach), ylim=(len(names) * step - 1, -0.7), yticks=[])
        axes.locator_params(axis="x", nbins=5)
        axes.set_xlabel(f"Contribution to {style.label(dimension)}, against the baseline")
        axes.spines["left"].set_visible(False)
    keys = {
        f"{pole} term, used {how}": Patch(
            edgecolor=colour, facecolor=colour if how == "more" else "white"
        )
        for pole, colour in (("high", style.HIGH), ("low", style.LOW))
        for how in ("more", "less")
    }
    figure.legend(keys.values(), keys, loc="upper center", ncols=2 if width < style.PAGE else 4)
    return figure


_BANDS = {"low": style.LOW, "neutral": "#DDDDDD", "high": style.HIGH}


@style.styled()
def draw_acquisition(shares: pd.DataFrame, *, ages: tuple[int, int] = (3, 17)) -> Figure:
    """A panel for each dimension of the result of `acquisition`, over the given `ages`."""
    panels = list(shares[shares["age"].between(*ages)].groupby("dimension", sort=False))
    if not panels:
        raise ScmError(f"No word is learned between the ages {ages[0]} and {ages[1]}.")
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = Figure((style.COLUMN * columns, 1.9 * rows + 0.3), layout="constrained")
    for number, (dimension, part) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        heights = [100 * part[band] for band in _BANDS]
        bands = axes.stackplot(
            part["age"], heights, colors=list(_BANDS.values()), edgecolor="white", linewidth=0.4
        )
        axes.set(
            title=style.label(dimension).capitalize(),
            xlabel="Age of acquisition",
            ylabel="% of words learned",
            ylim=(0, 100),
        )
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(bands, list(_BANDS), loc="outside upper center", ncols=len(_BANDS))
    return figure
