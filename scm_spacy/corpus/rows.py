"""Deliver the rows of a run, as a DataFrame or as a file. `score`, `portray` and `detect` do."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pyarrow as pa

from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.corpus.workspace import workspace
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.arrow import number_array, string_array
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import output_path, refuse_to_replace, write_record, writer_for

if TYPE_CHECKING:
    import pandas as pd


_PLACE = pa.field("passage", pa.int32(), nullable=False)


class Rows(Protocol):
    """One run over posts."""

    @property
    def options(self) -> PostOptions: ...

    @property
    def files(self) -> Sequence[object]:
        """What is read beside the posts, and so must not be replaced."""

    @property
    def inputs(self) -> Inputs: ...

    @property
    def schema(self) -> pa.Schema: ...

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        """The rows of `schema`, but with no `passage`, and with no `id` if the input has none."""

    def record(self, warnings: list[str]) -> dict[str, Any]:
        """The record of the run, once `parts` has ended."""


#: It is given the files to be written, which must not be among the inputs.
Start = Callable[[Sequence[Path]], Rows]


def with_places(schema: pa.Schema) -> pa.Schema:
    """The schema of rows that are passages."""
    if _PLACE.name in schema.names:
        raise ScmError(f"The column {_PLACE.name!r} would hide the passages' numbers. Rename it.")
    return schema.insert(1, _PLACE)


def kept_columns(keep: Sequence[str], results: Collection[str]) -> tuple[str, ...]:
    """The columns of `--keep` for a detector's rows, which have the `id` in any case."""
    kept = tuple(dict.fromkeys(name for name in keep if name != "id"))
    clash = [name for name in ("id", *kept) if name in results]
    if clash:
        raise ScmError(f"The column {listing(clash)} is also a result of the model. Rename it.")
    return kept


def warn_of_retweets(run: Run, kept: Sequence[str]) -> None:
    retweets = run.record()["counts"]["among_posts"]["retweets"]
    if retweets and "text" in kept and "retweet" not in kept:
        warn(
            f"{retweets:,} posts are retweets, which their text may not show. Add --keep "
            "retweet, or a later --drop-retweets can miss them."
        )


def rows_as_frame(start: Start) -> pd.DataFrame:
    with logged_warnings() as warnings, TemporaryDirectory() as scratch:
        rows = start([])
        parts = list(rows.parts(rows.options.execution(), Path(scratch)))
    frame: pd.DataFrame = pa.Table.from_batches(map(_with_ids, parts), rows.schema).to_pandas()
    if rows.inputs.frame is not None and parts:
        positions = np.concatenate([part.numbers for part in parts]) - 1
        frame.index = rows.inputs.frame.index[positions]
    frame.attrs["record"] = rows.record(warnings)
    return frame


def rows_to_file(start: Start, output: PathInput) -> dict[str, Any]:
    path = output_path(output)
    writer = writer_for(path)
    if path.is_dir():
        raise ScmError(f"The output {path} is a folder. Give the name of a file.")
    record_name, rejects = f"{path.name}.run.json", f"{path.name}.rejects.jsonl"
    with logged_warnings() as warnings:
        written = [path, path.with_name(record_name), path.with_name(rejects)]
        rows = start(written)
        refuse_to_replace(written, rows.inputs.named, rows.files)
        with workspace(
            path.with_name(f".{path.name}.scm-work"), path, rows.options.elsewhere
        ) as space:
            with writer(space.drafts / path.name, rows.schema) as write:
                for part in rows.parts(rows.options.execution(space, rejects), space.scratch):
                    write(_with_ids(part))
            record = rows.record(warnings) | {"bytes": (space.drafts / path.name).stat().st_size}
            write_record(record, space.drafts / record_name)
            space.publish(path.parent, record_name, [rejects])
    return record


def _with_ids(part: Scored) -> pa.RecordBatch:
    """Where the input has no ids, the row number stands in. A passage's place follows the id."""
    rows = part.scores
    if rows.schema.names[0] != "id":
        rows = rows.add_column(0, "id", string_array(list(map(str, part.numbers.tolist()))))
    return rows if part.places is None else rows.add_column(1, _PLACE, number_array(part.places))
