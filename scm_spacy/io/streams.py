"""Streams of bytes, and the compressed files and archives that hold them.

All input is read as a `Stream`: once, from start to end, so that a pipe is as good as a file and
memory does not grow with the input. `unpack` recognises gzip, bzip2, xz, Zstandard, tar and zip by
their first bytes, also inside one another.

An archive that is *cut short* gives the data before the cut, and says so. One that is *damaged*
stops the run. A zip is of no use without the index at its end, so there a cut is damage.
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
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO, Any, TypeVar

from isal import igzip_lib

from scm_spacy.errors import ScmError
from scm_spacy.io.urls import Url

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")
#: Given the names of an archive and of one of its members, says whether to read the member.
Wanted = Callable[[str, str], bool]

BLOCK_BYTES = 1 << 20
MAX_DEPTH = 8
MAX_TAR_HEADER_BYTES = 1 << 20
MAX_COPY_BYTES = 4 << 30

_COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lzma.LZMADecompressor,
    # Reddit's archives need the longest window, which decoders refuse by default.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda: zstd.ZstdDecompressor(
        options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_DAMAGE: Any = (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, igzip_lib.IsalError)


class Stream:
    """The bytes of a file, of standard input or of a member of an archive, with a look ahead.

    `chunks` is an iterable of bytes, or a file's `read`. If it raises EOFError, the stream ends
    there and is `cut_short`. `path` is given if the bytes are those of a regular file.
    """

    def __init__(
        self,
        name: str,
        chunks: Iterable[bytes] | Callable[[int], bytes],
        path: Path | Url | None = None,
    ) -> None:
        # A file's name need not be UTF-8, but the reports that quote it are.
        self.name = name.encode(errors="backslashreplace").decode()
        self.path = path
        self.cut_short = False
        self.bytes_read = 0
        #: The share of the file that has been read, if a reader went through `seekable`.
        self.share_read: float | None = None
        #: Once `as_text` has found that the text may be its bytes as they are: how many come
        #: before it, and whether it is known to be UTF-8.
        self.plain_text: tuple[int, bool] | None = None
        if callable(chunks):
            self._next_chunk = chunks
        else:
            filled = filter(None, chunks)
            self._next_chunk = lambda _: next(filled, b"")
        self._ended = False
        self._ahead = b""

    @property
    def suffix(self) -> str:
        """The file type that the name claims: `.csv` for `posts.CSV.gz`."""
        suffixes = reversed(PurePosixPath(self.name.lower()).suffixes)
        return next((suffix for suffix in suffixes if suffix not in _COMPRESSED_SUFFIXES), "")

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left. They stay to be read."""
        chunks = [self._ahead] if self._ahead else []
        held = len(self._ahead)
        try:
            while held < size and not self._ended:
                chunk = self._next_chunk(size - held)
                chunks.append(chunk)
                held += len(chunk)
                self._ended = not chunk
        except EOFError:
            self.cut_short = self._ended = True
        self._ahead = b"".join(chunks)
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[len(data) :]
        self.bytes_read += len(data)
        return data

    def __iter__(self) -> Iterator[bytes]:
        """Blocks of one size, so that the same data always splits the same way."""
        return iter(lambda: self.read(BLOCK_BYTES), b"")

    def blocks_or_eof(self) -> Iterator[bytes]:
        """The blocks, for a Stream that is built on this one and must be cut short with it."""
        yield from self
        if self.cut_short:
            raise EOFError

    def seekable(self) -> IO[bytes]:
        """The content as a file, for zip, xlsx and Parquet, which keep their index at the end.

        What comes from a pipe or an archive is copied to a temporary file.
        """
        if self.path is not None:
            return self.path.open("rb")
        copy = SpooledTemporaryFile(32 * BLOCK_BYTES)  # noqa: SIM115 (the caller closes it)
        try:
            for block in self:
                if self.bytes_read > MAX_COPY_BYTES:
                    raise OSError(f"it is over the limit of {MAX_COPY_BYTES >> 30} GiB")
                copy.write(block)
        except OSError as error:
            copy.close()
            raise ScmError(
                f"{self.name} cannot be read as a stream, nor copied to a temporary file "
                f"({error}). Unpack it to a file and give that."
            ) from None
        copy.seek(0)
        return copy


