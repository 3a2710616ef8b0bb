"""The passages that score highest and lowest, and those furthest from the lexicon's score.

Of a measure that is a share, only the flagged passages with the highest probability are kept.

Each list holds only its best few so far, so memory stays flat. Of passages that tie, it keeps the
first in the input, so no list depends on how the run was split.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array, Span
from scm_spacy.io.arrow import string_array
from scm_spacy.matching.spans import word_offsets
from scm_spacy.studies.disagreements import Paired, counterparts, paired_scores
from scm_spacy.studies.evidence.examples import quote_around
from scm_spacy.studies.scorer import Batch, StudyScorer

KINDS = HIGHEST, LOWEST, ABOVE, BELOW = "highest", "lowest", "above_lexicon", "below_lexicon"
_COLUMNS = ["target", "dimension", "kind", "score", "lexicon_score", "mentions", "text"]
_NOT_WORDING = re.compile(r"^\W*rt\b|@user|\[link\]|\W")
#: A retweet that was cut short still has this many of its original's letters.
_OPENING = 80


class _Quote(NamedTuple):
    #: What its list is sorted by, largest first.
    merit: float
    score: float
    lexicon_score: float
    mentions: int
    text: str

    @property
    def wording(self) -> str:
        """The same for copies, whatever their handles, links, capitals and punctuation."""
        return _NOT_WORDING.sub("", self.text.casefold())[:_OPENING]


class Extremes:
    """Keeps the lists for each target, on each dimension of the measures that have a heading."""

    def __init__(self, scorer: StudyScorer) -> None:
        self._scorer, self._count = scorer, scorer.design.examples
        self._dimensions = (
            list(counterparts(scorer)) if self._count and scorer.design.targets else []
        )
        self._lists: dict[tuple[int, str, str], list[_Quote]] = {}

    def add(self, batch: Batch) -> None:
        if not self._dimensions:
            return

        @cache
        def quote(post: int, target: int, flagged: Span | None) -> tuple[int, str] | None:
            return self._quote(batch.scored.scores["text"][post].as_py(), target, flagged)

        for paired in paired_scores(self._scorer, batch):
            if paired.flagged is not None:
                self._offer(paired, HIGHEST, paired.scores, quote)
                continue
            gaps = paired.scores - paired.lexicon_scores
            above, below = (np.where(x > 0, x, np.nan) for x in (gaps, -gaps))
            merits = paired.scores, -paired.scores, above, below
            for kind, merit in zip(KINDS, merits, strict=True):
                self._offer(paired, kind, merit, quote)

    def _offer(
        self,
        paired: Paired,
        kind: str,
        merits: Array,
        quote: Callable[[int, int, Span | None], tuple[int, str] | None],
    ) -> None:
        known = np.flatnonzero(~np.isnan(merits))
        for row in known[np.argsort(-merits[known], kind="stable")].tolist():
            post, target = int(paired.posts[row]), int(paired.targets[row])
            kept = self._lists.setdefault((target, paired.dimension, kind), [])
            if len(kept) == self._count and merits[row] <= kept[-1].merit:
                continue
            flagged = None if paired.flagged is None else tuple(paired.flagged[row].tolist())
            quoted = quote(post, target, flagged)
            if quoted:
                new = _Quote(merits[row], paired.scores[row], paired.lexicon_scores[row], *quoted)
                self._keep(kept, [new])

    def merge(self, later: "Extremes", _: Array) -> None:
        for key, quotes in later._lists.items():
            self._keep(self._lists.setdefault(key, []), quotes)

    def _keep(self, kept: list[_Quote], later: list[_Quote]) -> None:
        kept[:] = _distinct(sorted(kept + later, key=lambda x: -x.merit))[: self._count]

    def _quote(self, text: str, target: int, flagged: Span | None) -> tuple[int, str] | None:
        """The number of a target's mentions, and the text around the first that can be shown.

        With a `flagged` sentence, it is the mention nearest to that, and the sentence too.
        """
        texts = string_array([text])
        words, mentions, _ = self._scorer.scan(texts)
        offsets = word_offsets(texts, words)
        places = mentions.places[mentions.targets[mentions.places[:, 0]] == target]
        spans = {int(offsets[a, 0]): int(offsets[b - 1, 1]) for _, a, b in places.tolist()}
        start = flagged[0] if flagged else 0
        nearest = sorted(spans.items(), key=lambda span: abs(span[0] - start))
        quotes = (quote_around(text, span, flagged or span) for span in nearest)
        return next(((len(spans), quote) for quote in quotes if quote), None)

    def table(self) -> pd.DataFrame | None:
        if not self._dimensions:
            return None
        targets, rows = list(self._scorer.design.targets), []
        for number, target in enumerate(targets):
            for dimension in self._dimensions:
                lists = {kind: self._lists.get((number, dimension, kind), []) for kind in KINDS}
                lists[HIGHEST], lists[LOWEST] = _apart(lists[HIGHEST], lists[LOWEST])
                rows += [(target, dimension, kind, *x[1:]) for kind in KINDS for x in lists[kind]]
        labels = {"target": targets, "dimension": self._dimensions, "kind": list(KINDS)}
        kinds = {name: pd.CategoricalDtype(values) for name, values in labels.items()}
        return pd.DataFrame(rows, columns=_COLUMNS).astype(kinds)


def _distinct(quotes: Iterable[_Quote]) -> list[_Quote]:
    first: dict[str, _Quote] = {}
    for quote in quotes:
        first.setdefault(quote.wording, quote)
    return list(first.values())


def _apart(highest: list[_Quote], lowest: list[_Quote]) -> tuple[list[_Quote], list[_Quote]]:
    """A target with few passages has some in both lists. Each stays at the end nearer to it."""
    high, low = ({x.wording: rank for rank, x in enumerate(one)} for one in (highest, lowest))
    return (
        [x for rank, x in enumerate(highest) if rank <= low.get(x.wording, rank)],
        [x for rank, x in enumerate(lowest) if rank < high.get(x.wording, rank + 1)],
    )
