"""Differences within a cell: between two targets, and between a target and the other posts."""

import numpy as np
import pandas as pd

from scm_spacy.adjustment import with_adjusted_p
from scm_spacy.analysis.jackknife import Side, estimate
from scm_spacy.analysis.names import REST
from scm_spacy.analysis.tables import by_dimension, difference_columns, labels
from scm_spacy.analysis.totals import Totals


def contrast_table(totals: Totals, denominator: str) -> pd.DataFrame:
    """A row wherever both sides have posts. The difference is `target` less `versus`."""
    count = len(totals.targets)
    posts = totals.by_group.posts.reshape(-1, totals.slots)[:, :count].T
    # Target 0, all posts, stands for the rest once the target's own posts are taken out.
    pairs = np.array([(a, b % count) for a in range(1, count) for b in range(a + 1, count + 1)])
    own, other = posts[pairs[:, 0]], posts[pairs[:, 1]]
    pair, cell = np.nonzero((own > 0) & (other > own * (pairs[:, 1:] == 0)))
    target, versus = pairs[pair].T
    ours, theirs = cell * totals.slots + target, cell * totals.slots + versus
    sides = [Side(1, ours), Side(-1, theirs, np.where(versus, -1, totals.whole_posts(ours)))]
    found = (estimate(fractions, sides) for fractions in totals.fractions(denominator))
    parts = [difference_columns(one, totals.thin(one, d, sides)) for d, one in enumerate(found)]
    keys = {
        "target": labels(totals.targets, target),
        "versus": labels([REST, *totals.targets[1:]], versus),
        **totals.cell_labels(cell),
    }
    return with_adjusted_p(by_dimension(keys, totals.dimensions, parts))
