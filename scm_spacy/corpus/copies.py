"""Find the repeats and the copies among all the posts of a study, in flat memory.

A *repeat* is a second record of one post: it has the same id and text. It is left out. A *copy* is
another post with the same text, such as a retweet. It counts, and is clustered with its original.
A passage is a repeat only if its whole document is. With no author, it is clustered by that
document, and the passages of a document that is a copy are all clustered with the original's.

Workers hash each post's author, id and text. Tasks then sort the hashes into parts, and others
compare one part each. A hash also decides its cluster's bucket in the jackknife, so changing
one moves intervals.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.corpus.accounting import FlagCounts, count_flags
from scm_spacy.corpus.backends import Backend
from scm_spacy.corpus.runs import Run, Saved, Scored
from scm_spacy.corpus.scratch import Delivery, Exchange, joined, records_at, records_of
from scm_spacy.errors import warn
from scm_spacy.io.arrow import (
    Strings,
    bytes_of,
    contains_any,
    number_array,
    numbers_of,
    string_array,
)
from scm_spacy.io.cells import MISSING_NAME, is_rounded_id
from scm_spacy.io.posts import PART, RETWEET, Posts
from scm_spacy.matching.terms import read_terms
from scm_spacy.matching.words import SEED, Words, chain_keys

#: Equal texts are copies if they have this many different words, or the second number in all.
#: Shorter ones, such as survey answers, are equal by chance.
COPY_WORDS, _COPY_WORDS_IN_ALL = 6, 10
#: A retweet that was cut to 140 characters still has this many of its original's.
_OPENING_CHARACTERS = 90
_NOBODY = (*MISSING_NAME, "[deleted]")
_HASHES = ("opening", "words", "post", "origin", "source")
_POST = np.dtype([("position", "i8"), *((name, "u8") for name in _HASHES), ("flags", "u1")])
_FINDING = np.dtype([("position", "i8"), ("text", "u8"), ("rank", "u4"), ("repeat", "?")])
_LONG, _AUTHORED = np.uint8(128), np.uint8(64)  # Beside the bits of `Posts.flags`.
_ONE = np.uint64(1)
# Sums are taken by stretch, so a change in these moves the last digits of a mean. Longer stretches
# take more memory, and more of them take more files.
_STRETCH_ROWS, _MOST_STRETCHES = 1 << 19, 512
# So many short repeats may be respondents' answers in a survey of several waves.
_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE = 20, 0.2


def identity_columns(
    posts: Posts, words: Words, by: tuple[str, ...], *, own_ids: bool, within_cells: bool = False
) -> dict[str, pa.Array]:
    """What a worker notes of each post, so that its repeats and copies can be found.

    `own_ids` is false if the column of ids names people, and so tells nothing of repeats. With
    `within_cells`, a record is never a repeat of one that has other values of `by`.
    """
    nobody = pa.nulls(len(posts.texts), pa.string())
    authors, ids = (name_hashes(posts.fields.get(name, nobody)) for name in ("author", "id"))
    texts = text_hashes(words)
    content, source = texts.whole, np.where(authors, authors, ids)
    if posts.documents is not None and posts.places is not None:
        content = joint_hashes(posts.documents[:, 0], posts.places)
        source = np.where(source, source, posts.documents[:, 0])
    post = joint_hashes(joint_hashes(ids, content), posts.flags & RETWEET)
    for name in by if within_cells else ():
        post = joint_hashes(post, name_hashes(posts.carried[name]))
    # Without an id that is its own, a record is no repeat of any other.
    post[(ids == 0) | _rounded(posts.fields.get("id", nobody)) | (not own_ids)] = 0
    # Ids may start again in each file or group, where two people may give one short answer.
    cell = np.zeros(len(ids), np.uint64)
    for name in by if not authors.all() else ():
        cell = joint_hashes(cell, name_hashes(posts.carried[name]))
    origin = np.where(texts.long, authors != 0, np.where(authors, authors, cell))
    if posts.documents is not None:
        # The lowest bit is as for a long text, and the others show copies of the whole document.
        of_document = posts.documents[:, 0] & ~_ONE | (authors != 0)
        origin = np.where(posts.flags & PART, of_document, origin)
    columns = {
        "author": authors,
        "source": source,
        "post": post,
        "origin": origin,
        "words": texts.whole,
        "opening": texts.opening,
        "long": texts.long.view(np.uint8),
    }
    return {name: number_array(values) for name, values in columns.items()}


def _rounded(ids: Strings) -> Array | bool:
    """Different posts may share an id that a spreadsheet rounded."""
    if not contains_any(ids, b"+"):
        return False
    return np.array([is_rounded_id(id_ or "") for id_ in ids.to_pylist()])


@dataclass(frozen=True)
class Clusters:
    """The hashes by which some posts are clustered."""

    repeat: Array
    #: The post's author, or else its id, or else a hash of its document or one that is its own.
    source: Array
    #: Its text, or 0 unless that is shared with a post from another source.
    text: Array
    #: The two together, where there is a `text`.
    both: Array


@dataclass(frozen=True)
class Stretch:
    """Some shards in a row, and what was found of their repeats and copies."""

    shards: list[Saved]
    findings: Delivery
    #: How many rows come before its first.
    start: int

    @property
    def number(self) -> int:
        return self.findings.part

    def __iter__(self) -> Iterator[tuple[Scored, Clusters]]:
        """Its posts with their clusters, which mark the repeats that are to be left out."""
        found, size = self.findings.read()[0], sum(shard.size for shard in self.shards)
        columns = [np.zeros(size, _FINDING[name]) for name in ("text", "rank", "repeat")]
        for name, column in zip(("text", "rank", "repeat"), columns, strict=True):
            column[found["position"] - self.start] = found[name]
        for shard in self.shards:
            scored = shard.load()
            clusters = _clusters(scored.scores, *(column[: shard.size] for column in columns))
            columns = [column[shard.size :] for column in columns]
            if not clusters.repeat.all():
                yield scored, clusters


def clustered(run: Run) -> Iterator[tuple[Scored, Clusters]]:
    """All of a run's posts with their clusters, in input order."""
    with run.open() as backend:
        for stretch in find_copies(run, backend):
            yield from stretch


