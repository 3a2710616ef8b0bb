"""The filters that leave posts out. All are off unless asked for, and each is counted.

Most judge a post alone, and run on each shard before it is scored. Whether a post is a duplicate
depends on all the posts before it. So each shard gives the digests of its ids or texts, and the run
looks them up, in input order, in a `Seen`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.posts import CONTINUED, RETWEET, Posts
from scm_spacy.io.tally import Tally
from scm_spacy.lexicon.languages import language_code

_NO_DIGEST = bytes(16)
_PERIOD = re.compile(r"(\d{4}(-\d\d){0,2}([T ]\d\d(:\d\d){1,2})?)(Z|\+00:00)?")


@dataclass(frozen=True)
class Filters:
    language: tuple[str, ...] = ()
    #: The first and the last year, month, day or second to keep, as ISO 8601 in UTC.
    since: str | None = None
    until: str | None = None
    drop_retweets: bool = False
    drop_duplicate_ids: bool = False
    drop_duplicate_texts: bool = False

    def __post_init__(self) -> None:
        start, end = self._date_range()
        if start is not None and end is not None and start >= end:
            raise ScmError(f"--since {self.since} is after --until {self.until}. Swap them.")

    @property
    def required(self) -> dict[str, str]:
        """The fields that the filters need, each with its option."""
        needs = [
            ("language", "--language", self.language),
            ("date", "--since", self.since),
            ("date", "--until", self.until),
            ("id", "--drop-duplicate-ids", self.drop_duplicate_ids),
        ]
        return {field: option for field, option, asked in needs if asked}

    @property
    def is_by_years(self) -> bool:
        """Whether there is a filter on dates, and it names only whole years."""
        periods = [period for period in (self.since, self.until) if period]
        return bool(periods) and all(map(str.isdigit, periods))

    def apply(self, posts: Posts, tally: Tally) -> Posts:
        """Apply the filters that judge a post alone. A post counts under the first it fails."""
        keep = np.ones(len(posts.texts), np.bool_)
        for reason, passes in self._tests(posts):
            failing = posts.flags[keep & ~passes]
            tally.skip(reason, int(np.count_nonzero(failing & CONTINUED == 0)))
            keep &= passes
        return posts if keep.all() else posts.select(keep)

    def _tests(self, posts: Posts) -> Iterator[tuple[str, Array]]:
        """Each reason to leave a post out, and which posts pass its test."""
        if self.language:
            tags = posts.fields["language"].to_pylist()
            wanted = {tag for tag in set(tags) if tag and _is_among(tag, self.language)}
            yield "other_language", np.array([tag in wanted for tag in tags], np.bool_)
        start, end = self._date_range()
        if posts.dates is not None and (self.since or self.until):
            yield "no_date", ~np.isnat(posts.dates)
            if start is not None:
                yield "outside_dates", posts.dates >= start
            if end is not None:
                yield "outside_dates", posts.dates < end
        if self.drop_retweets:
            yield "retweet", posts.flags & RETWEET == 0

    def _date_range(self) -> tuple[np.datetime64 | None, np.datetime64 | None]:
        """The first moment to keep, and the first one after those."""
        start = _parse_period(self.since, "--since") if self.since else None
        end = _next_period(_parse_period(self.until, "--until")) if self.until else None
        return start, end


def _is_among(tag: str, languages: Iterable[str]) -> bool:
    """Whether a language tag is one of `languages`, where `en` takes in `English` and `en-GB`."""
    parts = _subtags(tag)
    return any(parts[: len(start)] == start for start in map(_subtags, languages))


def _subtags(tag: str) -> list[str]:
    first, *rest = re.split("[-_]", tag.strip().lower())
    return [first if " " in first else language_code(first), *rest]


def _parse_period(text: str, option: str) -> np.datetime64:
    found = _PERIOD.fullmatch(text)
    if found:
        with suppress(ValueError):
            return np.datetime64(found[1])
    raise ScmError(f"{option} is {text!r}. Write 2024, 2024-01, 2024-01-31 or 2024-01-31T08:00.")


def _next_period(period: np.datetime64) -> np.datetime64:
    """The month after a month, the day after a day, and so on."""
    unit: Any = np.datetime_data(period.dtype)[0]
    return period + np.timedelta64(1, unit)


def digests(cells: Sequence[str | None]) -> pa.Array:
    """128-bit hashes: among a billion values, the odds that two collide are under 1 in 10**20."""
    hashes = [xxhash.xxh3_128_digest(cell.encode()) if cell else _NO_DIGEST for cell in cells]
    return pa.Array.from_buffers(pa.binary(16), len(cells), [None, pa.py_buffer(b"".join(hashes))])


class Seen:
    """A set of digests, in 16 bytes each, which is a fraction of what a Python set takes.

    They are held in sorted runs, each at least twice the size of the next, so few are searched.
    """

    def __init__(self) -> None:
        self._runs: list[Array] = []

    def first_sightings(self, column: pa.Array) -> Array:
        """Add digests, and say which are new. An empty id or text is never a duplicate."""
        keys = np.frombuffer(column.buffers()[1] or b"", "S16", len(column), 16 * column.offset)
        fresh, first = np.unique(keys, return_index=True)
        for run in self._runs:
            unseen = run[np.searchsorted(run, fresh) % len(run)] != fresh
            fresh, first = fresh[unseen], first[unseen]
        while self._runs and len(self._runs[-1]) < 2 * len(fresh):
            fresh = np.concatenate([self._runs.pop(), fresh])
            fresh.sort(kind="stable")
        if len(fresh):
            self._runs.append(fresh)
        new: Array = keys == b""
        new[first] = True
        return new
