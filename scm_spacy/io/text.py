"""Turn the bytes of a text file into UTF-8, and tell which lines of it are damaged.

Without being told, we read Unicode, and the Windows-1252 that Excel saves. chardet says whether a
file is one of these. A file in any other encoding stops the run, unless the user names it.

Text files as blocks of whole lines, whatever their encoding and line ends.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import kernel
from scm_spacy.errors import ScmError, warn
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tally import MAX_RECORD_BYTES, TOO_LARGE, Tally

DAMAGED = "the line holds bytes that are not UTF-8. Save the file as UTF-8."

_ESCAPED = re.compile("[\udc80-\udcff]")
_SOUND = re.compile("[^\0-\x7f\udc80-\udcff]")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# The encodings in which spreadsheets save. chardet's rarer ones only win by chance, on a few words.
_LEGACY = [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257, 874, 866)]
_LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "iso8859_2", "mac_roman"]
#: How much of a file shows whether it is UTF-8, and how much of it chardet is given.
_WINDOW_BYTES, _SAMPLE_BYTES = 1 << 18, 1 << 14
#: How far Windows-1252 may fall short of chardet's best confidence, where one byte is beyond ASCII.
#: That says little, and Windows-1252 is by far the commonest. More such bytes shrink the margin.
_MARGIN = 0.02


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


def from_wide(stream: Stream) -> Stream:
    """The text as UTF-8 if it is UTF-16 or UTF-32, and otherwise the stream itself."""
    head = stream.peek(_SAMPLE_BYTES)
    found = next((name for name, marks in _MARKS.items() if head.startswith(marks)), None)
    if not found and b"\0" in head:
        found = _candidates(head, _WIDE)[0]["encoding"]
    if not found:
        return stream
    blocks = codecs.iterdecode(stream.blocks_or_eof(), found, "replace")
    return Stream(stream.name, map(str.encode, blocks))


def from_legacy(stream: Stream, encoding: str | None, has_option: bool) -> Stream:
    """The text as UTF-8, with any damaged lines of a UTF-8 file left as they are.

    `encoding` is that of a file that is not UTF-8, so that a folder may hold both kinds.
    `has_option` says whether a message may advise `--encoding`.
    """
    return Stream(stream.name, _Decoder(stream, encoding, has_option).read)


class _Decoder:
    """Passes ASCII on, and settles the encoding at the first other byte, however late it comes."""

    def __init__(self, stream: Stream, encoding: str | None, has_option: bool) -> None:
        self._stream, self._encoding, self._has_option = stream, encoding, has_option
        self._settled = False
        self._decoded: Iterator[bytes] | None = None

    def read(self, size: int) -> bytes:
        if self._decoded:
            data = next(self._decoded, b"")
        else:
            data = self._stream.read(size)
            if not (self._settled or data.isascii()):
                self._settled = True
                if decoded := self._settle(data):
                    self._decoded = filter(None, decoded)
                    return self.read(size)
        if not data and self._stream.cut_short:
            raise EOFError
        return data

    def _settle(self, data: bytes) -> Iterator[bytes] | None:
        """The text from `data` on, or None if it is UTF-8 already."""
        ahead = data + self._stream.peek(_WINDOW_BYTES)
        first = next(_BEYOND_ASCII.finditer(ahead)).start()
        start = max(ahead.rfind(b"\n", 0, first) + 1, first - 100)
        window = ahead[start : first + _WINDOW_BYTES]
        # Unless the file ends here, its last character may be cut in two.
        text = codecs.utf_8_decode(window, "surrogateescape", len(window) < _WINDOW_BYTES)[0]
        beyond = [line for line in re.split("[\r\n]", text) if not line.isascii()]
        is_other = is_damaged if self._encoding else _is_legacy
        legacy = [line.encode(errors="surrogateescape") for line in beyond if is_other(line)]
        if 2 * len(legacy) <= len(beyond):
            return None
        blocks = chain([data], self._stream)
        if self._encoding:
            return self._as_named(blocks, self._encoding)
        if rival := _rival_of_windows_1252(legacy):
            # One odd line in a long file of ASCII is damage, and no reason to stop.
            if len(legacy) == 1 and 100 * len(legacy[0]) < self._stream.bytes_read:
                return None
            raise self._refusal(rival)
        warn(
            f"{self._stream.name} is not UTF-8, and was read as Windows-1252. If it is in another "
            f"encoding, {'name it with --encoding' if self._has_option else 'save it as UTF-8'}."
        )
        return self._as_windows_1252(blocks, legacy)

    def _as_named(self, blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
        wrong = ScmError(
            f"{self._stream.name} holds bytes that are not {encoding}. "
            "Give another --encoding, or save the file as UTF-8."
        )
        if encoding in _WIDE:
            raise wrong
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield from (decoder.decode(block).encode() for block in blocks)
            yield decoder.decode(b"", final=not self._stream.cut_short).encode()
        except UnicodeError:
            raise wrong from None

    def _as_windows_1252(self, blocks: Iterable[bytes], sample: list[bytes]) -> Iterator[bytes]:
        """Lines that are sound UTF-8 stay so, for files of both kinds get joined."""
        done = 0
        for block in _at_line_ends(blocks):
            lines = block.decode(errors="surrogateescape").split("\n")
            legacy = {
                i: line.encode(errors="surrogateescape")
                for i, line in enumerate(lines)
                if _is_legacy(line)
            }
            done += len(block)
            # The first few lines may have held only what many encodings share, such as quotes.
            if legacy and done > _WINDOW_BYTES and sum(map(len, sample)) < _SAMPLE_BYTES:
                sample = list(dict.fromkeys([*sample, *legacy.values()]))
                if rival := _rival_of_windows_1252(sample):
                    raise self._refusal(rival)
            for i, line in legacy.items():
                lines[i] = line.decode("cp1252", "surrogateescape")
            yield "\n".join(lines).encode(errors="surrogateescape")

    def _refusal(self, rival: str) -> ScmError:
        problem = f"{self._stream.name} is not UTF-8, and does not look like Windows-1252."
        if not self._has_option:
            return ScmError(f"{problem} It may be {rival}. Save it as UTF-8.")
        return ScmError(
            f"{problem} Name its encoding, which may be --encoding {rival}, or from Excel "
            "in Western Europe or the Americas, cp1252. If it is UTF-8 with damaged lines, "
            "--encoding utf-8 leaves those out."
        )


def _candidates(data: bytes, encodings: list[str]) -> list[Any]:
    """chardet's ranking, best first. It holds the encoding None if nothing fits."""
    import chardet

    return chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=encodings,
        no_match_encoding=None,
        compat_names=False,
    )


