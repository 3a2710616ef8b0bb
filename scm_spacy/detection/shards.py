"""Shards that are small enough for a transformer, and that carry their posts' contexts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from scm_spacy.corpus.inputs import Inputs
from scm_spacy.detection.replies import ReplyIndex
from scm_spacy.io.arrow import number_array, string_array
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import Tally

#: A whole shard would take minutes on a CPU, with no progress shown and nothing saved.
SHARD_POSTS = 512


@dataclass(frozen=True)
class ContextShard(ColumnShard):
    """Workers need no index, and a saved result is not reused if a parent has changed."""

    contexts: list[str]

    def content(self) -> list[Any]:
        return [*super().content(), msgspec.msgpack.encode(self.contexts)]

    def read(self) -> tuple[Posts, Tally]:
        posts, tally = super().read()
        fields = posts.fields | {"context": string_array(self.contexts)}
        return replace(posts, fields=fields), tally


class DetectionInputs(Inputs):
    replies: ReplyIndex | None = None

    def shards(self, request: Request, on_cut_short: Callable[[str], None]) -> Iterator[Shard]:
        done = 0.0
        for shard in super().shards(request, on_cut_short):
            parts, read = list(_cut(shard.to_columns())), self.share_read
            for number, part in enumerate(parts):
                if read is not None:
                    self.share_read = done + (read - done) * number / len(parts)
                if self.replies is None:
                    yield part
                else:
                    contexts = self.replies.contexts(part.file, part.read()[0])
                    yield ContextShard(**vars(part), contexts=contexts)
            done = read or 0.0


def _cut(shard: ColumnShard) -> Iterator[ColumnShard]:
    """Each rejected record goes to the part that it lies in, so row numbers do not change."""
    starts = range(0, max(len(shard.lines), 1), SHARD_POSTS)
    tallies = [replace(shard.tally, rejects=[]), *(Tally() for _ in starts[1:])]
    for reject in shard.tally.rejects:
        part = np.searchsorted(shard.lines[SHARD_POSTS::SHARD_POSTS], reject.line, side="right")
        tallies[part].rejects.append(reject)
    for start, tally in zip(starts, tallies, strict=True):
        rows = np.arange(start, min(start + SHARD_POSTS, len(shard.lines)))
        # Copied, since a slice would take the whole column's buffer with it to a worker.
        columns = {name: column.take(number_array(rows)) for name, column in shard.columns.items()}
        yield replace(shard, lines=shard.lines[rows], columns=columns, tally=tally)
