"""Save each finished shard, so that a broken run can go on from where it stopped."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import xxhash

from scm_spacy.corpus.job import Job, ShardResult
from scm_spacy.corpus.versions import versions
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import Tally

FORMAT_VERSION = 1
_CHECKSUM_BYTES = 8


class _Saved(msgspec.Struct):
    version: int
    numbered: int
    tally: Tally
    posts: memoryview
    scores: memoryview


class Checkpoints:
    """A shard is filed under a hash of its own content, the settings and the versions.

    So nothing stale is ever found, even where a file changed but kept its size and time.
    """

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder = folder
        self._job = msgspec.json.encode(
            [FORMAT_VERSION, versions(), job.filters, job.scorer.settings()]
        )

    def result(self, shard: Shard, run: Callable[[Shard], ShardResult]) -> tuple[ShardResult, bool]:
        """Load the shard's result, or `run` and save it. Also say whether it was loaded."""
        key = xxhash.xxh3_128(self._job)
        key.update(msgspec.msgpack.encode(shard))
        path = self._folder / f"{key.hexdigest()}.shard"
        with suppress(FileNotFoundError):
            data = memoryview(path.read_bytes())
            # The checksum exposes a file left unfinished by a kill, a full disk or a power cut.
            if data[:_CHECKSUM_BYTES] == xxhash.xxh3_64_digest(data[_CHECKSUM_BYTES:]):
                return _from_bytes(data[_CHECKSUM_BYTES:]), True
        result = run(shard)
        body = _to_bytes(result)
        with path.open("wb") as file:
            file.write(xxhash.xxh3_64_digest(body))
            file.write(body)
        return result, False


def _to_bytes(result: ShardResult) -> bytes:
    def stream(batch: pa.RecordBatch) -> memoryview:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        return memoryview(sink.getvalue())

    batches = stream(result.posts), stream(result.scores)
    return msgspec.msgpack.encode(_Saved(FORMAT_VERSION, result.numbered, result.tally, *batches))


def _from_bytes(data: memoryview) -> ShardResult:
    saved = msgspec.msgpack.decode(data, type=_Saved)
    # Copying gives Arrow the aligned memory that it expects.
    posts, scores = (
        pa.ipc.open_stream(bytes(part)).read_next_batch() for part in (saved.posts, saved.scores)
    )
    return ShardResult(saved.numbered, saved.tally, posts, scores)
