"""The interface between what is measured and how it is tested.

A measure turns passages into a numerator and a denominator on each of its dimensions. The score
of any group of passages is then a ratio of sums,

    score = Σ numerators / Σ denominators

Sums add up across threads and machines, and the jackknife needs nothing else. So a measure gets
its intervals, contrasts, trends and figure from code that does not know what it measures.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, TypeVar

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, in_words, warn
from scm_spacy.io.arrow import Strings
from scm_spacy.io.posts import Posts
from scm_spacy.matching.counts import ratio
from scm_spacy.matching.mentions import Mentions
from scm_spacy.matching.spans import word_offsets
from scm_spacy.matching.words import Words

T = TypeVar("T")

#: A numerator's square must be a number too.
LARGEST_VALUE = 1e100
_ROUNDING = 1e-6


@dataclass(frozen=True)
class ScannedPosts:
    """A batch of posts whose words and mentions have been found. All measures share it."""

    posts: Posts
    words: Words
    mentions: Mentions
    #: The name of each target, by its number in `mentions`.
    targets: Sequence[str]
    #: For each word, whether it is a target's own term and so not to be scored. None keeps all.
    left_out: Array | None
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    def shared(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do some work once for this batch, however many measures ask for it."""
        if key not in self._shared:
            self._shared[key] = work()
        result: T = self._shared[key]
        return result


class Passages:
    """A batch of passages, as a `Measure` receives it. `len` gives their number.

    A passage is a post. For a measure that `reads_targets`, it is a post together with one of the
    targets that it mentions, so a post on two targets is two passages. Where a measure reads both
    kinds, those with no target come first.
    """

    def __init__(self, scanned: ScannedPosts, *, posts: bool, targets: bool) -> None:
        self.scanned, self._has_targets = scanned, targets
        mentions = scanned.mentions
        #: How many of the passages have no target, and how many have one.
        self.untargeted = len(mentions.first) - 1 if posts else 0
        self.targeted = len(mentions.targets) if targets else 0

    def __len__(self) -> int:
        return self.untargeted + self.targeted

    @cached_property
    def texts(self) -> list[str]:
        """The text of each passage, with the targets' own terms in it."""
        return [text or "" for text in self._of_passages(self.scanned.posts.texts)]

    @cached_property
    def targets(self) -> list[str | None]:
        """The name of each passage's target, or None if it has none."""
        numbers = self._mentions.targets.tolist()
        return [*[None] * self.untargeted, *(self.scanned.targets[n] for n in numbers)]

    @cached_property
    def mentions(self) -> list[list[tuple[int, int]]]:
        """For each passage, the start and the end in its text of each mention of its target.

        A mention includes any `'s`. A passage with no target has no mentions.
        """
        found: list[list[tuple[int, int]]] = [[] for _ in range(len(self))]
        offsets = word_offsets(self.scanned.posts.texts, self.scanned.words)
        for passage, start, end in self._mentions.places.tolist():
            span = int(offsets[start, 0]), int(offsets[end - 1, 1])
            found[self.untargeted + passage].append(span)
        return found

    def column(self, name: str) -> list[str | None]:
        """Read another column of the input.

        Args:
            name: One of the measure's `columns`.

        Returns:
            The cell of each passage's post, as text.
        """
        if name not in self.scanned.posts.carried:
            raise ScmError(f"A measure reads the column {name!r}. List it in its `columns`.")
        return self._of_passages(self.scanned.posts.carried[name])

    @property
    def _mentions(self) -> Mentions:
        if not self._has_targets:
            raise ScmError("A measure asks for targets or mentions. Set its reads_targets to True.")
        return self.scanned.mentions

    def _of_passages(self, cells: Strings) -> list[str | None]:
        mentioned = np.diff(self.scanned.mentions.first)
        mentioning = np.repeat(np.arange(len(mentioned)), mentioned)[: self.targeted]
        return list(cells.take(np.append(np.arange(self.untargeted), mentioning)).to_pylist())


