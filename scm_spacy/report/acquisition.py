"""The stream charts of Words of Warmth, figure 2."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scm_spacy.errors import ScmError
from scm_spacy.report import style

_BANDS = {"low": style.LOW, "neutral": "#DDDDDD", "high": style.HIGH}


@style.styled()
def plot_acquisition(shares: pd.DataFrame, *, ages: tuple[int, int] = (3, 17)) -> Figure:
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
