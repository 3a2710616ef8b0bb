"""People's ratings of portrayal as spaCy's Examples, and how well a model agrees with them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from spacy.language import Language
from spacy.training import Example

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.pretrained.portrayal import RATED, SCALES
from scm_spacy.pretrained.rated_texts import RatedText, read_rated_texts
from scm_spacy.stats.agreement import FEWEST_ITEMS, correlations

#: In the `user_data` of an Example's reference: the target, and its ratings from −1 to 1.
KEY = "scm_portrayal_ratings"


class RatingsCorpus:
    """The reader `scm_spacy.PortrayalRatings.v1`. It reads its table once."""

    def __init__(self, path: str | None) -> None:
        self._path = path

    @cached_property
    def _rated(self) -> list[RatedText]:
        if not self._path:
            raise ScmError("Name the tables of ratings, with --paths.train and --paths.dev.")
        return read_rated_texts(self._path)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        for text, target, ratings in self._rated:
            reference = nlp.make_doc(text)
            reference.user_data[KEY] = {"target": target, "ratings": ratings}
            yield Example(nlp.make_doc(text), reference)


def rated_in(examples: Iterable[Example]) -> list[RatedText]:
    """The ratings of those examples that have any."""
    golds = (example.reference for example in examples)
    return [RatedText(gold.text, **gold.user_data[KEY]) for gold in golds if KEY in gold.user_data]


def warn_of_unrated(rated: Sequence[RatedText]) -> None:
    """The scales share their weights, so training on one moves the others."""
    given = {scale for one in rated for scale in one.ratings}
    if unrated := [scale for scale in RATED if scale not in given]:
        warn(
            f"The training table has no ratings of {' or '.join(unrated)}. Training changes those "
            "scores too, and does not check them: take them from the model that you started with."
        )


def correlate(rated: Sequence[RatedText], scores: Array) -> dict[str, float | None]:
    """Spearman's ρ for each scale, or None if it is not rated, and their mean."""
    # The scale comes first in a key, since the table of `spacy train` cuts long headings short.
    found: dict[str, float | None] = {}
    ratings = np.array([one.row() for one in rated])
    for scale, gold, predicted in zip(SCALES, ratings.T, scores.T, strict=True):
        pairs = np.stack([gold, predicted])[:, ~np.isnan(gold)]
        if pairs.shape[1] < FEWEST_ITEMS or not np.ptp(pairs[0]):
            found[f"{scale}_rho"] = None
        else:
            # Scores that do not vary rank nothing.
            found[f"{scale}_rho"] = float(np.nan_to_num(correlations(pairs)[0]))
    defined = [rho for rho in found.values() if rho is not None]
    if not defined:
        raise ScmError(
            "These ratings cannot tell a better model from a worse one. Some scale needs at least "
            f"{FEWEST_ITEMS} rated texts, with ratings that differ. Give a larger --paths.dev."
        )
    return {**found, "portrayal_rho": sum(defined) / len(defined)}
