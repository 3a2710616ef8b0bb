"""The figures of the model card."""

import pandas as pd

from scm_spacy.pretrained.portrayal import RATED


def correlations(labels: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Spearman's correlation on trust, sociability and competence."""
    return " / ".join(f"{labels[s].corr(scores[s], 'spearman'):.2f}" for s in RATED)