def _rival_of_windows_1252(lines: list[bytes]) -> str | None:
    """A likelier encoding of some lines that are not UTF-8, or None if there is none."""
    # chardet expects letters, and takes no-break spaces and pound signs for those of another page.
    sample = re.sub(rb"(?<![\x80-\xff])[\xa0\xa3](?![\x80-\xff])", b" ", b"\n".join(lines))
    if (sample := sample[:_SAMPLE_BYTES] + b"\n").isascii():
        return None
    western = sample.decode("cp1252", "replace")
    confidence: dict[str, float] = {}
    for found in _candidates(sample, _LEGACY):
        name = found["encoding"] or "cp1252"
        alike = "\ufffd" not in western and sample.decode(name, "replace") == western
        confidence.setdefault("cp1252" if alike else name, found["confidence"])
    best = next(iter(confidence))
    margin = _MARGIN / max(1, len(_BEYOND_ASCII.findall(sample)))
    return None if confidence.get("cp1252", -1) + margin >= confidence[best] else best


def _at_line_ends(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only after line feeds, unless a line is very long."""
    held = b""
    for block in blocks:
        held += block
        end = held.rfind(b"\n") + 1 or (len(held) if len(held) > _WINDOW_BYTES else 0)
        yield held[:end]
        held = held[end:]
    yield held


def _is_legacy(line: str) -> bool:
    """A line that is mostly sound beyond ASCII is damaged UTF-8, not another encoding."""
    return is_damaged(line) and len(_SOUND.findall(line)) < len(_ESCAPED.findall(line))


def split_lines(data: bytes) -> list[str]:
    """Whole lines of UTF-8, without their line feeds. `is_damaged` finds those with bad bytes."""
    return data.decode(errors="surrogateescape").split("\n")[:-1]


def without_damaged(name: str, numbered: Iterable[tuple[int, str]], tally: Tally) -> dict[int, str]:
    """Reject the damaged ones among numbered lines, and return the others."""
    lines = dict(numbered)
    if any_damaged(lines.values()):
        for number in [number for number, line in lines.items() if is_damaged(line)]:
            tally.reject(name, number, "bad_encoding", DAMAGED, lines.pop(number))
    return lines


def is_damaged(line: str) -> bool:
    return not line.isascii() and _ESCAPED.search(line) is not None


def any_damaged(lines: Iterable[str]) -> bool:
    try:
        "".join(lines).encode()
    except UnicodeEncodeError:
        return True
    return False


HEAD_BYTES = 1 << 18
# Work on a block takes memory by the line, and a megabyte can hold a million empty ones.
_MAX_BLOCK_LINES = 1 << 15


@dataclass(frozen=True)
class Block:
    """`count` lines, each ended by a line feed, of which the first has the number `line`."""

    line: int
    count: int
    data: bytes
    tally: Tally


def as_text(stream: Stream, encoding: str | None = None, *, has_option: bool = False) -> Stream:
    """The same text as UTF-8, with no byte-order mark, and with line feeds.

    `encoding` is that of a file that is not Unicode. `has_option` says whether the command has
    `--encoding`, which a message may then advise.
    """
    encoding = None if encoding is None else codec_name(encoding)
    given, stream = stream, from_wide(stream)
    is_utf8 = stream is not given or encoding in ("utf-8", "utf-8-sig")
    while stream.peek(3) == codecs.BOM_UTF8:
        stream.read(3)
        is_utf8 = True
    head = stream.peek(HEAD_BYTES)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise ScmError(f"{stream.name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    if len(re.findall(rb"[\0-\x08\x0e-\x1a]", head[:4096])) > max(4, len(head[:4096]) / 20):
        raise ScmError(
            f"{stream.name} is not text, nor any other format that can be read. "
            "Give CSV, TSV, xlsx, JSON, JSON lines, Parquet or plain text."
        )
    if head.count(b"\r") - head.count(b"\r\n") > head.count(b"\n") or (
        b"\r" in head.partition(b"\n")[0].rstrip(b"\r") and stream.suffix in (".csv", ".tsv")
    ):
        stream = Stream(stream.name, _with_line_feeds(stream))
    return stream if is_utf8 else from_legacy(stream, encoding, has_option)


def _with_line_feeds(stream: Stream) -> Iterator[bytes]:
    for block in stream.blocks_or_eof():
        if block.endswith(b"\r") and stream.peek(1) == b"\n":
            stream.read(1)
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def blocks(text: Stream, block_bytes: int = BLOCK_BYTES) -> Iterator[Block]:
    """Split text at line ends. A line that is too long, or was cut off, is rejected."""
    line, held, size = 1, list[bytes](), 0
    while chunk := text.read(block_bytes):
        first = chunk.find(b"\n")
        size += len(chunk) if first < 0 else first
        if size > MAX_RECORD_BYTES:
            held = held[:1]
            if first >= 0:
                yield _rejected(text, line, "too_large", TOO_LARGE, held[0])
                line, held, chunk = line + 1, [], chunk[first + 1 :]
        if first < 0:
            held.append(chunk)
            continue
        # The block ends in a short further piece, so that the long one is copied only once, by
        # a join that leaves the GIL to the workers.
        tail = text.read(block_bytes // 32)
        body, tail = (chunk, tail) if b"\n" in tail else (b"", chunk + tail)
        last = tail.rfind(b"\n") + 1
        for block in _divided(line, b"".join([*held, body, tail[:last]])):
            line += block.count
            yield block
        held, size = [tail[last:]], len(tail) - last
    if size > MAX_RECORD_BYTES:
        yield _rejected(text, line, "too_large", TOO_LARGE, held[0])
    elif size and text.cut_short:
        message = "the file breaks off inside this record. Download or copy it again."
        yield _rejected(text, line, "cut_off", message, b"".join(held))
    elif rest := b"".join(held).removesuffix(b"\x1a"):
        yield Block(line, 1, rest + b"\n", Tally())


def _divided(line: int, data: bytes) -> Iterator[Block]:
    array = np.frombuffer(data, np.uint8)
    count = _count_lines(array) if len(data) > HEAD_BYTES else data.count(b"\n")
    starts = [0]
    if count > _MAX_BLOCK_LINES:
        starts += (
            np.flatnonzero(array == ord("\n"))[_MAX_BLOCK_LINES - 1 : -1 : _MAX_BLOCK_LINES] + 1
        ).tolist()
    for done, start, end in zip(
        range(0, count, _MAX_BLOCK_LINES), starts, [*starts[1:], len(data)], strict=False
    ):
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
