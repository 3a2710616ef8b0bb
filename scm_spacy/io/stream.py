"""Bytes read once from start to end, with a look ahead."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from scm_spacy.errors import ScmError

BLOCK_BYTES = 1 << 20
_MAX_BUFFERED_BYTES = 256 << 20
_COMPRESSED = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}


class Stream:
    """A file, standard input, or a member of an archive.

    `chunks` is an iterable of bytes, or a file's `read`. It raises EOFError where the data breaks
    off; the stream then ends, and is `cut_short`.
    `path` is set when the bytes are those of a regular file.
    """

    def __init__(
        self, name: str, chunks: Iterable[bytes] | Callable[[int], bytes], path: Path | None = None
    ) -> None:
        # A file's name need not be UTF-8, but the reports that quote it are.
        self.name, self.path = name.encode(errors="backslashreplace").decode(), path
        self.cut_short = False
        self.bytes_read = 0
        #: The share of the file that was read, from a reader that opens `path` by itself.
        self.share_read: float | None = None
        if callable(chunks):
            self._next = chunks
        else:
            filled = filter(None, chunks)
            self._next = lambda _: next(filled, b"")
        self._ended = False
        self._ahead = b""

    @property
    def suffix(self) -> str:
        """The file type that the name claims, under any compression."""
        suffixes = PurePosixPath(self.name.lower()).suffixes
        return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSED), "")

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left."""
        parts = [self._ahead] if self._ahead else []
        held = len(self._ahead)
        try:
            while held < size and not self._ended:
                parts.append(self._next(size - held))
                held, self._ended = held + len(parts[-1]), not parts[-1]
        except EOFError:
            self.cut_short = self._ended = True
        self._ahead = b"".join(parts)
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[len(data) :]
        self.bytes_read += len(data)
        return data

    def __iter__(self) -> Iterator[bytes]:
        """Blocks of one size, so that the same data always splits the same way."""
        while block := self.read(BLOCK_BYTES):
            yield block

    def blocks_or_eof(self) -> Iterator[bytes]:
        """The blocks, for another Stream to be built on."""
        yield from self
        if self.cut_short:
            raise EOFError

    def seekable(self) -> BinaryIO:
        """The whole content, for Parquet and xlsx, which keep their index at the end."""
        if self.path is not None:
            return self.path.open("rb")
        data = self.read(_MAX_BUFFERED_BYTES + 1)
        if len(data) > _MAX_BUFFERED_BYTES:
            raise ScmError(
                f"{self.name} is over {_MAX_BUFFERED_BYTES >> 20} MiB, and its format cannot be "
                "read as a stream. Unpack it to a file and give that."
            )
        return io.BytesIO(data)
