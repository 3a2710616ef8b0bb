"""Text files as blocks of whole lines, whatever their encoding and line ends."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.compiled import kernel
from scm_spacy.errors import ScmError
from scm_spacy.io.decoding import codec_name, from_legacy, from_wide
from scm_spacy.io.stream import BLOCK_BYTES, Stream
from scm_spacy.io.tally import MAX_RECORD_BYTES, TOO_LARGE, Tally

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
