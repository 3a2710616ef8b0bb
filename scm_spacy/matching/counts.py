"""Counts of matches, and the scores that follow from them.

Words of Warmth (Mohammad 2025, section 6) scores a corpus by its percentage of high words less its
percentage of low words. It does not name the denominator, so there are four to choose from::

    matched   (high − low) / matches
    words     (high − low) / words
    polar     (high − low) / (high + low)
    posts     (posts with a high match − posts with a low match) / posts

Counts are summed over posts before they are divided, so no score depends on how a run was split.
"""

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

    @classmethod
    def of_posts(cls, words: Array, matched: Array, high: Array, low: Array) -> "Counts":
        """Counts in which each column is one post."""
        return cls(np.ones_like(words), words, matched, high, low, np.sign(high) - np.sign(low))

    def dimension(self, index: int) -> "Counts":
        """The counts of one dimension, each of shape (columns,)."""
        by_dimension = (self.matched, self.high, self.low, self.net_posts)
        return Counts(self.posts, self.words, *(counts[index] for counts in by_dimension))

    def fraction(self, denominator: str) -> tuple[Array, Array]:
        """The numerator and the denominator of the score, each shaped like `high`."""
        if denominator == "posts":
            return self.net_posts, np.broadcast_to(self.posts, self.high.shape)
        numerator = self.high - self.low
        if denominator == "words":
            return numerator, np.broadcast_to(self.words, self.high.shape)
        if denominator == "polar":
            return numerator, self.high + self.low
        return numerator, self.matched

    def scores(self, denominator: str) -> Array:
        """The scores, which are NaN where there are no words or the denominator is 0."""
        numerators, denominators = self.fraction(denominator)
        return ratio(numerators, denominators * (self.words > 0))


def check_denominator(denominator: str) -> None:
    if denominator not in DENOMINATORS:
        raise ScmError(
            f"--denominator is {denominator!r}. Choose one of: {', '.join(DENOMINATORS)}."
        )


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide a sum by a count. Where the count is 0 so is the sum, and the result is NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return numerator / denominator