class Ratios(NamedTuple):
    """What a measure found in a batch. Each array has a row for each passage."""

    #: Both have a column for each dimension.
    numerators: Array
    denominators: Array
    #: Whole numbers to add up for `Measure.summarise`, in place of those of `value_counts`.
    counts: Array | None = None
    #: A list of whole numbers for each passage, as `first` and `values`: passage `p` has
    #: `values[first[p]:first[p + 1]]`. They are not added up, but handed to `Measure.observe`.
    details: tuple[Array, Array] | None = None


class Summary(NamedTuple):
    """What lies behind the scores of some groups on one dimension. Arrays have a row a group."""

    #: The columns that go before `score` in the table.
    columns: dict[str, Array]
    #: A score is thin if this count is below the measure's `enough_evidence`.
    evidence: Array
    #: A group has no score where this is false, whatever its denominator.
    has_score: Array | bool = True
    #: Σ numerator² / denominator over the `evidence` passages. It sets a floor to the variance.
    squares: Array | None = None


class Measure(ABC):
    """Something that can be measured in a passage. Subclass it, and give it to `study`.

    A subclass sets `dimensions` and defines `measure`. The score of a target is::

        score = Σ numerators / Σ denominators

    over the passages that mention it. A measure is pickled for Dask and called from several
    threads, so `measure` must not change it.

    Attributes:
        dimensions: The name of each thing that it scores.
        reads_targets: Whether it reads a post once for each target that the post mentions, and
            reads no other posts. If not, it reads every post once, and the result counts toward
            the baseline and toward each target that the post mentions.
        reads_posts: Set it beside `reads_targets` to read every post with no target as well. That
            gives a baseline and the contrasts with `(rest)`.
        slow: Whether a shard would take it minutes. Shards are then cut small, so that progress
            is shown and saved often.
        columns: The columns of the input that it reads, beside the text.
        limits: The least and the greatest score on any dimension. Intervals are cut there, and a
            passage beyond them stops the study.
        references: The works that `methods` cites, each as a string for the report's list.
    """

    dimensions: Sequence[str] = ()
    reads_targets = False
    slow = False
    columns: Sequence[str] = ()
    limits: tuple[float, float] = (-inf, inf)
    references: Sequence[str] = ()

    # These, and the methods from `summarise` on, serve the package's own measures.
    #: The option that a message names if one of the `columns` is missing.
    option = "a measure"
    #: The width of its `Ratios.counts`, if it gives any. Its numerators are then whole numbers.
    own_counts = 0
    #: See `Summary.evidence`.
    enough_evidence = 0
    #: If it is `slow`, how much text makes a shard.
    shard_bytes = inf
    #: Whether to refuse `--language` for another, and to warn of posts that seem to be in one.
    english_only = False
    #: A measure of targets with a heading leads the report, under its introduction. Its extreme
    #: passages are quoted, and a dimension `x_warmth` is set against the lexicon's `warmth`.
    heading = ""
    #: Whether a passage scores 1 if it is flagged, and else 0. Only flagged ones are then quoted.
    is_share = False
    #: False on the copy that describes itself for a study with no targets.
    has_targets = True
    #: On that copy, what a passage is: a post, a paragraph or a sentence.
    unit = "post"

    @cached_property
    def reads_posts(self) -> bool:
        return not self.reads_targets

    @abstractmethod
    def measure(self, passages: Passages) -> tuple[Any, Any] | Ratios:
        """Measure a batch of passages, of which there is at least one.

        Args:
            passages: The batch.

        Returns:
            The numerators and the denominators. Each is a list or an array with a row for each
            passage, and a column for each dimension if there are several. A denominator is a
            count, such as the number of words. Give the number 1 for a plain mean. A passage is
            left out where its numerator is NaN or its denominator is 0.
        """

    def settings(self) -> dict[str, Any] | None:
        """Say what the results depend on, so that a broken run can resume.

        Returns:
            Plain data that changes whenever a result might, such as a model's hash. It goes into
            `run.json`. With None, the default, nothing of an earlier run is reused.
        """
        return None

    def methods(self) -> str:
        """Describe the measure for the report.

        Returns:
            Sentences for the methods paragraph.
        """
        if not self.has_targets:
            return f"We also compared the cells on {in_words(self.dimensions)}."
        return (
            f"We also compared the targets on {in_words(self.dimensions)}, for which each "
            f"{self.unit} was read whole, with the targets' own terms."
        )

    def variants(self) -> Mapping[str, "Measure"]:
        """Offer other settings for `robustness=True`.

        Returns:
            The same measure under other settings, by name. By default there are none, and the
            check passes over this measure.
        """
        return {}

    @cached_property
    def name(self) -> str:
        """What messages and the report call it."""
        return in_words(self.dimensions)

    @cached_property
    def introduction(self) -> str:
        """What the report says under the `heading`."""
        return ""

    def caution(self) -> str:
        """Say what a reader of the report should know before relying on the scores."""
        return ""

    def summarise(self, counts: Array, dimension: int) -> Summary:
        """Interpret the sums of `Ratios.counts`, which have a row for each group."""
        scored, squares = (part[:, dimension] for part in np.hsplit(counts, 2))
        return Summary({"scored": scored.astype(np.int64)}, scored, squares=squares)

    def flagged(self, ratios: Ratios) -> tuple[Array, Array]:
        """For a share: each passage's probability, and the start and end of what was flagged."""
        raise NotImplementedError

    def observe(self, ratios: Ratios) -> dict[Hashable, Any]:
        """Note something of a batch's results. `check` gets the run's first value of each key."""
        return {}

    def check(self, posts: int, counts: Array, observed: Mapping[Hashable, Any]) -> None:
        """Warn or stop at the end, given the number of posts and the sums of their counts."""
        if posts and not (self.own_counts or counts.any()):
            warn(f"No post has a value for {self.name}.")


