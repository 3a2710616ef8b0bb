"""The inputs of a run, as one sequence of shards.

A *shard* is a stretch of records that can be read and scored on its own. Files, the members of
archives, standard input and DataFrames all become shards, so nothing later tells them apart.
A *piece* is as much of the input as one worker of a cluster reads at a time.
"""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from scm_spacy.corpus.cluster.division import Portion, TextDivision, division_of
from scm_spacy.errors import OutOfReach, ScmError, held_warnings, listing, warn
from scm_spacy.io.arrow import bytes_of, number_array
from scm_spacy.io.files import (
    STDIN,
    File,
    FileChooser,
    PathInput,
    locate,
    open_file,
    path_from_input,
    short_paths,
    stamp,
)
from scm_spacy.io.layout import JOINED, Layout, Request
from scm_spacy.io.posts import ColumnShard, Readable
from scm_spacy.io.shards import Shard, file_shards, table_shards
from scm_spacy.io.streams import Stream, unpack
from scm_spacy.io.tally import Tally
from scm_spacy.io.urls import Url

if TYPE_CHECKING:
    import pandas as pd

#: Files, folders, patterns, URLs or `-` for standard input; or a DataFrame; or a Series of texts.
PostsInput: TypeAlias = "PathInput | Iterable[PathInput | Url] | pd.DataFrame | pd.Series"
#: In slow work a whole shard would take minutes, with no progress shown and nothing saved.
SLOW_SHARD_POSTS = 512
# Small files make a piece together, up to either of these.
_BUNDLE_BYTES, _BUNDLE_FILES = 8 << 20, 256
_UNSEEN = (
    "A Dask worker does not see {} as this machine does, so this machine sends the workers its "
    "posts, which is slower. Give files that they share, or a URL that they can read."
)


@dataclass(frozen=True)
class Piece:
    #: Their places among the inputs' `files`.
    files: range
    size: int
    #: The run's unit, which is settled before any piece is read.
    unit: str
    #: If it is only a part of its one file.
    portion: Portion | None = None


