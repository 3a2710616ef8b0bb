"""The files through which the tasks of a run hand over their work, so that memory stays flat.

A task may be done twice, by two machines at once. So each file appears whole or not at all, and a
task's files depend only on its arguments.
"""

import io
import os
import pickle
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any
from uuid import uuid4

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.files import File
from scm_spacy.io.urls import Url

_MARK = "in use"


@dataclass(frozen=True)
class Folder:
    """A folder of whole files, on disk or at a URL."""

    path: File

    def make(self, mode: int = 0o777) -> None:
        if isinstance(self.path, Path):
            self.path.mkdir(mode, parents=True, exist_ok=True)
        else:
            with self.path.explained():
                self.path.system.makedirs(self.path.path, exist_ok=True)

    def remove(self) -> None:
        if isinstance(self.path, Path):
            shutil.rmtree(self.path, ignore_errors=True)
        else:
            with suppress(ScmError), self.path.explained():
                self.path.afresh().system.rm(self.path.path, recursive=True)

    def count(self) -> int:
        with suppress(OSError, ScmError):
            return len(list(self.path.iterdir()))
        return 0

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        path = self.path / name
        if isinstance(path, Url):
            with io.BytesIO() as data:
                yield data
                with path.explained():
                    path.system.pipe_file(path.path, data.getvalue())
            return
        draft = path.with_name(f"{uuid4().hex}.draft")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise

    def write(self, name: str, parts: Iterable[Any]) -> None:
        with self.writing(name) as file:
            file.writelines(parts)

    def find(self, name: str, start: int = 0, end: int | None = None) -> bytes | None:
        """A file's bytes, or None if there is no such file."""
        path = self.path / name
        if isinstance(path, Url):
            with path.explained(), suppress(FileNotFoundError):
                return bytes(path.system.cat_file(path.path, start=start or None, end=end))
            return None
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(start)
            return file.read(-1 if end is None else end - start)
        return None

    def read(self, name: str, start: int = 0, end: int | None = None) -> bytes:
        data = self.find(name, start, end)
        if data is None:
            raise self.lost()
        return data

    def open(self, name: str) -> IO[bytes]:
        if isinstance(self.path, Url):
            return io.BytesIO(self.read(name))
        try:
            return (self.path / name).open("rb")
        except FileNotFoundError:
            raise self.lost() from None

    def move_in(self, file: Path, name: str) -> None:
        with self.writing(name) as target, file.open("rb") as source:
            shutil.copyfileobj(source, target)
        file.unlink()

    def move_out(self, name: str, target: IO[bytes]) -> None:
        """Move a file's bytes to the end of another."""
        with self.open(name) as source:
            shutil.copyfileobj(source, target)
        if isinstance(self.path, Path):
            (self.path / name).unlink()

    def lost(self) -> ScmError:
        return ScmError(
            f"A file in the work folder {self.path} was removed or damaged during the run. Run "
            "the same command again."
        )


@dataclass(frozen=True)
class Scratch(Folder):
    """The folder of one run. No other has its name, so a machine that sees it sees this one."""

    #: Large objects that every task has. What is saved or sent only refers to them.
    shared: list[Any] = field(default_factory=list)

    def is_open(self) -> bool:
        """Whether this machine can use it, and its run is still under way."""
        with suppress(OSError, ScmError):
            is_writable = isinstance(self.path, Url) or os.access(self.path, os.W_OK)
            return is_writable and self.find(_MARK) is not None
        return False

    def save(self, name: str, value: Any) -> str:
        with self.writing(name) as file:
            _Pickler(file, self.shared).dump(value)
        return name

    def load(self, name: str) -> Any:
        with self.open(name) as file:
            return _Unpickler(file, self.shared).load()


@contextmanager
def scratch_in(parent: File | None) -> Iterator[Scratch]:
    """By default it is among the temporary files, where no other user may read it."""
    scratch = Scratch((parent or Path(gettempdir())).absolute() / f".scm-{uuid4().hex}")
    scratch.shared.append(scratch)
    try:
        scratch.make(0o777 if parent else 0o700)
        scratch.write(_MARK, [b"1"])
        yield scratch
    finally:
        scratch.remove()


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], shared: Sequence[Any]) -> None:
        super().__init__(file, protocol=5)
        self._numbers = {id(one): number for number, one in enumerate(shared)}

    def persistent_id(self, value: Any) -> int | None:
        return self._numbers.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], shared: Sequence[Any]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, number: int) -> Any:
        return self._shared[number]


def dumps(value: Any, shared: Sequence[Any]) -> bytes:
    """Pickle a value, in which each of the `shared` objects is only its number."""
    with io.BytesIO() as data:
        _Pickler(data, shared).dump(value)
        return data.getvalue()


def loads(data: bytes, shared: Sequence[Any]) -> Any:
    return _Unpickler(io.BytesIO(data), shared).load()


@dataclass(frozen=True)
class Exchange:
    """Records that some tasks sort into parts, so that other tasks can each read one part."""

    scratch: Scratch
    name: str
    record: np.dtype
    parts: int

    def send(self, sender: int, records: Array, parts: Array) -> Array:
        """`parts` has the part of each record. Return where each starts, and the last ends."""
        parts = parts.astype(np.min_scalar_type(self.parts))
        if self.parts > 1:
            records = records_at(records, np.argsort(parts, kind="stable"))
        self.scratch.write(f"{self.name} {sender}", [records.view(np.uint8).data])
        sizes = np.bincount(parts, minlength=self.parts) * self.record.itemsize
        return np.append(0, sizes.cumsum())

    def deliveries(self, sent: Sequence[Array]) -> list["Delivery"]:
        """One for each part, given what `send` returned to each sender."""
        bounds = np.array(sent).reshape(len(sent), self.parts + 1)
        return [Delivery(self, part, bounds[:, part : part + 2]) for part in range(self.parts)]


@dataclass(frozen=True)
class Delivery:
    exchange: Exchange
    part: int
    #: The start and the end of the part in each sender's file.
    spans: Array

    def read(self) -> tuple[Array, Array]:
        """The records in the order in which they were sent, and how many each sender had."""
        scratch, name, record = self.exchange.scratch, self.exchange.name, self.exchange.record
        data = bytearray()
        for sender, (start, end) in enumerate(self.spans.tolist()):
            if end > start:
                data += scratch.read(f"{name} {sender}", start, end)
        sizes = np.diff(self.spans)[:, 0]
        if len(data) != sizes.sum():
            raise scratch.lost()
        return np.frombuffer(data, record), sizes // record.itemsize


def records_of(record: np.dtype, **fields: Array) -> Array:
    records = np.empty(len(next(iter(fields.values()))), record)
    for name, values in fields.items():
        records[name] = values
    return records


def records_at(records: Array, rows: Array) -> Array:
    """`records[rows]`, as rows of bytes, which NumPy copies much faster than fields."""
    plain = records.view(np.uint8).reshape(-1, records.dtype.itemsize)
    return plain.take(rows, axis=0).ravel().view(records.dtype)


def joined(batches: Sequence[Array], record: np.dtype) -> Array:
    """`np.concatenate` for records, likewise."""
    return np.concatenate([np.empty(0, np.uint8), *(x.view(np.uint8) for x in batches)]).view(
        record
    )
