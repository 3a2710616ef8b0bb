import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def simulate():
    """Invented ratings in long form: each item's level, plus each rater's noise."""

    def simulate(items=40, raters=6, *, noise=1.0, missing=0.0, seed=0, whole=True):
        rng = np.random.default_rng(seed)
        values = rng.normal(0, 1.4, (items, 1)) + rng.normal(0, noise, (items, raters))
        values = values.round().clip(-3, 3) if whole else values
        rows = [(f"w{i:04}", f"r{r}", value) for (i, r), value in np.ndenumerate(values)]
        table = pd.DataFrame(rows, columns=["item", "rater", "rating"])
        return table[rng.random(len(table)) >= missing].reset_index(drop=True)

    return simulate
