"""Counts what was cut to fit the encoder."""

from collections import Counter
from collections.abc import Sequence

from scm_spacy.detector.pairs import Pieces
from scm_spacy.errors import warn


def count_cuts(texts: Sequence[Pieces]) -> Counter[str]:
    return Counter(
        read=len(texts),
        texts=sum(text.text_cut for text in texts),
        contexts=sum(text.context_cut for text in texts),
    )


def warn_of_cuts(cuts: Counter[str], what: str) -> None:
    if cuts["texts"] or cuts["contexts"]:
        warn(
            f"Of {cuts['read']:,} {what}, {cuts['contexts']:,} had their context cut and "
            f"{cuts['texts']:,} were cut themselves. Raise max_length to read more."
        )
