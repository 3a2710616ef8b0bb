"""Figures."""

from scm_spacy.report.figures.experiment import draw_experiment as plot_experiment
from scm_spacy.report.figures.plane import draw_groups as plot_groups
from scm_spacy.report.figures.plane import draw_plane as plot_plane
from scm_spacy.report.figures.ratings import draw_cooccurrence as plot_cooccurrence
from scm_spacy.report.figures.ratings import draw_reliability as plot_reliability
from scm_spacy.report.figures.scores import draw_intervals as plot_intervals
from scm_spacy.report.figures.scores import draw_time_series as plot_time_series
from scm_spacy.report.figures.words import draw_acquisition as plot_acquisition
from scm_spacy.report.figures.words import draw_word_shifts as plot_word_shifts

__all__ = [
    "plot_acquisition",
    "plot_cooccurrence",
    "plot_experiment",
    "plot_groups",
    "plot_intervals",
    "plot_plane",
    "plot_reliability",
    "plot_time_series",
    "plot_word_shifts",
]
