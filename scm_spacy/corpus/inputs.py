"""The inputs of a run, as one sequence of shards.

A *shard* is a stretch of records that can be read and scored on its own. Files, the members of
archives, standard input and DataFrames all become shards, so nothing later tells them apart.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import bytes_of, number_array
from scm_spacy.io.files import (
    STDIN,
    FileChooser,
    PathInput,
    open_file,
    path_from_input,
    short_paths,
    user_path,
)
from scm_spacy.io.layout import JOINED, Request
from scm_spacy.io.posts import ColumnShard, Readable
from scm_spacy.io.shards import Shard, file_shards, table_shards
from scm_spacy.io.streams import Stream, unpack
from scm_spacy.io.tally import Tally

if TYPE_CHECKING:
    import pandas as pd

#: Files, folders, patterns or `-` for standard input; or a DataFrame; or a Series of texts.
PostsInput: TypeAlias = "PathInput | Iterable[PathInput] | pd.DataFrame | pd.Series"
#: In slow work a whole shard would take minutes, with no progress shown and nothing saved.
SLOW_SHARD_POSTS = 512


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
        beside: Path | None = None,
    ) -> None:
        self._slow, self._shard_bytes, self._beside = slow, shard_bytes, beside
        self._chooser = FileChooser(tuple(path.resolve() for path in outputs))
        #: The DataFrame that was given, if any.
        self.frame: Any = None
        #: The files, folders and patterns that were given, and the files of posts that they mean.
        self.named: list[PathInput] = [beside] if beside else []
        self.files: list[Path] = []
        #: The share of the input that was read, where its size is known.
        self.share_read: float | None = None
        #: The files, grouped by how each was read.
        self.layouts: list[dict[str, Any]] = []
        self._shown: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._noted_file: str | None = None
        self._share_cut = 0.0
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
        seen = set(self._chooser.outputs)
        for file in self.files:
            if file.resolve() in self._chooser.outputs:
                raise ScmError(f"{file} is both an input and the output. Give another -o.")
            if file.resolve() in seen:
                warn(f"{file} is given more than once, so its records are read more than once.")
            seen.add(file.resolve())

    def shards(self, request: Request, on_cut_short: Callable[[str], None]) -> Iterator[Readable]:
        """The shards of all inputs. `on_cut_short` is told of each file that ends too early."""
        return self._whole_posts(request, on_cut_short)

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
        self, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Shard]:
        for shard in self._read(request, on_cut_short):
            self._note_layout(shard)
            yield from self._cut_small(shard) if self._slow else [shard]

    def _read(self, request: Request, on_cut_short: Callable[[str], None]) -> Iterator[Shard]:
        if self.files:
            yield from self._file_shards(request, on_cut_short)
        else:
            yield from self._frame_shards(request)
        passed_over = dict.fromkeys(self._chooser.passed_over)
        if passed_over:
            warn(f"Not read, since they do not look like posts: {listing(passed_over)}.")

    def shown(self, file: str) -> str:
        """A file's name for what users share: without the folders above the input that holds it."""
        if file not in self._shown:
            self._shown[file] = path_from_input(file, self._absolute_folders)
        return self._shown[file]

    @cached_property
    def _absolute_folders(self) -> set[Path]:
        return {path for path in map(user_path, self.named) if path.is_absolute() and path.is_dir()}

    def _frame_shards(self, request: Request) -> Iterator[Shard]:
        from scm_spacy.io.tables.frames import open_frame

        for shard in table_shards(open_frame(self.frame), request):
            self.share_read = shard.to_columns().lines[-1] / len(self.frame)
            yield shard

    def _file_shards(
        self, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Shard]:
        sizes = [
            file.stat().st_size if file != STDIN and file.is_file() else 0 for file in self.files
        ]
        done, total = 0, sum(sizes)
        short = short_paths([str(file.absolute()) for file in self.files])
        for file, size in zip(self.files, sizes, strict=True):
            with open_file(file) as stream:
                name = (
                    stream.name if file == STDIN else Path(short[str(file.absolute())]).as_posix()
                )
                name = name.encode(errors="backslashreplace").decode()
                for member in unpack(stream, self._is_wanted):
                    self._names[member.name] = name + member.name.removeprefix(stream.name)
                    named = replace(request, file=self._names[member.name])
                    for shard in self._member_shards(member, named):
                        if size:
                            share = stream.share_read
                            read = stream.bytes_read if share is None else share * size
                            self.share_read = (done + read) / total
                        yield shard
                if stream.cut_short:
                    on_cut_short(stream.name)
            done += size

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

    def _note_layout(self, shard: Shard) -> None:
        if shard.file == self._noted_file:
            return
        self._noted_file, layout = shard.file, shard.layout
        columns = {name: used for name, used in layout.fields.items() if name != "cut_short"}
        columns |= {name: [JOINED + column] for name, column in layout.joined_fields.items()}
        about = {"format": layout.source, "columns": columns, "date_order": layout.date_order}
        for known in self.layouts:
            if known.items() >= about.items():
                known["files"].append(self.shown(shard.file))
                return
        self.layouts.append({**about, "files": [self.shown(shard.file)]})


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
