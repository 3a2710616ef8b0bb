"""Find the repeats and the copies among all the posts of a study, in flat memory.

A *repeat* is a second record of one post: it has the same id and text. It is left out. A *copy* is
another post with the same text, such as a retweet. It counts, and is clustered with its original.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.analysis.clusters import joint_hashes, name_hashes, text_hashes
from scm_spacy.analysis.spill import Spill, records_at
from scm_spacy.arrays import Array
from scm_spacy.compiled import at, kernel
from scm_spacy.corpus.run import Run, Scored
from scm_spacy.errors import warn
from scm_spacy.io.arrow import Strings, holds_any, number_array, numbers_of
from scm_spacy.io.ids import is_rounded_id
from scm_spacy.io.posts import RETWEET, Posts
from scm_spacy.matching.words import Words

_HASHES = ("opening", "words", "post", "origin", "source")
_POST = np.dtype([("position", "i8"), *((name, "u8") for name in _HASHES), ("flags", "u1")])
_FINDING = np.dtype([("position", "i8"), ("text", "u8"), ("rank", "u4"), ("repeat", "?")])
_SPENT = ["opening", "post", "origin"]
_LONG, _AUTHORED = np.uint8(128), np.uint8(64)  # Beside the bits of `Posts.flags`.
_POSITION_BITS = 18
# So many short repeats may be respondents' answers in a survey of several waves.
_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE = 20, 0.2


def identity_columns(
    posts: Posts, words: Words, by: tuple[str, ...], *, own_ids: bool
) -> dict[str, pa.Array]:
    """What a worker notes of each post, so that its repeats and copies can be found.

    `own_ids` is false if the column of ids names people, and so tells nothing of repeats.
    """
    nobody = pa.nulls(len(posts.texts), pa.string())
    authors, ids = (name_hashes(posts.fields.get(name, nobody)) for name in ("author", "id"))
    texts = text_hashes(words)
    post = joint_hashes(joint_hashes(ids, texts.whole), posts.flags & RETWEET)
    post[(ids == 0) | _rounded(posts.fields.get("id", nobody)) | (not own_ids)] = 0
    # Ids may start again in each file or group, where two people may give one short answer.
    cell = np.zeros(len(ids), np.uint64)
    for name in by if not authors.all() else ():
        cell = joint_hashes(cell, name_hashes(posts.carried[name]))
    origin = np.where(texts.long, authors != 0, np.where(authors, authors, cell))
    columns = {
        "author": authors,
        "source": np.where(authors, authors, ids),
        "post": post,
        "origin": origin,
        "words": texts.whole,
        "opening": texts.opening,
        "long": texts.long.view(np.uint8),
    }
    return {name: number_array(values) for name, values in columns.items()}


def _rounded(ids: Strings) -> Array | bool:
    """Different posts may share an id that a spreadsheet rounded."""
    if not holds_any(ids, b"+"):
        return False
    return np.array([is_rounded_id(id_ or "") for id_ in ids.to_pylist()])


@dataclass(frozen=True)
class Clusters:
    """The hashes by which some posts are clustered."""

    repeat: Array
    #: The post's author, or else its id, or else a hash that is its own.
    source: Array
    #: Its text, or 0 unless that is shared with a post from another source.
    text: Array
    #: The two together, where there is a `text`.
    both: Array


def clustered(run: Run, folder: Path) -> Iterator[tuple[Scored, Clusters]]:
    """The run's posts with their clusters, which mark the repeats that are to be left out.

    A copy may come anywhere, so the rows wait in `folder` until all have been seen.
    """
    log, batches, doubtful = _CopyLog(folder), 0, 0
    with (folder / "rows").open("w+b") as rows:
        for scored in run:
            log.note(scored.scores, scored.flags)
            pickle.dump(
                replace(scored, scores=scored.scores.drop_columns(_SPENT)), rows, protocol=5
            )
            batches += 1
        run.ledger.add_note("copies", log.compare())
        rows.seek(0)
        for _ in range(batches):
            scored = pickle.load(rows)
            clusters = log.clusters(scored.scores)
            if clusters.repeat.any():
                short = numbers_of(scored.scores["long"], np.uint8) == 0
                anonymous = numbers_of(scored.scores["author"], np.uint64) == 0
                doubtful += int(np.count_nonzero(clusters.repeat & short & anonymous))
                run.ledger.take_back("repeat", scored.flags[clusters.repeat])
            yield scored, clusters
    if doubtful >= max(_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE * run.ledger.posts):
        warn(
            f"{doubtful:,} records with the id and the few words of another were left out as "
            "repeats. If the ids are of people and not of posts, name that column with "
            "--author-column, and every answer will count."
        )


class _CopyLog:
    """Give it every batch to `note`, call `compare`, and ask for each one's `clusters` in turn."""

    def __init__(self, folder: Path) -> None:
        self._posts = Spill(folder / "posts", _POST, "opening")
        self._findings = Spill(folder / "findings", _FINDING, "position", _POSITION_BITS)
        self._noted = self._loaded = 0
        self._ahead = {name: np.empty(0, _FINDING[name]) for name in ("text", "rank", "repeat")}

    def note(self, batch: pa.RecordBatch, flags: Array) -> None:
        hashes = {name: numbers_of(batch[name], np.uint64) for name in _HASHES}
        positions = np.arange(self._noted, self._noted + len(batch))
        long = numbers_of(batch["long"], np.uint8) * _LONG
        authored = (numbers_of(batch["author"], np.uint64) != 0) * _AUTHORED
        self._posts.add(position=positions, flags=flags | long | authored, **hashes)
        self._noted += len(batch)

    def compare(self) -> int:
        """Return the number of copies, not counting their originals."""
        total = 0
        for posts in self._posts.parts():
            openings = _numbers(posts["opening"])
            posts = records_at(posts, np.flatnonzero(np.bincount(openings)[openings] > 1))
            repeat = _repeats(posts)
            text, rank = np.zeros(len(posts), np.uint64), np.zeros(len(posts), np.uint32)
            text[~repeat], copies = _shared_texts(records_at(posts, np.flatnonzero(~repeat)))
            total += copies
            unsourced = np.flatnonzero(posts["source"] == 0)
            rank[unsourced] = _ranks(_numbers(posts["words"][unsourced]))
            found = np.flatnonzero(repeat | (text != 0) | (rank != 0))
            self._findings.add(
                position=posts["position"][found],
                text=text[found],
                rank=rank[found],
                repeat=repeat[found],
            )
        return total

    def clusters(self, batch: pa.RecordBatch) -> Clusters:
        text, rank, repeat = self._next_findings(len(batch))
        source = numbers_of(batch["source"], np.uint64)
        both = joint_hashes(source, text)
        if not source.all():
            # By text and not by row, so that the order of the posts does not matter.
            words = numbers_of(batch["words"], np.uint64)
            own = np.where(rank, joint_hashes(words, rank), words)
            source, both = np.where(source, source, own), np.where(source, both, own)
        return Clusters(repeat, source, text, both)

    def _next_findings(self, count: int) -> list[Array]:
        while len(self._ahead["text"]) < count:
            part, start = self._findings.part(self._loaded), self._loaded << _POSITION_BITS
            rows, size = part["position"] - start, min(1 << _POSITION_BITS, self._noted - start)
            for name, ahead in self._ahead.items():
                dense = np.zeros(size, ahead.dtype)
                dense[rows] = part[name]
                self._ahead[name] = np.concatenate([ahead, dense])
            self._loaded += 1
        found = [ahead[:count] for ahead in self._ahead.values()]
        self._ahead = {name: ahead[count:] for name, ahead in self._ahead.items()}
        return found