class Inputs:
    """Finds the files that `given` means. The run's own `outputs` are never among them.

    For `slow` work, such as a transformer's, shards are cut small. Where the work grows with the
    length of the texts, a small shard also ends once it has `shard_bytes` of them. A file that
    is read `beside` the posts, such as their metadata, is not one of them, wherever it lies.
    """

    def __init__(
        self,
        given: PostsInput,
        outputs: Iterable[Path] = (),
        *,
        slow: bool = False,
        shard_bytes: float = math.inf,
        beside: File | None = None,
    ) -> None:
        self.is_slow, self._shard_bytes, self._beside = slow, shard_bytes, beside
        self._chooser = FileChooser(tuple(path.resolve() for path in outputs))
        #: The DataFrame that was given, if any.
        self.frame: Any = None
        #: The files, folders and patterns that were given, and the files of posts that they mean.
        self.named: list[PathInput | Url] = [beside] if beside else []
        self.files: list[File] = []
        #: The share of the input that was read, where its size is known.
        self.share_read: float | None = None
        #: The files, grouped by how each was read.
        self.layouts: list[dict[str, Any]] = []
        self._shown: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._noted_file: str | None = None
        self._share_cut = 0.0
        #: What a row is. It is settled before the first shard is given out.
        self.unit = "post"
        #: The first file of the bundle that is being read.
        self._bundle = 0
        #: Only a worker's copy has these: each file that it has read, with its layout.
        self._layouts_seen: list[tuple[str, Layout]] | None = None
        if hasattr(given, "iloc"):
            self.frame = given.to_frame("text") if given.ndim == 1 else given  # type: ignore[union-attr,operator]
            return
        paths: Any = [given] if isinstance(given, str | os.PathLike) else given
        paths = list(paths)
        self.named += paths
        self.files = self._chooser.find(paths)
        if beside:
            self.files = [file for file in self.files if file.resolve() != beside.resolve()]
        if not self.files:
            raise ScmError("No input was given.")
        seen = set[File](self._chooser.outputs)
        for file in self.files:
            if file.resolve() in self._chooser.outputs:
                raise ScmError(f"{file} is both an input and the output. Give another -o.")
            if file.resolve() in seen:
                warn(f"{file} is given more than once, so its records are read more than once.")
            seen.add(file.resolve())

    def shards(self, request: Request, on_cut_short: Callable[[str], None]) -> Iterator[Readable]:
        """The shards of all inputs. `on_cut_short` is told of each file that ends too early."""
        yield from self.shards_of(None, self.start(request), on_cut_short)
        self.finish()

    def start(self, request: Request) -> Request:
        """Begin a pass over the input. Return the request to give to `shards_of`."""
        self._places = [file.absolute() for file in self.files]
        self._stamps = [None if file == STDIN else stamp(file) for file in self.files]
        self._short = short_paths(list(map(str, self._places)))
        self._sizes = [one[0] if one else 0 for one in self._stamps]
        self._bundles = _bundles(self._sizes)
        return request

    def shards_of(
        self, piece: Piece | None, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Readable]:
        """The shards of a piece, or with None, of all the input."""
        return self._whole_posts(piece, request, on_cut_short)

    def finish(self) -> None:
        """End a pass over the input, with what is known only then."""
        passed_over = dict.fromkeys(self._chooser.passed_over)
        if passed_over:
            warn(f"Not read, since they do not look like posts: {listing(passed_over)}.")

    def suits_workers(self) -> bool:
        """Whether a cluster's workers could read it."""
        return bool(self.files) and all(file != STDIN and file.is_file() for file in self.files)

    def pieces(self) -> list[Piece]:
        return [Piece(x, sum(self._sizes[x.start : x.stop]), self.unit) for x in self._bundles]

    def check_unchanged(self, piece: Piece) -> None:
        """Several tasks that share a file might otherwise each read another version of it."""
        for number in piece.files:
            place = self._places[number]
            if stamp(place.afresh() if isinstance(place, Url) else place) != self._stamps[number]:
                raise ScmError(
                    f"{self.files[number]} changed while the workers read it. Run the same "
                    "command again, or if it is still being written, give a copy of it."
                )

    def for_worker(self) -> Self:
        """A copy that keeps `notes` of its own, and reads only the very files that this found."""
        own = copy.copy(self)
        own._chooser, own._names = FileChooser(self._chooser.outputs), {}
        own._noted_file, own._layouts_seen = None, []
        return own

    def notes(self) -> dict[str, Any]:
        """What a worker's copy has learnt of its piece."""
        return {"layouts": self._layouts_seen, "passed_over": self._chooser.passed_over}

    def add_notes(self, notes: dict[str, Any]) -> None:
        """Go on as if this had read the next piece itself."""
        self._chooser.passed_over += notes["passed_over"]
        for file, layout in notes["layouts"]:
            self._note_layout(file, layout)

    def settings(self) -> dict[str, Any]:
        """The options of reading that `run.json` lists among the settings."""
        return {}

    def describe(self, counts: dict[str, Any]) -> dict[str, Any]:
        """What else `run.json` says of the reading, given the `counts` of its passages."""
        return {}

    def name_of(self, file: str) -> str:
        """The field `file`: a file's name, with only the folders that tell it from the others.

        A member of an archive has its path there, after the archive's name.
        """
        return self._names.get(file, file)

    def _whole_posts(
        self, piece: Piece | None, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Shard]:
        for shard in self._read(piece, request, on_cut_short):
            self._note_layout(shard.file, shard.layout)
            yield from self._cut_small(shard) if self.is_slow else [shard]

    def _read(
        self, piece: Piece | None, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Shard]:
        if not self.files:
            yield from self._frame_shards(request)
            return
        done, total = 0, piece.size if piece else sum(self._sizes)
        portion = piece.portion if piece else None
        for bundle in [piece.files] if piece else self._bundles:
            self._bundle = bundle.start
            for number in bundle:
                for shard, read in self._file_shards(number, portion, request, on_cut_short):
                    # A piece's share means nothing to the run's own progress.
                    if self._sizes[number] and (piece is None or self._layouts_seen is not None):
                        self.share_read = min((done + read) / max(total, 1), 1)
                    yield shard
                done += self._sizes[number]

    def shown(self, file: str) -> str:
        """A file's name for what users share: without the folders above the input that holds it."""
        if file not in self._shown:
            self._shown[file] = path_from_input(file, self._absolute_folders)
        return self._shown[file]

    @cached_property
    def _absolute_folders(self) -> set[Path]:
        paths = (path for path in map(locate, self.named) if isinstance(path, Path))
        return {path for path in paths if path.is_absolute() and path.is_dir()}

    def _frame_shards(self, request: Request) -> Iterator[Shard]:
        from scm_spacy.io.tables.frames import open_frame

        for shard in table_shards(open_frame(self.frame), request):
            self.share_read = shard.to_columns().lines[-1] / len(self.frame)
            yield shard

    def _file_shards(
        self,
        number: int,
        portion: Portion | None,
        request: Request,
        on_cut_short: Callable[[str], None],
    ) -> Iterator[tuple[Shard, float]]:
        """Each comes with about as many of the file's bytes as have been read."""
        size = portion.size if portion else self._sizes[number]
        with self.open(number, portion.offset if portion else 0) as stream:
            for member in [stream] if portion else unpack(stream, self._is_wanted):
                named = self._request_for(number, stream, member, request)
                shards = portion.shards(member) if portion else self._member_shards(member, named)
                for shard in shards:
                    share = stream.share_read
                    yield shard, stream.bytes_read if share is None else share * size
            if stream.cut_short:
                on_cut_short(stream.name)

    def _request_for(self, number: int, file: Stream, member: Stream, request: Request) -> Request:
        short = Path(self._short[str(self._places[number])]).as_posix()
        name = file.name if self.files[number] == STDIN else short
        name = name.encode(errors="backslashreplace").decode()
        self._names[member.name] = name + member.name.removeprefix(file.name)
        return replace(request, file=self._names[member.name])

    def division(self, number: int, request: Request, about: int) -> TextDivision | list[Portion]:
        """As `division_of`, for one of the `files`. Any fault is left for the reading to report."""
        with held_warnings() as warnings, suppress(ScmError), self.open(number) as stream:
            if next(unpack(stream, self._is_wanted), None) is stream:
                named = self._request_for(number, stream, stream, request)
                return division_of(stream, self._member_shards(stream, named), warnings, about)
        return []

    @contextmanager
    def open(self, number: int, offset: int = 0) -> Iterator[Stream]:
        """Open one of the `files`."""
        file, place = self.files[number], self._places[number]
        with ExitStack() as stack:
            if self._layouts_seen is None:
                yield stack.enter_context(open_file(file, place, offset))
                return
            try:
                place = place.afresh() if isinstance(place, Url) else place
                found = stamp(place)
                # A server that names no version may have two files of one size at one address.
                is_same = found and found[1] and found == self._stamps[number]
                stream = stack.enter_context(open_file(file, place, offset)) if is_same else None
            except ScmError:
                stream = None
            if stream is None:
                raise OutOfReach(_UNSEEN.format(file))
            yield stream

    def _is_wanted(self, archive: str, member: str) -> bool:
        is_beside = self._beside is not None and Path(member).name == self._beside.name
        return not is_beside and self._chooser.wanted(archive, member)

    def _member_shards(self, member: Stream, request: Request) -> Iterator[Shard]:
        return file_shards(member, request)

    def _cut_small(self, shard: Shard) -> Iterator[Shard]:
        parts, read = list(_parts_of(shard.to_columns(), self._shard_bytes)), self.share_read
        for number, part in enumerate(parts, 1):
            if read is not None:
                self.share_read = self._share_cut + (read - self._share_cut) * number / len(parts)
            yield part
        self._share_cut = read or 0.0

    def _note_layout(self, file: str, layout: Layout) -> None:
        if file == self._noted_file:
            return
        self._noted_file = file
        if self._layouts_seen is not None:
            self._layouts_seen.append((file, layout))
            return
        columns = {name: used for name, used in layout.fields.items() if name != "cut_short"}
        columns |= {name: [JOINED + column] for name, column in layout.joined_fields.items()}
        about = {"format": layout.source, "columns": columns, "date_order": layout.date_order}
        for known in self.layouts:
            if known.items() >= about.items():
                known["files"].append(self.shown(file))
                return
        self.layouts.append({**about, "files": [self.shown(file)]})


