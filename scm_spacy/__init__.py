"""The Stereotype Content Model for text: how language casts people as warm or competent."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
_PUBLIC = {
    "AggregatedRatings": "ratings.aggregate",
    "Agreement": "ratings.agreement",
    "Experiment": "experiments.comparison",
    "Extension": "polar.extension",
    "Lexicon": "lexicon.model",
    "Projector": "polar.projector",
    "ScmError": "errors",
    "ScmWarning": "errors",
    "Study": "analysis.study",
    "acquisition": "analysis.acquisition",
    "aggregate_ratings": "ratings.aggregate",
    "annotator_agreement": "ratings.agreement",
    "audit_split": "datasets.audit",
    "augment_corpus": "datasets.augmentation",
    "compare_lexicons": "lexicon.describe",
    "convert_corpus": "datasets.convert",
    "coterms": "report.coterms",
    "detect": "detection.detect",
    "detect_to_file": "detection.detect",
    "expand_terms": "datasets.expansion",
    "experiment": "report.experiment",
    "extend_lexicon": "polar.extension",
    "highlight": "components.highlight",
    "install_lexicon": "lexicon.install",
    "lexicon_info": "lexicon.describe",
    "load_acquisition_ages": "lexicon.kuperman",
    "load_embeddings": "embeddings.loading",
    "load_lexicon": "lexicon.loading",
    "load_projector": "polar.projector",
    "lookup": "analysis.lookup",
    "plot_acquisition": "report.acquisition",
    "plot_cooccurrence": "report.cooccurrence",
    "plot_experiment": "report.variants",
    "plot_groups": "report.group_plane",
    "plot_plane": "report.plane",
    "plot_reliability": "report.reliability",
    "plot_time_series": "report.time_series",
    "plot_word_shifts": "report.word_shifts",
    "polar_counter": "report.groups",
    "polar_groups": "report.groups",
    "polar_words": "polar.words",
    "reliability_curve": "ratings.reliability",
    "save_figure": "report.style",
    "score": "analysis.post_scores",
    "score_to_file": "analysis.post_scores",
    "split_corpus": "datasets.splitting",
    "split_half_reliability": "ratings.reliability",
    "study": "report.coterms",
    "tag_corpus": "experiments.tagging",
    "translate_terms": "datasets.expansion",
    "validate_polar": "polar.validation",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
