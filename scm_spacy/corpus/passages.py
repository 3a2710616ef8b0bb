"""Turn shards of documents into shards of passages.

A passage is a row of `Posts` that has the fields and the columns of its document, and its place in
it. All but the first passage of a document are flagged `CONTINUED`, so a run still counts, numbers
and filters documents, even where one spans many shards.

Texts are split by the thread that reads them. So the shards are of one size however long the
documents are, and no worker can split differently from another.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.io.arrow import number_array, string_array
from scm_spacy.io.documents import DocumentShard, repaired, text_digest
from scm_spacy.io.layout import Layout
from scm_spacy.io.posts import CONTINUED, PART, ColumnShard, Posts
from scm_spacy.io.streams import BLOCK_BYTES
from scm_spacy.io.tally import MAX_RECORD_BYTES, MAX_TEXT_BYTES, Tally
from scm_spacy.matching.sentences import Splitter

# About ten words, from which equal posts are copies too.
_LONG_BYTES = 50


@dataclass(frozen=True)
class ReadShard:
    """Posts or passages that are already read. They may come from several text files."""

    file: str
    posts: Posts
    tally: Tally

    def content(self) -> list[Any]:
        """Buffers whose hash identifies the shard, so that a resumed run can find its result."""
        posts = self.posts
        columns = [posts.texts, *posts.fields.values(), *posts.carried.values()]
        batch = pa.RecordBatch.from_arrays(columns, ["", *posts.fields, *posts.carried])
        about = [self.file, self.tally, batch.schema.names, posts.separator]
        arrays = (posts.rows, posts.flags, posts.dates, posts.places, posts.documents)
        numbers = [array.tobytes() for array in arrays if array is not None]
        return [msgspec.msgpack.encode(about), batch.serialize(), *numbers]

    def read(self) -> tuple[Posts, Tally]:
        return self.posts, self.tally.copy()


class Packer:
    """Fills shards with passages, or with whole documents if there is no `splitter`.

    A shard is full at `most_rows` rows, or at about `most_bytes` of text.
    """

    def __init__(self, splitter: Splitter | None, most_rows: int, most_bytes: float) -> None:
        self._splitter, self._most_rows, self._most_bytes = splitter, most_rows, most_bytes
        self._held: list[Posts] = []
        self._file, self._tally = "", Tally()
        self._rows = self._bytes = 0
        # The row numbers that the shards have taken: those that came in, and those that went out.
        self._numbered_in = self._numbered_out = 0

    def add(self, shard: ColumnShard) -> Iterator[ReadShard]:
        """Yield the shards that this one fills. Only text files share a shard with others."""
        posts, tally = shard.read_within(MAX_RECORD_BYTES if self._splitter else MAX_TEXT_BYTES)
        stands_alone = not isinstance(shard, DocumentShard) or tally != Tally()
        if stands_alone:
            yield from self.flush()
        posts = replace(posts, rows=posts.rows + self._numbered_in)
        self._numbered_in += len(posts.texts) + len(tally.rejects)
        self._file, self._tally = shard.file, tally
        for part in self._parts(shard, posts):
            self._held.append(part)
            if self._is_full():
                yield from self.flush()
        if stands_alone:
            if self._tally != Tally() and not self._held:
                self._held.append(posts)
            yield from self.flush()

    def flush(self) -> Iterator[ReadShard]:
        """Yield what is held, if anything is."""
        if self._held:
            posts, tally = Posts.joined(self._held), self._tally
            self._held, self._tally, self._rows, self._bytes = [], Tally(), 0, 0
            posts = replace(posts, rows=posts.rows - self._numbered_out)
            self._numbered_out += posts.records + len(tally.rejects)
            yield ReadShard(self._file, posts, tally)

    def _is_full(self) -> bool:
        return self._rows >= self._most_rows or self._bytes >= self._most_bytes

    def _parts(self, shard: ColumnShard, posts: Posts) -> Iterator[Posts]:
        """The passages of `posts`, in parts that each end where a shard is full."""
        if self._splitter is None:
            self._rows += len(posts.texts)
            self._bytes += posts.texts.nbytes
            yield posts
            return
        passages: list[_Passage] = []
        for row, text in enumerate(posts.texts):
            digest, chunks = _document(shard, text)
            found = self._splitter(chunks)
            # A document with no text keeps a row, as a post does.
            opening = list(islice(found, 2)) or [""]
            flags = PART if len(opening) > 1 and text.as_buffer().size >= _LONG_BYTES else 0
            for place, passage in enumerate(chain(opening, found), 1):
                passages.append((row, place, flags, digest, passage))
                flags |= CONTINUED
                self._rows += 1
                self._bytes += len(passage)
                if self._is_full():
                    yield _as_posts(passages, posts, shard.layout)
                    passages = []
        if passages:
            yield _as_posts(passages, posts, shard.layout)


#: The row of its document, its place there, its flags, the document's digest, and its text.
_Passage = tuple[int, int, int, bytes, str]


def _document(shard: ColumnShard, cell: pa.StringScalar) -> tuple[bytes, Iterable[str]]:
    """A document's digest, and its text in chunks."""
    if isinstance(shard, DocumentShard) and shard.spooled:
        return text_digest(shard.chunks()), repaired(shard.chunks())
    text = cell.as_py() or ""
    chunks = [text[start : start + BLOCK_BYTES] for start in range(0, len(text), BLOCK_BYTES)]
    is_repaired = not text or cell.as_buffer().size <= MAX_TEXT_BYTES
    return text_digest(chunks), chunks if is_repaired else repaired(chunks)


def _as_posts(passages: list[_Passage], documents: Posts, layout: Layout) -> Posts:
    rows, places, flags, digests, texts = zip(*passages, strict=True)
    chosen, own = np.array(rows), string_array(texts)
    taken = number_array(chosen)
    # To carry the text means the passage's, and not all of the document beside each passage.
    as_text = {name for name, field in layout.derived.items() if field == "text"}
    as_text |= {name for name, column in layout.carried.items() if column in layout.fields["text"]}
    return Posts(
        own,
        documents.rows[chosen],
        documents.flags[chosen] | np.array(flags, np.uint8),
        {name: column.take(taken) for name, column in documents.fields.items()},
        None if documents.dates is None else documents.dates[chosen],
        {name: own if name in as_text else x.take(taken) for name, x in documents.carried.items()},
        documents.separator,
        np.array(places, np.int32),
        np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2),
    )
