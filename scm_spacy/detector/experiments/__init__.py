"""Train many detectors: to compare variants over seeds, or to tag a corpus out of fold.

The results are defined here, where they can be imported without spaCy.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd

TABLES = ("summary", "mcnemar", "changes", "texts", "scores", "predictions")


@dataclass(frozen=True, eq=False)
class Experiment:
    """The result of `experiment`. Each table is also written as a CSV file of its name.

    Attributes:
        summary: For each `variant`, `label` and `metric`: its `median`, `q1`, `q3` and `mean` over
            the seeds, and its `difference` from the baseline, with Welch's interval and test.
        mcnemar: McNemar's exact test of each variant's majority votes against the baseline's.
        changes: How many texts consistently `changed` into each `category`: TP, TN, FP or FN.
            `baseline` is how many the baseline consistently had there.
        texts: Those texts.
        scores: The `precision`, `recall` and `f1` of each variant, `seed` and label.
        predictions: The `gold` and `predicted` class of each variant, seed and `doc`.
        record: What `run.json` holds: the plan, the versions, and each run's time and warnings.
    """

    summary: pd.DataFrame
    mcnemar: pd.DataFrame
    changes: pd.DataFrame
    texts: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    record: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Tagging:
    """The result of `tag_corpus`.

    Attributes:
        tags: A row for each `tag`, with its texts in each split.
        record: What `run.json` holds: the settings and the warnings.
    """

    tags: pd.DataFrame
    record: dict[str, Any]