def find_copies(run: Run, backend: Backend) -> list[Stretch]:
    """Carry out the run. A copy may come anywhere, so the rows wait until all have been seen."""
    stretches = _in_stretches(run.save(backend))
    starts = np.cumsum([0, *(sum(shard.size for shard in x) for x in stretches)]).tolist()
    posts = Exchange(backend.scratch, "posts", _POST, len(stretches))
    findings = Exchange(backend.scratch, "findings", _FINDING, len(stretches))
    items = zip(range(len(stretches)), starts, stretches, strict=False)
    noted = list(backend.map(partial(_send_hashes, posts), items))
    parts = posts.deliveries([sent for sent, _ in noted])
    compared = list(backend.map(partial(_compare, findings, np.array(starts[1:])), parts))

    ledger, doubtful = run.ledger, 0
    ledger.clustered_by = " or ".join(sorted({x for _, kinds in noted for x in kinds})) or None
    for _, copies, repeats in compared:
        ledger.add_note("copies", copies)
        ledger.take_back("repeat", repeats)
        doubtful += sum(n for bits, n in repeats.items() if not bits & (_LONG | _AUTHORED | PART))
    if doubtful >= max(_FEWEST_DOUBTFUL, _DOUBTFUL_SHARE * ledger.posts):
        warn(
            f"{doubtful:,} records with the id and the few words of another were left out as "
            "repeats. If the ids are of people and not of posts, name that column with "
            "--author-column, and every answer will count."
        )
    found = findings.deliveries([sent for sent, _, _ in compared])
    return [Stretch(*fields) for fields in zip(stretches, found, starts, strict=False)]


