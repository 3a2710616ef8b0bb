"""Read a text file as blocks of whole lines in UTF-8, whatever its encoding and line ends.

Unicode is read without being told, and so is the Windows-1252 that Excel saves, with a warning. A
file in any other encoding stops the run unless the user names it, since a wrong guess would change
its words in silence. In a file of UTF-8, a line with bad bytes is *damaged*, and is rejected alone.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import kernel
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tally import MAX_RECORD_BYTES, TOO_LARGE, Tally

#: How much of a file is looked at to tell its encoding and its format.
HEAD_BYTES = 1 << 18
#: How much of a file of records makes a shard. Each costs some milliseconds, whatever its size.
SHARD_BYTES = 4 * BLOCK_BYTES
DAMAGED = "the line holds bytes that are not UTF-8. Save the file as UTF-8."

# Work on a block takes memory by the line, and a megabyte can hold a million empty ones.
_MAX_BLOCK_LINES = 1 << 16
_SAMPLE_BYTES = 1 << 14
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# The encodings in which spreadsheets save. chardet's rarer ones only win by chance, on a few words.
_LEGACY = [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 874, 866)]
_LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "iso8859_2", "mac_roman"]


def as_text(stream: Stream, encoding: str | None = None, *, has_option: bool = False) -> Stream:
    """The same text in UTF-8, with no byte-order mark, and with a line feed after each line.

    `encoding` applies only if the file is not Unicode, so that a folder may hold both kinds.
    `has_option` says whether the command has `--encoding`, which a message may then advise.
    """
    encoding = None if encoding is None else codec_name(encoding)
    wide = _wide_encoding(stream.peek(_SAMPLE_BYTES))
    if wide:
        decoded = codecs.iterdecode(stream.blocks_or_eof(), wide, "replace")
        stream = Stream(stream.name, map(str.encode, decoded))
    is_utf8 = bool(wide) or encoding in ("utf-8", "utf-8-sig")
    while stream.peek(3) == codecs.BOM_UTF8:
        stream.read(3)
        is_utf8 = True
    head = stream.peek(HEAD_BYTES)
    _refuse_binary(stream.name, head[:4096])
    if _ends_lines_with_returns(head, stream.suffix):
        stream = Stream(stream.name, _with_line_feeds(stream))
    elif not wide:
        stream.plain_text = stream.bytes_read, is_utf8
    return stream if is_utf8 else Stream(stream.name, _Decoder(stream, encoding, has_option).read)


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding that the user gave."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise ScmError(
            f"--encoding {encoding[:60]!r} is not a known encoding. Give a name such as cp1251, "
            "cp1250, mac-roman, shift-jis or gbk."
        ) from None
    return codecs.lookup(encoding).name


def _refuse_binary(name: str, head: bytes) -> None:
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise ScmError(f"{name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    if len(re.findall(rb"[\0-\x08\x0e-\x1a]", head)) > max(4, len(head) / 20):
        raise ScmError(
            f"{name} is not text, nor any other format that can be read. "
            "Give CSV, TSV, xlsx, JSON, JSON lines, Parquet or plain text."
        )


def _ends_lines_with_returns(head: bytes, suffix: str) -> bool:
    """Excel for Mac ends rows with a carriage return, and lines within a cell with a line feed."""
    if suffix in (".csv", ".tsv") and b"\r" in head.partition(b"\n")[0].rstrip(b"\r"):
        return True
    return head.count(b"\r") - head.count(b"\r\n") > head.count(b"\n")


def _with_line_feeds(stream: Stream) -> Iterator[bytes]:
    for block in stream.blocks_or_eof():
        if block.endswith(b"\r") and stream.peek(1) == b"\n":
            stream.read(1)
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, or None. A mark is trusted over chardet, which fails on half an emoji."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return _ranking(head, _WIDE)[0]["encoding"] if b"\0" in head else None


class EncodingWatch:
    """Passes bytes on. The first beyond ASCII, however late it comes, shows if they are UTF-8."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.is_utf8: bool | None = None

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        if self.is_utf8 is None and not data.isascii():
            self.is_utf8 = _is_mostly_utf8(data + self._stream.peek(HEAD_BYTES))
        return data