def _repeats(posts: Array) -> Array:
    """Records of different origins are different posts, but one record may lack its author."""
    same, authored = _numbers(posts["post"]), posts["flags"] & _AUTHORED != 0
    rows = np.flatnonzero((np.bincount(same)[same] > 1) & (posts["post"] != 0))
    again = _ranks(_numbers(joint_hashes(posts["post"][rows], posts["origin"][rows]))) > 0
    repeat = np.zeros(len(posts), np.bool_)
    repeat[rows] = again | (~authored[rows] & _any_in(same, authored)[rows])
    return repeat


def _shared_texts(posts: Array) -> tuple[Array, int]:
    """Each post's hash for `Clusters.text`, and the number of copies."""
    flags, texts = posts["flags"], posts["words"]
    marked = flags & RETWEET != 0
    if marked.any():  # A retweet may be cut short.
        texts = np.where(_any_in(_numbers(posts["opening"]), marked), posts["opening"], texts)
    same, member = _numbers(texts), marked | (flags & _LONG != 0)
    # Of the equal short texts that are not marked, one is the original of those that are.
    rows = np.flatnonzero(~member & _any_in(same, marked))
    rows = rows[np.argsort(posts["source"][rows], kind="stable")]
    member[rows] = _ranks(same[rows]) == 0

    same, sources = same[member], posts["source"][member]
    sizes = np.bincount(same, minlength=len(posts))
    one = np.zeros(len(posts), np.uint64)
    one[same] = sources
    shared = np.zeros(len(posts), np.bool_)
    shared[member] = (sizes[same] > 1) & _any_in(same, (sources != one[same]) | (sources == 0))
    return texts * shared, len(same) - int(np.count_nonzero(sizes))


def _numbers(hashes: Array) -> Array:
    """Equal hashes get the same number, counted from 0."""
    return np.asarray(pd.factorize(np.ascontiguousarray(hashes))[0])


def _any_in(groups: Array, flags: Array) -> Array:
    """For each member, whether any member of its group is flagged."""
    flagged = np.zeros(groups.max(initial=0) + 1, np.bool_)
    flagged[groups[flags]] = True
    return np.asarray(flagged[groups])


def _ranks(groups: Array) -> Array:
    """For each member, how many of its group come before it."""
    ranks = np.empty(len(groups), np.uint32)
    _count_before(groups, np.zeros(groups.max(initial=0) + 1, np.uint32), ranks)
    return ranks


@kernel
def _count_before(groups: Array, seen: Array, ranks: Array) -> None:
    for row in range(len(groups)):
        ranks[row] = seen[at(groups[row])]
        seen[at(groups[row])] += 1
