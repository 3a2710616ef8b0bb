"""Read a text file as one document.

The file becomes a table of one row, whose id is its name, so that metadata and filters treat it as
any other post. It is read to its end first, since one bad byte rejects all of it, and since its
duplicates are known by its whole text. A large one waits in a temporary file.
"""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import xxhash

from scm_spacy.io.arrow import string_array
from scm_spacy.io.layout import DOCUMENT, Request, find_layout
from scm_spacy.io.posts import ColumnShard
from scm_spacy.io.repair import repair_text
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tally import MAX_TEXT_BYTES, Tally
from scm_spacy.io.text import DAMAGED

_TOO_LARGE = (
    f"the document is over the limit of {MAX_TEXT_BYTES >> 20} MiB for one post. "
    "Give --unit sentence or --unit paragraph."
)
# The opening of a large document stands in for it while its fields and flags are read.
_OPENING_BYTES = 1 << 10


@dataclass(frozen=True)
class DocumentShard(ColumnShard):
    """One text file. If it is too large for a cell, its text is `spooled` until the next file."""

    spooled: IO[bytes] | None = None

    def chunks(self) -> Iterator[str]:
        """The text of a spooled document, from its start."""
        file = self.spooled
        assert file is not None
        file.seek(0)
        return codecs.iterdecode(iter(lambda: file.read(BLOCK_BYTES), b""), "utf-8")


@contextmanager
def open_document(text: Stream, request: Request, *, whole: bool) -> Iterator[DocumentShard]:
    """Read UTF-8 `text`. A document that is to be scored `whole` has a post's limit on its size."""
    layout = find_layout(text.name, ["id", "text"], request)
    layout = replace(layout, source=DOCUMENT, joined_by="file")
    tally, decoder, line = Tally(), codecs.getincrementaldecoder("utf-8")(), 1
    with SpooledTemporaryFile(MAX_TEXT_BYTES) as file:
        try:
            for block in text:
                decoder.decode(block)
                line += block.count(b"\n")
                file.write(block)
                if whole and file.tell() > MAX_TEXT_BYTES:
                    tally.reject(text.name, 1, "too_large", _TOO_LARGE)
                    break
            else:
                decoder.decode(b"", final=not text.cut_short)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            tally.reject(text.name, line, "bad_encoding", DAMAGED)
        is_large = file.tell() > MAX_TEXT_BYTES
        file.seek(0)
        # Only half a character at the very end can be ignored here.
        cell = file.read(_OPENING_BYTES if is_large else -1).decode(errors="ignore")
        rows = 0 if tally.rejects else 1
        cells = {"id": request.file, "text": cell.removesuffix("\x1a").strip()}
        columns = {name: string_array([cells[name]] * rows) for name in layout.columns}
        spooled = file if is_large else None
        yield DocumentShard(text.name, layout, np.ones(rows, int), columns, tally, spooled)


def repaired(chunks: Iterable[str]) -> Iterator[str]:
    """Repair a text that is too large for `repair_texts`, in pieces that end with a line."""
    held = ""
    for chunk in chunks:
        text = held + chunk
        end = text.rfind("\n") + 1 or text.rfind(" ") + 1 or len(text)
        piece, held = text[:end], text[end:]
        # The repair of HTML takes the white space off both ends, where it may mark a paragraph.
        core = piece.strip()
        yield piece.replace(core, repair_text(core) or core, 1)
    yield repair_text(held) or held


def text_digest(chunks: Iterable[str]) -> bytes:
    """16 bytes that stand for a text without its white space. They are zero if it is empty."""
    digest, size = xxhash.xxh3_128(), 0
    for chunk in chunks:
        data = "".join(chunk.split()).encode()
        digest.update(data)
        size += len(data)
    return digest.digest() if size else bytes(16)