class _Decoder:
    """Passes ASCII and UTF-8 on, and decodes what turns out to be neither."""

    def __init__(self, stream: Stream, encoding: str | None, has_option: bool) -> None:
        self._stream, self._encoding, self._has_option = stream, encoding, has_option
        self._watch = EncodingWatch(stream)
        #: The rest of the file, once it has turned out not to be UTF-8.
        self._decoded: Iterator[bytes] | None = None

    def read(self, size: int) -> bytes:
        data = next(self._decoded, b"") if self._decoded else self._watch.read(size)
        if self._watch.is_utf8 is False and not self._decoded:
            decode = self._as_named if self._encoding else self._as_windows_1252
            self._decoded = filter(None, decode(chain([data], self._stream)))
            return self.read(size)
        if not data and self._stream.cut_short:
            raise EOFError
        return data

    def _as_named(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(str(self._encoding))()
        try:
            if self._encoding in _WIDE:  # Such a file would have been recognised.
                raise UnicodeError
            yield from (decoder.decode(block).encode() for block in blocks)
            yield decoder.decode(b"", final=not self._stream.cut_short).encode()
        except UnicodeError:
            raise ScmError(
                f"{self._stream.name} holds bytes that are not {self._encoding}. "
                "Give another --encoding, or save the file as UTF-8."
            ) from None

    def _as_windows_1252(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Lines that are sound UTF-8 stay as they are, since files of both kinds get joined."""
        sample = b""
        for block in _at_line_ends(blocks):
            lines = block.split(b"\n")
            others = [i for i, line in enumerate(split_lines(block + b"\n")) if is_damaged(line)]
            # The first lines may hold only what many encodings share, such as curly quotes.
            if others and len(sample) < _SAMPLE_BYTES:
                sample += _past_ascii(b"".join(lines[i] + b"\n" for i in others))
                self._check_is_windows_1252(sample)
            for i in others:
                text = lines[i].decode("cp1252", "surrogateescape")
                lines[i] = text.encode(errors="surrogateescape")
            yield b"\n".join(lines)

    def _check_is_windows_1252(self, sample: bytes) -> None:
        ranking = _ranking(sample, _LEGACY)
        # On a word or two, chardet's first choice is chance: it takes `It’s` for Mac Roman and
        # `naïve` for Baltic. So Windows-1252 may trail it, by less as the evidence grows.
        margin = 0.01 / len(_BEYOND_ASCII.findall(sample))
        close = [one for one in ranking if one["confidence"] >= ranking[0]["confidence"] - margin]
        readings = [sample.decode(one["encoding"] or "cp1252", "ignore") for one in close]
        name, likeliest = self._stream.name, ranking[0]["encoding"]
        if likeliest is None or sample.decode("cp1252", "replace") in readings:
            cure = "name it with --encoding" if self._has_option else "save it as UTF-8"
            advice = f"If it is in another encoding, {cure}."
            warn(f"{name} is not UTF-8, and was read as Windows-1252. {advice}")
            return
        problem = f"{name} is not UTF-8, and does not look like Windows-1252."
        if not self._has_option:
            raise ScmError(f"{problem} It may be {likeliest}. Save it as UTF-8.")
        raise ScmError(
            f"{problem} Name its encoding, which may be --encoding {likeliest}, or from Excel "
            "in Western Europe or the Americas, cp1252. If it is UTF-8 with damaged lines, "
            "--encoding utf-8 leaves those out."
        )


def _ranking(data: bytes, encodings: list[str]) -> list[Any]:
    """chardet's ranking of `encodings`, best first. It holds the encoding None if nothing fits."""
    import chardet

    return chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=encodings,
        no_match_encoding=None,
        compat_names=False,
    )


def _past_ascii(data: bytes, before: int = 100) -> bytes:
    """The data from shortly before its first byte beyond ASCII."""
    return data[max(next(_BEYOND_ASCII.finditer(data)).start() - before, 0) :]


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether most characters beyond ASCII are sound. chardet rules UTF-8 out at one bad byte."""
    data = _past_ascii(data, 0)[:HEAD_BYTES]
    sound, everything = len(data.decode(errors="ignore")), len(data.decode(errors="replace"))
    return sound - len(data.decode("ascii", "ignore")) >= everything - sound


def _at_line_ends(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes in large pieces, which end with a line unless one line fills them."""
    held = b""
    for block in blocks:
        held += block
        if len(held) > HEAD_BYTES:
            end = held.rfind(b"\n") + 1 or len(held)
            yield held[:end]
            held = held[end:]
    yield held


@dataclass(frozen=True)
class Block:
    """`count` lines, each ended by a line feed, of which the first has the number `line`."""

    line: int
    count: int
    data: bytes
    tally: Tally
    #: If the lines are records that were rewritten, the line of the file that each started on.
    origins: list[int] | None = None
    #: The bytes of a line that was too long, and so is not in `data`.
    dropped: int = 0
    #: If `blocks` cut it and it is unchanged, the `block_bytes` that it was cut by.
    usual_size: int = 0

    def line_numbers(self) -> Array:
        return np.array(self.origins) if self.origins else self.line + np.arange(self.count)


def stride(block_bytes: int) -> int:
    """`blocks` cuts at the last line end before each multiple of this."""
    return block_bytes + block_bytes // 32


def blocks(
    text: Stream, block_bytes: int = BLOCK_BYTES, line: int = 1, offset: int = 0
) -> Iterator[Block]:
    """Split text at line ends. A line that is too long, or was cut off, is rejected.

    `text` may be the rest of a longer one, from `line` and `offset` on. If a block of that one
    starts there, the blocks are the same.
    """
    # The pieces of the line that is still open, and its size so far.
    held: list[bytes] = []
    size = 0
    for chunk, tail in _strides(text, block_bytes, offset):
        if b"\n" not in chunk:
            chunk, tail = chunk + tail, b""
        line_end = chunk.find(b"\n")
        size += len(chunk) if line_end < 0 else line_end
        if size > MAX_RECORD_BYTES:
            held = [b"".join(held)[:_SAMPLE_BYTES]]
            if line_end >= 0:
                rejected = _rejected(text, line, "too_large", TOO_LARGE, held[0] + chunk[:line_end])
                yield replace(rejected, dropped=size + 1)
                line, held, chunk = line + 1, [], chunk[line_end + 1 :]
        if line_end < 0:
            held.append(chunk)
            continue
        if b"\n" not in tail:
            chunk, tail = b"", chunk + tail
        end = tail.rfind(b"\n") + 1
        for block in _divided(line, b"".join([*held, chunk, tail[:end]])):
            line += block.count
            yield replace(block, usual_size=block_bytes)
        held, size = [tail[end:]], len(tail) - end
    if size > MAX_RECORD_BYTES:
        yield _rejected(text, line, "too_large", TOO_LARGE, b"".join(held))
    elif size and text.cut_short:
        message = "the file breaks off inside this record. Download or copy it again."
        yield _rejected(text, line, "cut_off", message, b"".join(held))
    elif last := b"".join(held).removesuffix(b"\x1a"):  # DOS marks the end of a file so.
        yield Block(line, 1, last + b"\n", Tally(), usual_size=block_bytes)


def _strides(text: Stream, block_bytes: int, offset: int) -> Iterator[tuple[bytes, bytes]]:
    """Each comes as a long piece and a short one, in which its block ends.

    So the long one is copied only once, by a join that leaves the GIL to the workers.
    """
    step = stride(block_bytes)
    if offset % step:
        yield text.read(-offset % step), b""
    while chunk := text.read(block_bytes):
        yield chunk, text.read(step - block_bytes)


def _divided(line: int, data: bytes) -> Iterator[Block]:
    """Whole lines as blocks of at most `_MAX_BLOCK_LINES`."""
    array = np.frombuffer(data, np.uint8)
    count = _count_lines(array) if len(data) > HEAD_BYTES else data.count(b"\n")
    cuts = []
    if count > _MAX_BLOCK_LINES:
        line_ends = np.flatnonzero(array == ord("\n")) + 1
        cuts = line_ends[_MAX_BLOCK_LINES - 1 : -1 : _MAX_BLOCK_LINES].tolist()
    bounds = pairwise([0, *cuts, len(data)])
    for done, (start, end) in zip(range(0, count, _MAX_BLOCK_LINES), bounds, strict=False):
        yield Block(line + done, min(count - done, _MAX_BLOCK_LINES), data[start:end], Tally())


@kernel
def _count_lines(data: Array) -> int:
    """Several times faster than `bytes.count`, and it leaves the GIL to the workers."""
    total = 0
    for start in range(0, len(data), 128):
        # A sum that fits in a byte is made a whole register at a time.
        count = np.uint8(0)
        for byte in data[start : start + 128]:
            count = np.uint8(count + (byte == 10))
        total += int(count)
    return total


def _rejected(text: Stream, line: int, reason: str, message: str, record: bytes) -> Block:
    tally = Tally()
    tally.reject(text.name, line, reason, message, record)
    return Block(line, 0, b"", tally)


def split_lines(data: bytes) -> list[str]:
    """The lines of a block, without their line feeds. `is_damaged` finds those with bad bytes."""
    return data.decode(errors="surrogateescape").split("\n")[:-1]


def without_damaged(name: str, numbered: Iterable[tuple[int, str]], tally: Tally) -> dict[int, str]:
    """Reject the damaged ones among the numbered lines of a file, and return the others."""
    lines = dict(numbered)
    if any_damaged(lines.values()):
        for number in [number for number, line in lines.items() if is_damaged(line)]:
            tally.reject(name, number, "bad_encoding", DAMAGED, lines.pop(number))
    return lines


def is_damaged(line: str) -> bool:
    return not line.isascii() and _BAD_BYTE.search(line) is not None


def any_damaged(lines: Iterable[str]) -> bool:
    """Quicker than asking `is_damaged` of each line."""
    try:
        "".join(lines).encode()
    except UnicodeEncodeError:
        return True
    return False
