"""Read a table from Parquet. A field of a struct is a column with a dotted name.

Spark, Arrow and DuckDB move a column into the names of folders, as in `country=US/`. Such
*partitions* are read as columns too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.io.cells import to_cells
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import BATCH_ROWS, Rows, Table, plain_name
from scm_spacy.io.tally import MAX_RECORD_BYTES

_Path = tuple[str, ...]
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# No batch spans two runs of row groups, each of which holds this much once it is unpacked.
_RUN_BYTES = 16 << 20


def is_parquet(stream: Stream) -> bool:
    return stream.peek(5) == b"PAR1\x15" or (stream.peek(4) == b"PAR1" and stream.suffix != ".txt")


def row_group_runs(stream: Stream, least_bytes: int) -> list[tuple[range, int]]:
    """Runs of row groups that `open_parquet` can read apart, each with its bytes in the file."""
    with _open(stream) as file:
        groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
    stored = [sum(g.column(i).total_compressed_size for i in range(g.num_columns)) for g in groups]
    short = _runs([group.total_byte_size for group in groups], _RUN_BYTES)
    long = _runs([sum(stored[run.start : run.stop]) for run in short], least_bytes)
    runs = [range(short[run[0]].start, short[run[-1]].stop) for run in long]
    return [(run, sum(stored[run.start : run.stop])) for run in runs]


def _runs(sizes: list[int], least: int) -> list[range]:
    starts, held = [], least
    for number, size in enumerate(sizes):
        if held >= least:
            starts.append(number)
            held = 0
        held += size
    return [range(*bounds) for bounds in pairwise([*starts, len(sizes)])]


def _open(stream: Stream) -> Any:
    import pyarrow.parquet as pq

    with _explained(stream):
        return pq.ParquetFile(
            stream.path if isinstance(stream.path, Path) else stream.seekable(),
            buffer_size=BLOCK_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            # Spark's dates are otherwise read as nanoseconds, which wrap around after 2262.
            coerce_int96_timestamp_unit="ms",
        )


def open_parquet(stream: Stream, row_groups: range | None = None) -> Table:
    """The table, or only its rows in one of the `row_group_runs`."""
    file = _open(stream)
    leaves = list(_leaves(file.schema_arrow))
    paths = [path for path, _ in leaves]
    header = [".".join(path) for path in paths]
    nested = [".".join(path) for path, kind in leaves if pa.types.is_nested(kind)]
    own = set(map(plain_name, header))
    partitions = {k: v for k, v in _partitions(stream.name).items() if plain_name(k) not in own}
    metadata = file.metadata
    # Some writers leave the footer's own count of rows at 0.
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    rows, size = sum(g.num_rows for g in groups), sum(g.total_byte_size for g in groups)
    if any(group.total_byte_size > MAX_RECORD_BYTES * max(group.num_rows, 1) for group in groups):
        raise ScmError(
            f"{stream.name} has a row over the limit of {MAX_RECORD_BYTES >> 20} MiB. "
            "Write it again without that row, or split its text."
        )
    # Long documents get short batches.
    batch_rows = max(16, min(BATCH_ROWS, 8 * BLOCK_BYTES * rows // (size + 1)))

    def column(batch: pa.RecordBatch, position: int) -> Strings:
        if position < len(paths):
            return _cells(batch, paths[position])
        return string_array([list(partitions.values())[position - len(paths)]] * len(batch))

    def read(positions: Sequence[int]) -> Iterator[Rows]:
        wanted = range(len(groups)) if row_groups is None else row_groups
        first, last = (sum(g.num_rows for g in groups[:end]) for end in (wanted.start, wanted.stop))
        done, names = first, sorted({header[i] for i in positions if i < len(paths)})
        runs = _runs([group.total_byte_size for group in groups], _RUN_BYTES)
        batches = (
            file.iter_batches(batch_rows, list(run), names, use_threads=False)
            for run in runs
            if run.start in wanted
        )
        with _explained(stream), ExitStack() as at_end:
            at_end.callback(file.close, force=True)
            for batch in chain.from_iterable(batches):
                lines = list(range(done + 1, done + len(batch) + 1))
                done += len(batch)
                stream.share_read = (done - first) / max(last - first, done - first, 1)
                yield Rows(lines, [column(batch, position) for position in positions])
        values = (group.column(i).num_values for group in groups for i in range(group.num_columns))
        is_short = done < last or (last == rows and done < metadata.num_rows)
        if is_short or (last == rows and not done and any(values)):
            raise _damaged(stream, "its counts of rows disagree")

    return Table(stream.name, [*header, *partitions], 0, read, nested=nested)


def _partitions(file: str) -> dict[str, str | None]:
    """The values in the folders named `key=value` that lie right above a file."""
    found: dict[str, str | None] = {}
    for folder in reversed(re.split(r"[/\\]", file)[:-1]):
        key, is_partition, value = folder.partition("=")
        if not (key and is_partition):
            break
        found.setdefault(unquote(key), None if value == _NO_PARTITION else unquote(value))
    return dict(reversed(found.items()))


def _damaged(stream: Stream, cause: object) -> ScmError:
    return ScmError(
        f"{stream.name} is damaged or incomplete Parquet ({cause}). Download or write it again."
    )


@contextmanager
def _explained(stream: Stream) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise _damaged(stream, error) from None


def _leaves(fields: Iterable[pa.Field], parent: _Path = ()) -> Iterator[tuple[_Path, pa.DataType]]:
    """The path and type of each field that is not a struct."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from _leaves(field.type, (*parent, field.name))
        else:
            yield (*parent, field.name), field.type


def _cells(batch: pa.RecordBatch, path: _Path) -> Strings:
    column = batch.column(path[0])
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type):
        # Dropping the zone leaves UTC.
        return column.cast(pa.timestamp("s"), safe=False).cast(pa.string())
    if pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string()):
        column.validate(full=True)
        # A null under a struct may still have its bytes.
        if len(path) == 1:
            return column.cast(pa.string())
    if pa.types.is_float32(column.type):
        return string_array(to_cells(list(column.to_numpy(zero_copy_only=False))))
    return string_array(to_cells(column.to_pylist()))
