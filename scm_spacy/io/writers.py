"""Write batches of rows as CSV, JSON lines or Parquet."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import bytes_of, string_array

Write = Callable[[pa.RecordBatch], None]
Writer = Callable[[Path, pa.Schema], AbstractContextManager[Write]]

_ROW_GROUP_BYTES = 16 << 20
_ROW_GROUP_BATCHES = 512
_FORMULA_STARTS = "=+-@\t\r"
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def writer_for(path: Path) -> Writer:
    writers = {
        ".csv": csv_writer,
        ".jsonl": _json_writer,
        ".ndjson": _json_writer,
        ".parquet": _parquet_writer,
    }
    if path.suffix.lower() not in writers:
        raise ScmError(f"The output {path} must end in .csv, .jsonl or .parquet.")
    return writers[path.suffix.lower()]


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return (
        f"'{text}" if text and text[0] in _FORMULA_STARTS and not _NUMBER.fullmatch(text) else text
    )


def _inert_column(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column
    offsets, data = bytes_of(column)
    if not np.isin(data[offsets[:-1][np.diff(offsets) > 0]], list(_FORMULA_STARTS.encode())).any():
        return column
    return string_array([text and inert(text) for text in column.to_pylist()])


@contextmanager
def csv_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    from pyarrow import csv

    names = [inert(name) for name in schema.names]
    cells = ['"{}"'.format(n.replace('"', '""')) if re.search('[,"\r\n]', n) else n for n in names]
    options = csv.WriteOptions(include_header=False)

    def write(batch: pa.RecordBatch) -> None:
        columns = [_inert_column(column) for column in batch.columns]
        csv.write_csv(pa.RecordBatch.from_arrays(columns, schema=schema), file, options)

    with pa.OSFile(str(path), "wb") as file:
        file.write(f"{','.join(cells)}\n".encode())
        yield write


@contextmanager
def _json_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    def write(batch: pa.RecordBatch) -> None:
        file.write(msgspec.json.Encoder().encode_lines(batch.to_pylist()))

    with path.open("wb") as file:
        yield write


@contextmanager
def _parquet_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    import pyarrow.parquet as pq

    held: list[pa.RecordBatch] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if held:
            writer.write_table(pa.Table.from_batches(held, schema))
        held.clear()
        size = 0

    def write(batch: pa.RecordBatch) -> None:
        nonlocal size
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES or len(held) >= _ROW_GROUP_BATCHES:
            flush()

    # Dictionaries and statistics would more than double the time for little gain in size.
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        yield write
        flush()