def _bundles(sizes: list[int]) -> list[range]:
    """Runs of files, of which a large one is alone in its own."""
    starts, held = [0], 0
    for number, size in enumerate(sizes):
        is_full = held + size > _BUNDLE_BYTES or number - starts[-1] == _BUNDLE_FILES
        if number and is_full:
            starts.append(number)
            held = 0
        held += size
    return [range(*bounds) for bounds in pairwise([*starts, len(sizes)])]


def _parts_of(shard: ColumnShard, most_bytes: float) -> Iterator[ColumnShard]:
    """Each rejected record goes with the part that it lies in, so that rows keep their numbers."""
    offsets, ends = bytes_of(shard.field("text"))[0], [0]
    while len(ends) == 1 or ends[-1] < len(shard.lines):
        full = int(np.searchsorted(offsets, offsets[ends[-1]] + float(most_bytes)))
        ends.append(min(max(full, ends[-1] + 1), ends[-1] + SLOW_SHARD_POSTS, len(shard.lines)))
    starts = ends[:-1]
    tallies = [replace(shard.tally, rejects=[]), *(Tally() for _ in starts[1:])]
    for reject in shard.tally.rejects:
        part = np.searchsorted(shard.lines[starts[1:]], reject.line, side="right")
        tallies[part].rejects.append(reject)
    for start, end, tally in zip(starts, ends[1:], tallies, strict=True):
        rows = np.arange(start, end)
        # Copied, since a slice would take the whole column's buffer with it to a worker.
        columns = {name: column.take(number_array(rows)) for name, column in shard.columns.items()}
        yield replace(shard, lines=shard.lines[rows], columns=columns, tally=tally)