def unpack(stream: Stream, wanted: Wanted, depth: int = 0) -> Iterator[Stream]:
    """Yield each plain file in `stream`. Read one before asking for the next.

    Once the iterator is exhausted, `stream.cut_short` tells whether anything in it broke off.
    """
    if depth > MAX_DEPTH:
        raise ScmError(f"{stream.name} is packed over {MAX_DEPTH} levels deep. Unpack it first.")
    head = stream.peek(512)
    decompressor = next(
        (new for magic, new in _DECOMPRESSORS.items() if re.match(magic, head)), None
    )
    members: Iterable[Stream]
    if decompressor:
        members = [Stream(stream.name, _decompress(stream, decompressor))]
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
    """Whether a stream is xlsx, which is a zip whose first member has one of a few names."""
    head = stream.peek(128)
    parts = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
    return head.startswith(b"PK\3\4") and (
        head[30:].startswith(parts) or stream.name.lower().endswith(".xlsx")
    )


def _damaged(name: str, cause: object) -> ScmError:
    return ScmError(f"{name} is damaged ({cause}). Download or copy it again.")


def _decompress(stream: Stream, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress files that may be joined end to end, and padded with zeros.

    `bz2.open` and `lzma.open` will not do: of two joined files, they drop the second in silence
    if its start is damaged.
    """
    data = b""
    while data or stream.peek(1):
        data = (data or stream.read(BLOCK_BYTES)).lstrip(b"\0")
        if not data:
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not data:
                data = stream.read(BLOCK_BYTES)
            is_starved = decompressor.needs_input and not data
            try:
                chunk = decompressor.decompress(data, BLOCK_BYTES)
            except _DAMAGE as error:
                raise _damaged(stream.name, error) from None
            if is_starved and not chunk and not decompressor.eof:
                raise EOFError
            data = b""
            yield chunk
        data = decompressor.unused_data


class _TarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a long name of any size into memory."""
        is_extended_header = self.type in (b"L", b"K", b"x", b"X", b"g")
        if is_extended_header and self.size > MAX_TAR_HEADER_BYTES:
            limit = MAX_TAR_HEADER_BYTES >> 20
            raise tarfile.ReadError(f"a member's header is over the limit of {limit} MiB")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(stream: Stream, wanted: Wanted) -> Iterator[Stream]:
    def content(source: Any, size: int) -> Iterator[bytes]:
        # `extractfile` would drop the good part of a member that is cut short.
        while size:
            chunk = source.read(min(size, BLOCK_BYTES))
            if not chunk:
                raise EOFError
            size -= len(chunk)
            yield chunk

    reader: Any = stream
    try:
        with tarfile.open(fileobj=reader, mode="r|", bufsize=1 << 16, tarinfo=_TarInfo) as archive:
            source: Any = archive.fileobj
            for member in iter(archive.next, None):
                vars(archive)["members"].clear()  # tarfile would keep every header in memory.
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


def _zip_members(stream: Stream, wanted: Wanted) -> Iterator[Stream]:
    def content(member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with archive.open(member) as packed:
                yield from iter(lambda: packed.read(BLOCK_BYTES), b"")
        except (*_DAMAGE, zipfile.BadZipFile, ValueError) as error:
            raise _damaged(f"{stream.name}/{member.filename}", error) from None
        except RuntimeError as error:  # A password, or a compression that zipfile lacks.
            raise ScmError(f"{stream.name}: {error}. Unpack it first.") from None

    with stream.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
            members = archive.infolist()
            # Where a zip is cut short, the last index in it may be that of a zip inside it.
            if members and all(member.header_offset for member in members):
                raise zipfile.BadZipFile
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            if stream.cut_short:  # So is the archive around it, which has given its good part.
                return
            raise ScmError(
                f"{stream.name} is cut short or damaged: the index at its end cannot be read. "
                "Download or copy it again, or save its whole members with "
                "`zip -FF broken.zip --out mended.zip`."
            ) from None
        for number, member in enumerate(members):
            stream.share_read = number / len(members)
            if not member.filename.endswith("/") and wanted(stream.name, member.filename):
                yield Stream(f"{stream.name}/{member.filename}", content(member))


def save_as_zip(save: Callable[[str], object]) -> bytes:
    """What `save` writes to a folder, as a zip. The same files give the same bytes.

    This is how a model that can only save itself to a folder is stored inside a pipeline.
    """
    data = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(data, "w") as archive:
        save(folder)
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(entry, path.read_bytes())
    return data.getvalue()


def load_from_zip(data: bytes, load: Callable[[str], T]) -> T:
    """Call `load` on a temporary folder with the files that `save_as_zip` packed."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # `save_as_zip` does not compress, so anything larger was made by other means.
        if sum(entry.file_size for entry in archive.infolist()) > len(data):
            raise ScmError("A model in the pipeline unpacks to more than its size. Save it again.")
        archive.extractall(folder)
        return load(folder)
