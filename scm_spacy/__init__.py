"""The Stereotype Content Model for text: how language casts people as warm or competent."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
_PUBLIC = {
    "Lexicon": "lexicon.model",
    "ScmError": "errors",
    "ScmWarning": "errors",
    "Study": "analysis.study",
    "acquisition": "analysis.acquisition",
    "compare_lexicons": "lexicon.describe",
    "coterms": "report.coterms",
    "highlight": "components.highlight",
    "install_lexicon": "lexicon.install",
    "lexicon_info": "lexicon.describe",
    "load_acquisition_ages": "lexicon.kuperman",
    "load_embeddings": "embeddings.loading",
    "load_lexicon": "lexicon.loading",
    "load_projector": "polar.projector",
    "lookup": "analysis.lookup",
    "plot_acquisition": "report.acquisition",
    "plot_plane": "report.plane",
    "plot_time_series": "report.time_series",
    "plot_word_shifts": "report.word_shifts",
    "polar_words": "polar.words",
    "save_figure": "report.style",
    "score": "analysis.post_scores",
    "score_to_file": "analysis.post_scores",
    "study": "report.coterms",
    "validate_polar": "polar.validation",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
