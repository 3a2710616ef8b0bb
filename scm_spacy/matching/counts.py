"""From integer counts to scores."""

from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError

DENOMINATORS = ("matched", "words", "polar", "posts")


@dataclass(frozen=True)
class Counts:
    """Counts that add up over posts. Each column is a post, or a sum of posts.

    `posts` and `words` have shape (columns,), and the others (dimensions, columns).
    """

    posts: Array
    words: Array
    matched: Array
    high: Array
    low: Array
    #: Posts with a high match, less posts with a low match.
    net_posts: Array

    def dimension(self, d: int) -> "Counts":
        """The counts of one dimension, each of shape (columns,)."""
        rated = (self.matched, self.high, self.low, self.net_posts)
        return Counts(self.posts, self.words, *(counts[d] for counts in rated))

    def fraction(self, denominator: str) -> tuple[Array, Array]:
        """The numerator and the denominator of the score, each shaped like `high`."""
        if denominator == "posts":
            return self.net_posts, np.broadcast_to(self.posts, self.high.shape)
        if denominator == "words":
            return self.high - self.low, np.broadcast_to(self.words, self.high.shape)
        return (
            self.high - self.low,
            self.high + self.low if denominator == "polar" else self.matched,
        )

    def scores(self, denominator: str) -> Array:
        """NaN where there are no words, or the denominator is 0."""
        above, below = self.fraction(denominator)
        return ratio(above, below * (self.words > 0))

    @classmethod
    def of_posts(cls, words: Array, matched: Array, high: Array, low: Array) -> "Counts":
        return cls(np.ones_like(words), words, matched, high, low, np.sign(high) - np.sign(low))


def check_denominator(denominator: str) -> None:
    if denominator not in DENOMINATORS:
        raise ScmError(
            f"--denominator is {denominator!r}. Choose one of: {', '.join(DENOMINATORS)}."
        )


def ratio(above: Array, below: Array) -> Array:
    """Divide a sum by a count. Where the count is 0 so is the sum, and the result is NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return above / below
