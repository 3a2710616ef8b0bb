"""The hidden folder in which a run builds its output, and the lock on that output.

Save each finished shard, so that a broken run can go on from where it stopped.

A file holds a checksum, the length of a JSON header, the header, and two Arrow record batches.
"""

import errno
import shutil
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
from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import RECORD, check_folder, write_record
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import Tally
from scm_spacy.versions import versions

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Workspace:
    #: Finished shards, which outlive a broken run.
    shards: Path
    #: Files that this run alone needs.
    scratch: Path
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
    output: PathInput, command: str, names: list[str], inputs: Iterable[object] = ()
) -> Iterator[Workspace]:
    """The drafts replace an earlier run's files. `names` are all that the command may write."""
    folder = check_folder(output, command, names, inputs)
    with workspace(folder / ".scm-work", folder) as space:
        yield space
        space.publish(folder, RECORD, names)


@contextmanager
def workspace(folder: Path, output: Path) -> Iterator[Workspace]:
    """Hold `folder` for one run. It is kept only when there is something to resume."""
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
    space = Workspace(folder / "shards", folder / "scratch", folder / "drafts")
    spent = [space.scratch, space.drafts]
    try:
        for path in spent:
            shutil.rmtree(path, ignore_errors=True)
        for path in (space.shards, *spent):
            path.mkdir(exist_ok=True)
        yield space
        spent.append(space.shards)
    except OSError as error:
        if error.errno not in _FULL:
            raise
        raise ScmError(
            f"There is no room left to write {output}. Free some space and run the same command "
            "again: it goes on from the finished shards."
        ) from None
    except ScmError:
        # A fault in the first few shards is not worth a hidden folder left behind.
        if sum(1 for _ in space.shards.iterdir()) < 16:
            spent.append(space.shards)
        raise
    finally:
        for path in spent:
            shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            (folder / "lock").unlink()
        lock.release()
        with suppress(OSError):
            for path in (folder, *created):
                path.rmdir()


FORMAT_VERSION = 1
_PREFIX = struct.Struct("<16sQ")


class Checkpoints:
    """A shard is filed under a hash of its own content, the settings and the versions.

    So nothing stale is ever found, even where a file changed but kept its size and time.
    """

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder = folder
        about = [FORMAT_VERSION, versions(), job.filters, job.scorer.settings()]
        self._job = _digest([msgspec.json.encode(about)])

    def result(self, shard: Shard, run: Callable[[Shard], ShardResult]) -> tuple[ShardResult, bool]:
        """Load the shard's result, or `run` and save it. Also say whether it was loaded."""
        path = self._folder / f"{_digest([self._job, *shard.content()]).hex()}.shard"
        with suppress(FileNotFoundError):
            if saved := _load(path.read_bytes()):
                return saved, True
        result = run(shard)
        header = msgspec.json.encode([result.numbered, result.tally])
        parts = [header + b" " * (-len(header) % 8)]  # Arrow expects aligned memory.
        for batch in (result.posts, result.scores):
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as writer:
                writer.write_batch(batch)
            parts.append(sink.getvalue())
        with path.open("wb") as file:
            file.writelines([_PREFIX.pack(_digest(parts), len(parts[0])), *parts])
        return result, False


def _digest(parts: list[Any]) -> bytes:
    digest = xxhash.xxh3_128()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _load(data: bytes) -> ShardResult | None:
    """None for a file left unfinished by a kill, a full disk or a power cut."""
    body = memoryview(data)[_PREFIX.size :]
    checksum, length = _PREFIX.unpack_from(data) if body else (b"", 0)
    if checksum != _digest([body]):
        return None
    numbered, tally = msgspec.json.decode(body[:length], type=tuple[int, Tally])
    source = pa.BufferReader(pa.py_buffer(body[length:]))
    (posts,), (scores,) = (list(pa.ipc.open_stream(source)) for _ in range(2))
    return ShardResult(numbered, tally, posts, scores)
