"""The hidden folder in which a run builds its output, and from which it can resume.

A run locks the folder, writes its outputs there as drafts, and moves them into place only when all
are complete. It also saves each finished shard there. If the run is interrupted, earlier outputs
are untouched, and the same command goes on from the saved shards.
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
    """Yield a workspace, whose drafts then replace an earlier run's files in the folder `output`.

    `names` are all the files that the command may write, and `inputs` are those that it reads.
    """
    folder = check_folder(output, command, names, inputs)
    with workspace(folder / ".scm-work", folder) as space:
        yield space
        space.publish(folder, RECORD, names)


@contextmanager
def workspace(folder: Path, output: Path) -> Iterator[Workspace]:
    """Lock `folder` for one run. It is kept afterwards only if there is something to resume."""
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
    to_remove = [space.scratch, space.drafts]
    try:
        for path in to_remove:
            shutil.rmtree(path, ignore_errors=True)
        for path in (space.shards, *to_remove):
            path.mkdir(exist_ok=True)
        yield space
        to_remove.append(space.shards)
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise ScmError(
            f"There is no room left to write {output}. Free some space and run the same command "
            "again: it goes on from the finished shards."
        ) from None
    except ScmError:
        if len(list(space.shards.iterdir())) < _MIN_SHARDS_TO_KEEP:
            to_remove.append(space.shards)
        raise
    finally:
        for path in to_remove:
            shutil.rmtree(path, ignore_errors=True)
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

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder = folder
        about = [FORMAT_VERSION, versions(), job.filters, job.scorer.settings()]
        self._job = _digest([msgspec.json.encode(about)])

    def load_or_run(
        self, shard: Readable, run: Callable[[Readable], ShardResult]
    ) -> tuple[ShardResult, bool]:
        """Load the shard's result, or `run` and save it. Also say whether it was loaded."""
        path = self._folder / f"{_digest([self._job, *shard.content()]).hex()}.shard"
        saved = _load(path)
        if saved:
            return saved, True
        result = run(shard)
        _save(result, path)
        return result, False


def _save(result: ShardResult, path: Path) -> None:
    header = msgspec.json.encode([result.numbered, result.tally])
    parts = [header + b" " * (-len(header) % 8)]  # Arrow expects aligned memory.
    for batch in (result.posts, result.scores):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        parts.append(sink.getvalue())
    with path.open("wb") as file:
        file.writelines([_PREFIX.pack(_digest(parts), len(parts[0])), *parts])


def _load(path: Path) -> ShardResult | None:
    """None if the file is missing, or was left unfinished by a kill, a full disk or a power cut."""
    data = path.read_bytes() if path.exists() else b""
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
