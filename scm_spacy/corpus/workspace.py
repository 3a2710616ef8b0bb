"""The hidden folder in which a run builds its output, and the lock on that output."""

import errno
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput
from scm_spacy.io.folders import check_folder
from scm_spacy.io.record import RECORD, write_record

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