def measured(measure: Measure, scanned: ScannedPosts) -> Ratios:
    """Run a measure on the passages that it reads, and check what it returns."""
    passages = Passages(scanned, posts=measure.reads_posts, targets=measure.reads_targets)
    shape = len(passages), len(measure.dimensions)
    result = measure.measure(passages) if len(passages) else (np.empty(shape), 1)
    if isinstance(result, Ratios):
        return result
    kind = type(measure).__name__
    if not isinstance(result, tuple) or len(result) != 2:
        raise ScmError(f"{kind}.measure must return (numerators, denominators).")
    try:
        numerators, denominators = (np.asarray(part, np.float64) for part in result)
    except (TypeError, ValueError) as error:
        raise ScmError(f"{kind}.measure must return lists of numbers ({error}).") from None
    if denominators.shape in ((), shape[:1]):
        denominators = np.broadcast_to(denominators.reshape(-1, 1), shape)
    if numerators.ndim == 1:
        numerators = numerators[:, None]
    if numerators.shape != shape or denominators.shape != shape:
        raise ScmError(
            f"{kind}.measure was given {shape[0]:,} passages, so its numerators and "
            f"denominators must have the shape {shape}: a row for each passage, with a number for "
            f"each dimension. They have {numerators.shape} and {denominators.shape}."
        )
    if (np.abs(numerators) > LARGEST_VALUE).any():
        raise ScmError(f"{kind}.measure gave a numerator that is infinite or huge.")
    if not ((denominators >= 0) & (denominators < 2**31) & (denominators % 1 == 0)).all():
        raise ScmError(
            f"{kind}.measure gave a denominator that is not a count. Give whole "
            "numbers from 0, or 1 for a plain mean."
        )
    ratios = ratios_of(numerators, denominators.astype(np.uint32))
    scores = ratio(ratios.numerators, ratios.denominators)
    beyond = scores[
        (scores < measure.limits[0] - _ROUNDING) | (scores > measure.limits[1] + _ROUNDING)
    ]
    if len(beyond):
        raise ScmError(f"{kind}.measure gave {beyond[0]:g}, outside its limits {measure.limits}.")
    return ratios


def ratios_of(numerators: Array, denominators: Array | int = 1) -> Ratios:
    """Leave out the passages whose numerator is NaN or whose denominator is 0."""
    counted = np.where(np.isnan(numerators), 0, denominators)
    narrow = counted.astype(np.min_scalar_type(counted.max(initial=0)))
    return Ratios(np.where(counted, numerators, 0).astype(np.float64), narrow)


def value_counts(ratios: Ratios) -> Array:
    """The counts of a measure that has none of its own: passages with a value, and squares."""
    squares = ratios.numerators**2 / np.maximum(ratios.denominators, 1)
    return np.hstack([ratios.denominators > 0, squares])
