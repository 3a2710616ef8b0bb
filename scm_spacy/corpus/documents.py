"""The inputs of a run that may have documents, metadata, and a unit smaller than the post.

Each shard of the input is joined to its metadata, and then split into passages. Short posts with no
metadata pass through as they are.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING, Any, Self

from scm_spacy.corpus.inputs import SLOW_SHARD_POSTS, Inputs, Piece, PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.passages import Packer
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.documents import DocumentShard, open_document
from scm_spacy.io.files import PathInput, locate
from scm_spacy.io.layout import Request
from scm_spacy.io.metadata import Metadata
from scm_spacy.io.posts import Readable
from scm_spacy.io.shards import Shard, file_shards
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import BATCH_ROWS
from scm_spacy.lexicon.languages import Language
from scm_spacy.matching.sentences import LONGEST, Splitter
from scm_spacy.versions import installed_versions

if TYPE_CHECKING:
    import pandas as pd

UNITS = ("post", "paragraph", "sentence")
#: Texts are long if their median has more characters than this, which is about 170 words.
LONG_TEXT = 1_000
# The median is of the first texts alone, since a pipe cannot be read twice.
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS, _SAMPLE_SHARDS = 1_000, 4 << 20, 32
# Where this share of the lines of several text files is blank, the lines are likely paragraphs.
_BLANK_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class DocumentOptions:
    """What counts as a document, what is known of it, and the passages that it is read in.

    Args:
        unit: `"post"` to score each text whole, or `"paragraph"` or `"sentence"`. By default a
            study reads documents and long texts by sentence, and all else is read whole. Rows of
            paragraphs or sentences have the column `passage`, which counts from 1 in each text.
        metadata: A table with a row for each file name or id, as a file or a DataFrame. Its
            columns serve wherever those of the input do.
        metadata_key: The column of `metadata` that has the file names or ids, if it is not found.
            It may also be any column that the input has too.
        documents: With True each plain text file is one document, and with False each of its lines
            is a post. The default is True with `metadata`, or with a `unit` below the post.
    """

    unit: str | None = None
    metadata: PathInput | pd.DataFrame | None = None
    metadata_key: str | None = None
    documents: bool | None = None

    def __post_init__(self) -> None:
        if self.unit not in (None, *UNITS):
            raise ScmError(f"--unit is {self.unit!r}. Give post, paragraph or sentence.")
        if self.metadata_key is not None and self.metadata is None:
            raise ScmError("--metadata-key has no effect without --metadata.")

    @property
    def splits(self) -> bool:
        """Whether a unit below the post was asked for."""
        return self.unit not in (None, "post")


class Documents(Inputs):
    """`Inputs` with the options of `DocumentOptions`.

    If no unit is asked for, it is the post, except that text files which are documents are read by
    sentence with `split_files`, and other long texts with `split_long`.
    """

    def __init__(
        self,
        given: PostsInput,
        outputs: Iterable[Path],
        own: DocumentOptions,
        reading: PostOptions,
        *,
        split_files: bool = False,
        split_long: bool = False,
        slow: bool = False,
        shard_bytes: float = math.inf,
    ) -> None:
        table: Any = own.metadata
        path = None if table is None or hasattr(table, "iloc") else locate(table)
        super().__init__(given, outputs, slow=slow, shard_bytes=shard_bytes, beside=path)
        self._own, self._strict, self._metadata_path = own, reading.strict, path
        self._split_files, self._split_long = split_files, split_long
        self._metadata = None
        if table is not None:
            self._metadata = Metadata(
                table,
                self.files,
                key=own.metadata_key,
                id_column=reading.id_column,
                encoding=reading.encoding,
            )
            # A DataFrame is often an edited copy of a table that lies among the texts.
            given_itself = set(map(locate, self.named))
            sources = [x for x in self._metadata.sources_among(self.files) if x not in given_itself]
            if sources:
                self.files = [file for file in self.files if file not in sources]
                names = listing([file.name for file in sources])
                warn(f"Not read as posts, since it looks like metadata: {names}.")
        implied = own.splits or table is not None
        self._has_documents = implied if own.documents is None else own.documents
        self.unit = own.unit or "post"
        #: Whose rules find the sentences, if not those of English. Set it before reading.
        self.language: Language | None = None
        self._is_choosing = False
        self._text_files = self._cuts = 0

    @property
    def metadata_columns(self) -> list[str]:
        return self._metadata.columns if self._metadata else []

    def start(self, request: Request) -> Request:
        self._text_files = self._cuts = 0
        return super().start(self._metadata.start(request) if self._metadata else request)

    def shards_of(
        self, piece: Piece | None, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Readable]:
        metadata, shards = self._metadata, self._read(piece, request, on_cut_short)
        if piece:
            self.unit = piece.unit
        elif self._own.unit is None and (self._split_files or self._split_long):
            self._is_choosing = True
            shards = self._choose_unit(shards)
            self._is_choosing = False
        splitter = None if self.unit == "post" else Splitter(self.unit, self.language)
        most_rows = SLOW_SHARD_POSTS if self.is_slow else 2 * BATCH_ROWS
        packer, bundle = Packer(splitter, most_rows, min(self._shard_bytes, BLOCK_BYTES)), 0
        for shard in shards:
            # No shard spans two pieces, whether or not the input is read in pieces.
            if bundle != self._bundle:
                bundle = self._bundle
                yield from packer.flush()
            if metadata:
                shard = metadata.join(shard.to_columns(), self.name_of(shard.file))
            self._note_layout(shard.file, shard.layout)
            if splitter or isinstance(shard, DocumentShard):
                yield from packer.add(shard.to_columns())
            else:
                yield from packer.flush()
                yield from self._cut_small(shard) if self.is_slow else [shard]
        yield from packer.flush()
        self._cuts += splitter.cuts if splitter else 0

    def finish(self) -> None:
        super().finish()
        if self._metadata:
            self._metadata.report(strict=self._strict)
        if self._cuts:
            warn(
                f"A {self.unit} ran past {LONGEST[self.unit]:,} characters in {self._cuts:,} "
                f"places, and was cut there. Check that the texts mark where a {self.unit} ends."
            )

    def for_worker(self) -> Self:
        own = super().for_worker()
        if self._metadata:
            own._metadata = copy.copy(self._metadata)
            own._metadata.start(Request())
        return own

    def notes(self) -> dict[str, Any]:
        joined = self._metadata.notes() if self._metadata else None
        return super().notes() | {"files": self._text_files, "cuts": self._cuts, "joined": joined}

    def add_notes(self, notes: dict[str, Any]) -> None:
        super().add_notes(notes)
        self._text_files += notes["files"]
        self._cuts += notes["cuts"]
        if self._metadata:
            self._metadata.add_notes(notes["joined"])

    def settings(self) -> dict[str, Any]:
        return {
            "unit": self.unit,
            "documents": self._text_files > 0,
            "metadata": self._metadata_path,
            "metadata_key": self._own.metadata_key,
        }

    def describe(self, counts: dict[str, Any]) -> dict[str, Any]:
        is_split = self.unit != "post"
        passages = {
            "unit": self.unit,
            "automatic": self._own.unit is None and is_split,
            **counts,
            "text_files": self._text_files,
            "cuts": self._cuts,
            "splitter": installed_versions("sentencex") if is_split else None,
        }
        metadata = self._metadata.describe() if self._metadata else None
        return {"passages": passages, "metadata": metadata}

    def _member_shards(self, member: Stream, request: Request) -> Iterator[Shard]:
        if not self._has_documents:
            return file_shards(member, request)
        # Prose can pass for a table, so a .txt file that is known to be a document is not asked.
        is_known = member.suffix == ".txt" and "text" not in request.chosen
        if is_known and not self._own.documents:
            is_known = bool(self._metadata and self._metadata.row_of_file(member.name) is not None)
        return file_shards(member, request, self._document, is_document=is_known)

    def _document(self, text: Stream, request: Request) -> Iterator[Shard]:
        self._text_files += 1
        whole = self.unit == "post" and not (self._is_choosing and self._split_files)
        with open_document(text, request, whole=whole) as shard:
            yield shard

    def _choose_unit(self, shards: Iterator[Shard]) -> Iterator[Shard]:
        """Look at the first texts and set the unit. Return all the shards, from the first."""
        held: list[Shard] = []
        lengths: list[int] = []
        lines: list[int] = []
        seen = 0
        for shard in shards:
            held.append(shard)
            if isinstance(shard, DocumentShard):
                self.unit = "sentence" if self._split_files else "post"
                break
            texts = shard.to_columns().field("text")[: _SAMPLE_TEXTS - seen].to_pylist()
            seen += len(texts)
            own = [len((text or "").strip()) for text in texts]
            lengths += filter(None, own)
            if shard.layout.is_lines:
                lines += own
            is_enough = seen == _SAMPLE_TEXTS or sum(lengths) >= _SAMPLE_CHARACTERS
            if is_enough or len(held) == _SAMPLE_SHARDS:
                break
        many_files = len({shard.file for shard in held if shard.layout.is_lines}) > 1
        is_prose = many_files and lines.count(0) >= _BLANK_SHARE * len(lines)
        if is_prose and self._own.documents is None:
            raise ScmError(
                "The text files have many blank lines, as documents in paragraphs do. Taking each "
                "line for a post of its own would then make the intervals too narrow. Give "
                "--documents if each file is one text, or --no-documents if each line is a post."
            )
        median = median_low(lengths or [0])
        if self._split_long and self.unit == "post" and median > LONG_TEXT:
            self.unit = "sentence"
            warn(
                f"The texts are long (a median of {median:,} characters), so they were "
                "studied by sentence. To score each whole, give --unit post."
            )
        drained = (held.pop(0) for _ in range(len(held)))  # So that each can be freed once read.
        return chain(drained, shards)
