"""The hidden folder in which a run builds its output, and from which it can resume.

A run locks the folder, writes its outputs there as drafts, and moves them into place only when all
are complete. It also saves each finished shard there. If the run is interrupted, earlier outputs
are untouched, and the same command goes on from the saved shards. With `--work-folder`,
those are kept there, where the workers of a cluster can reach them.
"""

import errno
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import xxhash

from scm_spacy.corpus.backends import Job, ShardResult
from scm_spacy.corpus.scratch import Folder
from scm_spacy.errors import ScmError
from scm_spacy.io.files import File, PathInput
from scm_spacy.io.outputs import RECORD, check_folder, write_record
from scm_spacy.io.posts import Readable
from scm_spacy.io.tally import Tally
from scm_spacy.versions import versions

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# After a fault in the input, fewer finished shards than this are not worth a hidden folder.
_MIN_SHARDS_TO_KEEP = 16

FORMAT_VERSION = 1
# A saved shard starts with a checksum and the length of its JSON header. The header and two Arrow
# record batches follow.
_PREFIX = struct.Struct("<16sQ")


@dataclass(frozen=True)
class Workspace:
    #: Finished shards, which outlive a broken run.
    shards: File
    #: Files that this run alone needs: on this machine, and where workers may see them.
    scratch: Path
    shared: File
    #: Outputs in the making, under their final names.
    drafts: Path

    def add_record(self, record: dict[str, Any]) -> None:
        """Note the drafts in the record as its `outputs`, and put it beside them."""
        record["outputs"] = sorted(draft.name for draft in self.drafts.iterdir())
        write_record(record, self.drafts / RECORD)

    def publish(self, folder: Path, record: str, optional: list[str]) -> None:
        """Move the drafts into `folder`, and remove `optional` files of an earlier run.

        The `record` of the run goes last, so it never stands beside another run's files.
        """
        drafts = sorted(self.drafts.iterdir(), key=lambda draft: draft.name == record)
        for name in (record, *optional):
            (folder / name).unlink(missing_ok=True)
        for draft in drafts:
            draft.replace(folder / draft.name)


@contextmanager
def output_folder(
    output: PathInput,
    command: str,
    names: list[str],
    inputs: Iterable[object] = (),
    elsewhere: File | None = None,
) -> Iterator[Workspace]:
    """Yield a workspace, whose drafts then replace an earlier run's files in the folder `output`.

    `names` are all the files that the command may write, and `inputs` are those that it reads.
    """
    folder = check_folder(output, command, names, inputs)
    with workspace(folder / ".scm-work", folder, elsewhere) as space:
        yield space
        space.publish(folder, RECORD, names)


@contextmanager
def workspace(folder: Path, output: Path, elsewhere: File | None = None) -> Iterator[Workspace]:
    """Lock `folder` for one run. It is kept afterwards only if there is something to resume.

    What workers need is in it too, or else in a folder of its own inside `elsewhere`. That one is
    hidden as well, so that it is not read as posts if it lies among them.
    """
    import filelock

    lock = filelock.FileLock(folder / "lock", timeout=0)
    created = [parent for parent in folder.parents if not parent.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise ScmError(
            f"Another run is writing {output}. Wait for it, or give another -o."
        ) from None
    except OSError as error:
        raise ScmError(f"{output} cannot be written: {error.strerror}. Give another -o.") from None
    name = f".scm-{_digest([os.fsencode(folder.resolve())]).hex()}"
    base = folder if elsewhere is None else elsewhere / name
    space = Workspace(base / "shards", folder / "scratch", base / "shared", folder / "drafts")
    shards, *to_remove = map(Folder, (space.shards, space.scratch, space.shared, space.drafts))
    everything = [shards, *([] if elsewhere is None else [Folder(base)])]
    try:
        for one in to_remove:
            one.remove()
        for one in (shards, *to_remove):
            one.make()
        yield space
        to_remove += everything
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise ScmError(
            f"There is no room left to write {output}. Free some space and run the same command "
            "again: it goes on from the finished shards."
        ) from None
    except ScmError:
        if shards.count() < _MIN_SHARDS_TO_KEEP:
            to_remove += everything
        raise
    finally:
        for one in to_remove:
            one.remove()
        with suppress(OSError):
            (folder / "lock").unlink()
        lock.release()
        with suppress(OSError):
            for path in (folder, *created):
                path.rmdir()


class Checkpoints:
    """The saved shards, each filed under a hash of its content, the settings and the versions.

    So nothing stale is ever found, even where a file changed but kept its size and time.
    """

    def __init__(self, folder: Folder, job: Job | None) -> None:
        """With no `job`, the folder is this run's alone."""
        self._folder = folder
        about = job and [FORMAT_VERSION, versions(), job.filters, job.scorer.settings()]
        self._job = _digest([msgspec.json.encode(about)])

    def load_or_run(
        self, shard: Readable, run: Callable[[Readable], ShardResult]
    ) -> tuple[str, ShardResult, bool]:
        """Load the shard's result, or `run` and save it. Also give its name, and say which."""
        name = f"{_digest([self._job, *shard.content()]).hex()}.shard"
        saved = _unpacked(self._folder.find(name) or b"")
        if saved:
            return name, saved, True
        result = run(shard)
        self._folder.write(name, _packed(result))
        return name, result, False

    def load(self, name: str) -> ShardResult:
        """A result that this run has saved or found."""
        result = _unpacked(self._folder.read(name))
        if result is None:
            raise self._folder.lost()
        return result


def _packed(result: ShardResult) -> list[Any]:
    header = msgspec.json.encode([result.numbered, result.tally])
    parts = [header + b" " * (-len(header) % 8)]  # Arrow expects aligned memory.
    # They are measured first, since a buffer that grows is copied again and again.
    measure = pa.MockOutputStream()
    _write_batches(result, measure)
    parts.append(pa.allocate_buffer(measure.size()))
    _write_batches(result, pa.FixedSizeBufferWriter(parts[-1]))
    return [_PREFIX.pack(_digest(parts), len(parts[0])), *parts]


def _write_batches(result: ShardResult, sink: pa.NativeFile) -> None:
    for batch in (result.posts, result.scores):
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)


def _unpacked(data: bytes) -> ShardResult | None:
    """None if the file is damaged, as a power cut may leave it."""
    body = memoryview(data)[_PREFIX.size :]
    checksum, length = _PREFIX.unpack_from(data) if body else (b"", 0)
    if checksum != _digest([body]):
        return None
    numbered, tally = msgspec.json.decode(body[:length], type=tuple[int, Tally])
    source = pa.BufferReader(pa.py_buffer(body[length:]))
    (posts,), (scores,) = (list(pa.ipc.open_stream(source)) for _ in range(2))
    return ShardResult(numbered, tally, posts, scores)


def _digest(parts: list[Any]) -> bytes:
    digest = xxhash.xxh3_128()
    for part in parts:
        digest.update(part)
    return digest.digest()