def _in_stretches(shards: list[Saved]) -> list[list[Saved]]:
    """At least one stretch. They depend on the shards alone, and not on the workers."""
    total, done = sum(shard.size for shard in shards), 0
    count = min(-(-total // _STRETCH_ROWS), _MOST_STRETCHES)
    stretches: dict[int, list[Saved]] = {0: []}
    for shard in shards:
        stretches.setdefault(done * count // total, []).append(shard)
        done += shard.size
    return list(stretches.values())


def _send_hashes(posts: Exchange, stretch: tuple[int, int, list[Saved]]) -> tuple[Array, set[str]]:
    """Equal texts go to one part. Also say what the stretch's posts are clustered by."""
    (number, start, shards), batches, kinds = stretch, [], set()
    for shard in shards:
        scored = shard.load()
        hashes = {name: numbers_of(scored.scores[name], np.uint64) for name in _HASHES}
        authored = numbers_of(scored.scores["author"], np.uint64) != 0
        flags = scored.flags | numbers_of(scored.scores["long"], np.uint8) * _LONG
        flags |= authored * _AUTHORED
        positions, start = np.arange(start, start + shard.size), start + shard.size
        batches.append(records_of(_POST, position=positions, flags=flags, **hashes))
        kinds.update(["author"] if authored.any() else [])
        if not authored.all():
            kinds.add("post" if scored.places is None else "document")
    records = joined(batches, _POST)
    batches.clear()
    return posts.send(number, records, records["opening"] % posts.parts), kinds


def _compare(findings: Exchange, ends: Array, part: Delivery) -> tuple[Array, int, FlagCounts]:
    """Send each stretch its findings. Also count the copies, less their originals, and repeats."""
    posts = part.read()[0]
    openings = _numbered(posts["opening"])
    posts = records_at(posts, np.flatnonzero(np.bincount(openings)[openings] > 1))
    repeat = _repeats(posts)
    text, rank = np.zeros(len(posts), np.uint64), np.zeros(len(posts), np.uint32)
    text[~repeat], copies = _shared_texts(records_at(posts, np.flatnonzero(~repeat)))
    passages = np.flatnonzero(~repeat & (posts["flags"] & PART != 0))
    if len(passages):
        shared = _shared_documents(records_at(posts, passages))
        text[passages] = np.where(shared, shared, text[passages])
    unsourced = np.flatnonzero(posts["source"] == 0)
    rank[unsourced] = _ranks(_numbered(posts["words"][unsourced]))
    found = records_of(_FINDING, position=posts["position"], text=text, rank=rank, repeat=repeat)
    found = records_at(found, np.flatnonzero(repeat | (text != 0) | (rank != 0)))
    sent = findings.send(part.part, found, np.searchsorted(ends, found["position"], side="right"))
    return sent, copies, count_flags(posts["flags"][repeat])


def _clusters(batch: pa.RecordBatch, text: Array, rank: Array, repeat: Array) -> Clusters:
    source = numbers_of(batch["source"], np.uint64)
    both = joint_hashes(source, text)
    if not source.all():
        # By text and not by row, so that the order of the posts does not matter.
        words = numbers_of(batch["words"], np.uint64)
        own = np.where(rank, joint_hashes(words, rank), words)
        source, both = np.where(source, source, own), np.where(source, both, own)
    return Clusters(repeat, source, text, both)


def _repeats(posts: Array) -> Array:
    """Records of different origins are different posts, but one record may lack its author."""
    same, authored = _numbered(posts["post"]), posts["flags"] & _AUTHORED != 0
    rows = np.flatnonzero((np.bincount(same)[same] > 1) & (posts["post"] != 0))
    again = _ranks(_numbered(joint_hashes(posts["post"][rows], posts["origin"][rows]))) > 0
    repeat = np.zeros(len(posts), np.bool_)
    repeat[rows] = again | (~authored[rows] & _any_in(same, authored)[rows])
    return repeat


def _shared_texts(posts: Array) -> tuple[Array, int]:
    """Each post's hash for `Clusters.text`, and the number of copies."""
    flags, texts = posts["flags"], posts["words"]
    marked = flags & RETWEET != 0
    if marked.any():  # A retweet may be cut short.
        texts = np.where(_any_in(_numbered(posts["opening"]), marked), posts["opening"], texts)
    same, member = _numbered(texts), marked | (flags & _LONG != 0)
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


def _shared_documents(passages: Array) -> Array:
    """The hash of each passage's document if another source has that document too, or else 0."""
    documents, sources = passages["origin"] | _ONE, passages["source"]
    same, one = _numbered(documents), np.zeros(len(passages), np.uint64)
    one[same] = sources
    return np.asarray(documents * _any_in(same, sources != one[same]))


def _numbered(hashes: Array) -> Array:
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


class TextHashes(NamedTuple):
    """Of a text's words alone: not its case, punctuation, links, handles or a leading RT."""

    whole: Array
    opening: Array
    #: Whether the text is too long to equal another by chance.
    long: Array


def name_hashes(names: Strings) -> Array:
    """A 64-bit hash of each name, or 0 where there is none.

    Outer spaces are ignored, and `101.0`, as pandas writes a column with gaps, is `101`.
    """
    hashes, nobody = np.empty(len(names), np.uint64), np.empty(len(_NOBODY), np.uint64)
    _hash_names(*bytes_of(names), hashes)
    _hash_names(*bytes_of(string_array(_NOBODY)), nobody)
    _clear(hashes, nobody)
    return hashes


def text_hashes(words: Words) -> TextHashes:
    size = len(words.first) - 1
    hashes = TextHashes(np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, "?"))
    _hash_texts(words.first, words.keys, words.starts, words.ends, read_terms(["rt"]).keys, *hashes)
    return hashes


def joint_hashes(first: Array, second: Array) -> Array:
    hashes = np.empty(len(first), np.uint64)
    _hash_pairs(np.array(first, np.uint64), np.array(second, np.uint64), hashes)
    return hashes


@inline
def _finalise(value: Any) -> Any:
    """The finaliser of SplitMix64, after which every bit is usable."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@kernel
def _hash_names(offsets: Array, data: Array, hashes: Array) -> None:
    """By FNV-1a."""
    for row in range(len(hashes)):
        start, end = wide(offsets[row]), wide(offsets[row + 1])
        while start < end and data[start] == 32:
            start += 1
        while start < end and data[end - 1] == 32:
            end -= 1
        point = end - 1
        while point > max(start, end - 3) and data[point] == 48:  # 0
            point -= 1
        if start < point < end - 1 and data[point] in (44, 46):  # A comma or a point
            digit = start + (data[start] == 45)  # A minus
            while digit < point and 48 <= data[digit] <= 57:
                digit += 1
            end = point if digit == point else end
        value = np.uint64(0xCBF29CE484222325)
        for i in range(start, end):
            value = (value ^ np.uint64(data[at(i)])) * np.uint64(0x100000001B3)
        hashes[row] = _finalise(value)


@kernel
def _clear(hashes: Array, unwanted: Array) -> None:
    for value in unwanted:
        for row in range(len(hashes)):
            hashes[row] = np.uint64(0) if hashes[row] == value else hashes[row]


@kernel
def _hash_texts(
    first: Array,
    keys: Array,
    starts: Array,
    ends: Array,
    prefix: Array,
    whole: Array,
    opening: Array,
    long: Array,
) -> None:
    for text in range(len(whole)):
        start, end = wide(first[text]), wide(first[text + 1])
        while start < end and keys[at(start)] == prefix[0]:
            start += 1
        key = early = SEED
        for word in range(start, end):
            key = chain_keys(key, keys[at(word)])
            near = ends[at(word)] - starts[at(start)] <= _OPENING_CHARACTERS
            early = key if near | (word - start < COPY_WORDS) else early
        whole[text], opening[text] = _finalise(key), _finalise(early)
        different = end - start
        for word in range(start + 1, end if different < _COPY_WORDS_IN_ALL else start):
            again = False
            for earlier in range(start, word):
                again |= keys[at(earlier)] == keys[at(word)]
            different -= again
        long[text] = different >= COPY_WORDS


@kernel
def _hash_pairs(first: Array, second: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        hashes[row] = _finalise(chain_keys(first[row], second[row]))
