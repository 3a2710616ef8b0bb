"""Bytes read once from start to end, with a look ahead.

Open compressed files and archives as streams, recognised by their content.

A model's folder as bytes, so that it can be saved inside a pipeline.
"""

import bz2
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TypeVar

from isal import igzip_lib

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


if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_DEPTH = 8
MAX_TAR_HEADER_BYTES = 1 << 20

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lzma.LZMADecompressor,
    # Reddit's archives need the longest window, which decoders refuse by default.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda: zstd.ZstdDecompressor(
        options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_DAMAGE: Any = (
    OSError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    igzip_lib.IsalError,
)


def unpack(stream: Stream, wanted: Callable[[str, str], bool], depth: int = 0) -> Iterator[Stream]:
    """Yield each plain file in `stream`. Read one before asking for the next.

    `wanted(archive, member)` chooses among the members of archives. Once this is exhausted,
    `stream.cut_short` tells whether anything in it broke off.
    """
    if depth > MAX_DEPTH:
        raise ScmError(f"{stream.name} is packed over {MAX_DEPTH} levels deep. Unpack it first.")
    head = stream.peek(512)
    decompressor = next(
        (new for magic, new in _DECOMPRESSORS.items() if re.match(magic, head)), None
    )
    members: Iterator[Stream]
    if decompressor:
        members = iter([Stream(stream.name, _decompress(stream, decompressor))])
    elif head[257:263] in (b"ustar\0", b"ustar "):
        members = _tar_members(stream, wanted)
    elif head.startswith(b"mimetypeapplication/vnd.oasis", 30):
        raise ScmError(f"{stream.name} is an OpenDocument file. Save it as .xlsx or CSV.")
    elif head[:4] in (b"PK\3\4", b"PK\5\6") and not is_workbook(stream):
        members = _zip_members(stream, wanted)
    else:
        yield stream
        return
    for member in members:
        yield from unpack(member, wanted, depth + 1)
        if decompressor:
            # The checksum comes last, after any padding that a tar reader leaves unread.
            for _ in member:
                pass
        stream.cut_short |= member.cut_short


def is_workbook(stream: Stream) -> bool:
    head = stream.peek(128)
    parts = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
    return head.startswith(b"PK\3\4") and (
        head[30:].startswith(parts) or stream.name.lower().endswith(".xlsx")
    )


def _damaged(name: str, error: object) -> ScmError:
    return ScmError(f"{name} is damaged ({error}). Download or copy it again.")


def _decompress(stream: Stream, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    data = b""
    # Files may be joined end to end, and padded with zeros.
    while data := data or stream.read(BLOCK_BYTES):
        if not (data := data.lstrip(b"\0")):
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            starved = decompressor.needs_input and not (data := data or stream.read(BLOCK_BYTES))
            try:
                chunk = decompressor.decompress(data, BLOCK_BYTES)
            except _DAMAGE as error:
                raise _damaged(stream.name, error) from None
            if starved and not chunk and not decompressor.eof:
                raise EOFError
            data = b""
            yield chunk
        data = decompressor.unused_data


class _TarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a long name of any size into memory."""
        extended = self.type in (b"L", b"K", b"x", b"X", b"g")
        if extended and self.size > MAX_TAR_HEADER_BYTES:
            limit = MAX_TAR_HEADER_BYTES >> 20
            raise tarfile.ReadError(f"a member's header is over the limit of {limit} MiB")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(stream: Stream, wanted: Callable[[str, str], bool]) -> Iterator[Stream]:
    def content(source: Any, size: int) -> Iterator[bytes]:
        # Not `extractfile`, which drops the good part of a member that is cut short.
        while size:
            if not (chunk := source.read(min(size, BLOCK_BYTES))):
                raise EOFError
            size -= len(chunk)
            yield chunk

    reader: Any = stream
    try:
        with tarfile.open(fileobj=reader, mode="r|", bufsize=1 << 16, tarinfo=_TarInfo) as archive:
            source: Any = archive.fileobj
            while member := archive.next():
                vars(archive)["members"].clear()
                if member.isfile() and wanted(stream.name, member.name):
                    yield Stream(f"{stream.name}/{member.name}", content(source, member.size))
            # tarfile ends in silence at a header that is missing or damaged.
            stream.cut_short |= source.tell() < archive.offset + tarfile.BLOCKSIZE
            if any(source.read(BLOCK_BYTES)):
                raise _damaged(stream.name, "a member's header is unreadable")
    except (tarfile.TarError, RecursionError) as error:
        if stream.peek(1):
            raise _damaged(stream.name, error) from None
        stream.cut_short = True


def _zip_members(stream: Stream, wanted: Callable[[str, str], bool]) -> Iterator[Stream]:
    def content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with archive.open(member) as file:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
        except (*_DAMAGE, ValueError) as error:
            raise _damaged(f"{stream.name}/{member.filename}", error) from None
        except RuntimeError as error:
            raise ScmError(f"{stream.name}: {error}. Unpack it first.") from None

    if (archive := _indexed_zip(stream)) is None:
        yield from _unindexed_zip_members(stream, wanted)
        return
    with archive:
        for number, member in enumerate(archive.infolist()):
            stream.share_read = number / len(archive.infolist())
            if not member.filename.endswith("/") and wanted(stream.name, member.filename):
                yield Stream(f"{stream.name}/{member.filename}", content(archive, member))


def _indexed_zip(stream: Stream) -> zipfile.ZipFile | None:
    try:
        archive = zipfile.ZipFile(stream.path) if stream.path else None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    # Where a zip is cut short, the last index in it may be that of a zip inside it.
    if archive and all(member.header_offset for member in archive.infolist()):
        archive.close()
        return None
    return archive


def _unindexed_zip_members(stream: Stream, wanted: Callable[[str, str], bool]) -> Iterator[Stream]:
    """Read a zip whose index is out of reach: one that is piped, nested or cut short."""
    import stream_unzip

    def guarded(items: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from items
        except stream_unzip.TruncatedDataError:
            raise EOFError from None
        except stream_unzip.UnzipError as error:
            raise _damaged(stream.name, type(error).__name__) from None

    try:
        for raw_name, _, chunks in guarded(stream_unzip.stream_unzip(stream)):
            name = raw_name.decode(errors="replace")
            member = Stream(f"{stream.name}/{name}", guarded(chunks))
            if not name.endswith("/") and wanted(stream.name, name):
                yield member
            for _ in member:
                pass
            if member.cut_short:
                raise EOFError
    except EOFError:
        stream.cut_short = True


T = TypeVar("T")


def save_as_zip(save: Callable[[str], object]) -> bytes:
    """What `save` writes to a folder. The same files give the same bytes."""
    data = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(data, "w") as archive:
        save(folder)
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(entry, path.read_bytes())
    return data.getvalue()


def load_from_zip(data: bytes, load: Callable[[str], T]) -> T:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # `zipped` does not compress, so anything larger was made by other means.
        if sum(entry.file_size for entry in archive.infolist()) > len(data):
            raise ScmError("A model in the pipeline unpacks to more than its size. Save it again.")
        archive.extractall(folder)
        return load(folder)
