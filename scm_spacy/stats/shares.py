"""The interval of a share, which stays honest when few passages or none are flagged.

It is Wilson's interval at the effective sample size (Kott and Carr 1997). With the share p and its
clustered standard error s, that size is p (1 − p) / s², and at most the number of passages. A share
of 0 or 1 has no spread to go by, so each effective cluster then counts as one passage.
"""

import numpy as np
import scipy

from scm_spacy.arrays import Array
from scm_spacy.stats.jackknife import ALPHA, Estimates


def share_interval(found: Estimates, passages: Array) -> tuple[Array, Array]:
    share, error = found.value, found.standard_error
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.where(error > 0, share * (1 - share) / error**2, found.clusters)
        pull = scipy.special.stdtrit(found.degrees_of_freedom, 1 - ALPHA / 2) ** 2
        pull /= np.minimum(size, passages)
        centre = share + pull / 2
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return np.clip(low, 0, share), np.clip(high, share, 1)
