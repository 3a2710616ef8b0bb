"""Read a pandas DataFrame as a table, and write one as CSV."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.io.cells import to_cells, without_surrogates
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import csv_writer, refuse_to_replace, write_atomically
from scm_spacy.io.tables.base import BATCH_ROWS, Rows, Table


def open_frame(frame: pd.DataFrame) -> Table:
    def read(positions: Sequence[int]) -> Iterator[Rows]:
        for start in range(0, len(frame), BATCH_ROWS):
            part = frame.iloc[start : start + BATCH_ROWS]
            lines = list(range(start + 1, start + len(part) + 1))
            yield Rows(lines, [_cells(part.iloc[:, position]) for position in positions])

    header = [str(name) for name in frame.columns]
    nested = [str(name) for name, column in frame.items() if _is_nested(column)]
    return Table("the DataFrame", header, 0, read, nested=nested)


def _is_nested(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(column.dtype.pyarrow_dtype))
    kinds = set(map(type, column.to_numpy())) if column.dtype == object else ()
    return any(issubclass(kind, list | tuple | set | dict | np.ndarray) for kind in kinds)


def _cells(column: pd.Series) -> Strings:
    if getattr(column.dtype, "numpy_dtype", column.dtype) == "float32":
        # As a Python float, 0.7 would be 0.699999988, and fall short of a threshold.
        cells = to_cells(list(column.to_numpy("float32", na_value=float("nan"))))
    else:
        cells = to_cells(column.astype(object).where(column.notna(), None).tolist())
    try:
        return string_array(cells)
    except UnicodeEncodeError:
        return string_array([cell and without_surrogates(cell) for cell in cells])


def csv_output(output: PathInput | None, *inputs: object) -> Callable[[pd.DataFrame], None]:
    """Check an output before the work begins, and return what writes it. None writes nothing."""
    if output is None:
        return lambda frame: None
    path = user_path(output)
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise ScmError(f"The output {output} must be a file that ends in .csv.")
    refuse_to_replace([path], *inputs)

    def write(frame: pd.DataFrame) -> None:
        with write_atomically(path) as draft:
            write_csv(frame, draft)

    return write


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a DataFrame without its index, so that a spreadsheet runs no cell as a formula."""
    parts = range(0, max(len(frame), 1), 16 * BATCH_ROWS)
    batches = (_batch(frame.iloc[start : start + parts.step]) for start in parts)
    first = next(batches)
    with csv_writer(path, first.schema) as write:
        for batch in chain([first], batches):
            write(batch)


def _batch(frame: pd.DataFrame) -> pa.RecordBatch:
    arrays = []
    for _, column in frame.items():
        array = pa.array(column)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        arrays.append(array if pd.api.types.is_numeric_dtype(column) else array.cast(pa.string()))
    return pa.RecordBatch.from_arrays(arrays, list(frame.columns))
