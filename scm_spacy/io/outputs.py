"""Write what a command produces: tables of results, and the record of the run.

No run may lose a user's data. So `refuse_to_replace` and `check_folder` look at the outputs before
the work begins, and `write_atomically` replaces a file only with a complete one.

The record is `run.json` on disk, and `record` on a result. It says what was run and with which
versions, and it tells a later run of the same command which files it may replace.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.errors import ScmError, listing, logged_warnings, too_new
from scm_spacy.io.arrow import bytes_of, string_array
from scm_spacy.io.files import STDIN, FileChooser, PathInput, user_path, without_folders
from scm_spacy.keywords import Function
from scm_spacy.versions import versions

Write = Callable[[pa.RecordBatch], None]
Writer = Callable[[Path, pa.Schema], AbstractContextManager[Write]]

RECORD = "run.json"
FORMAT_VERSION = 1

_FILE_ENDING = re.compile(r"(?i)\.(csv|tsv|txt|jsonl?|parquet|xlsx|spacy|html|png|svg|pdf)")
_URL_AS_PATH = re.compile(r"[A-Za-z]\w+:/")
_ROW_GROUP_BYTES = 16 << 20
_ROW_GROUP_BATCHES = 512
_FORMULA_STARTS = "=+-@\t\r"
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def output_path(given: PathInput) -> Path:
    """An output is moved into place whole, which takes a file system."""
    path = user_path(given)
    if _URL_AS_PATH.match(path.as_posix()):
        raise ScmError("The output cannot be a URL. Give a path, and copy the result from there.")
    return path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a draft path beside `path`, and move the draft there if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_to_replace(
    outputs: Iterable[PathInput], *inputs: object, own: Iterable[Path] = ()
) -> None:
    """Stop if one of the `outputs` is a file that the `inputs` name, or hold, or match.

    The inputs are options as the user gave them: files, folders, patterns, or lists of these.
    Anything else, such as None, a DataFrame or the name of a bundled list, is passed over.
    An earlier run's `own` files count as inputs if they are named, but not in a folder.
    """
    existing = {_identity(path): path for path in map(user_path, outputs) if path.is_file()}
    if not existing:
        return
    chooser = FileChooser(tuple(path.resolve() for path in own))
    for given in _paths(inputs):
        try:
            files = chooser.find([given])
        except (OSError, ValueError):  # It is no path, or one that its reader will refuse.
            continue
        for file in files:
            output = existing.get(_identity(file)) if isinstance(file, Path) else None
            if output is not None:
                among = "" if user_path(given) == file else f", as part of {given},"
                raise ScmError(
                    f"{output} is both an input{among} and the output, which would replace it. "
                    "Give another -o."
                )


def check_folder(
    output: PathInput, command: str, names: Iterable[str], inputs: Iterable[object]
) -> Path:
    """Return the folder `output`, or stop if writing the files `names` there would lose data.

    Only what an earlier run of `command` wrote may be replaced. If that run's record lists its
    `outputs`, no other file counts as its own. `inputs` are as for `refuse_to_replace`.
    """
    folder, names = output_path(output), list(names)
    if folder.is_file() or (_FILE_ENDING.fullmatch(folder.suffix) and not folder.is_dir()):
        raise ScmError(f"The output {output} names a file. Give a folder: several are written.")
    earlier = read_record(folder)
    ours = [RECORD, *earlier.get("outputs", names)] if earlier.get("command") == command else []
    paths = [folder / name for name in (*names, RECORD)]
    taken = [path for path in paths if path.exists() and path.name not in ours]
    if taken:
        raise ScmError(f"Writing to {output} would replace {listing(taken)}. Give another folder.")
    refuse_to_replace(paths, *inputs, own=paths)
    return folder


def check_outputs(output: PathInput, command: str, names: Sequence[str], *inputs: object) -> Path:
    """`check_folder` for a command that would read its own earlier files in an input folder."""
    folder = check_folder(output, command, names, inputs)
    refuse_to_replace([folder / name for name in (*names, RECORD)], *inputs)
    return folder


def _paths(given: object) -> Iterator[PathInput]:
    if isinstance(given, str | os.PathLike) and os.fspath(given):
        yield given
    elif isinstance(given, list | tuple | set):
        for one in given:
            yield from _paths(one)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under every name: links, another case, or standard input redirected from it."""
    try:
        status = os.fstat(0) if path == STDIN else path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def new_record(command: str, warnings: Iterable[str], **content: Any) -> dict[str, Any]:
    """The record of a run that has just finished.

    It holds only JSON's types, so that it equals its own file. Users share it, so absolute paths
    lose their folders.
    """
    record = {
        "version": FORMAT_VERSION,
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        **content,
        "warnings": list(warnings),
    }
    return plain_record(record)


def plain_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """A part of a record in JSON's types, and with no folders in its absolute paths."""
    as_json = msgspec.json.decode(msgspec.json.encode(record, enc_hook=_to_json))
    return dict(without_folders(as_json))


def _to_json(value: Any) -> Any:
    """For NumPy's numbers, and for paths."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def recorded(command: str) -> Callable[[Function], Function]:
    """Give a function's DataFrame `attrs["record"]`, of its warnings and its other `attrs`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def with_record(*arguments: Any, **options: Any) -> Any:
            with logged_warnings() as warnings:
                table = function(*arguments, **options)
            table.attrs = {"record": new_record(command, warnings, **table.attrs)}
            return table

        return cast(Function, with_record)

    return decorate


def read_record(folder: Path) -> dict[str, Any]:
    """The record in a folder, or an empty one if there is none."""
    try:
        record = msgspec.json.decode((folder / RECORD).read_bytes())
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return {}
    match record:
        case {"version": int(version), "versions": {"scm_spacy": _}} if version > FORMAT_VERSION:
            raise too_new(folder / RECORD)
    return record if isinstance(record, dict) else {}


def write_record(record: Mapping[str, Any], path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def writer_for(path: Path) -> Writer:
    """The writer of the format that a path's ending names."""
    writers = {".csv": csv_writer, ".parquet": _parquet_writer}
    writers |= dict.fromkeys((".jsonl", ".ndjson"), _json_writer)
    if path.suffix.lower() not in writers:
        raise ScmError(f"The output {path} must end in .csv, .jsonl or .parquet.")
    return writers[path.suffix.lower()]


@contextmanager
def csv_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    with pa.OSFile(str(path), "wb") as file:
        file.write(csv_header(schema))
        yield functools.partial(write_csv_rows, file, schema)


def csv_header(schema: pa.Schema) -> bytes:
    """Arrow would put every name in quotes."""
    names = [_escape_formula(name) for name in schema.names]
    cells = ['"{}"'.format(n.replace('"', '""')) if re.search('[,"\r\n]', n) else n for n in names]
    return f"{','.join(cells)}\n".encode()


def write_csv_rows(file: Any, schema: pa.Schema, batch: pa.RecordBatch) -> None:
    from pyarrow import csv

    columns = [_escape_formulas(column) for column in batch.columns]
    options = csv.WriteOptions(include_header=False)
    csv.write_csv(pa.RecordBatch.from_arrays(columns, schema=schema), file, options)


def _escape_formula(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    is_formula = text and text[0] in _FORMULA_STARTS and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _escape_formulas(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column
    offsets, data = bytes_of(column)
    first_bytes = data[offsets[:-1][np.diff(offsets) > 0]]
    if not np.isin(first_bytes, list(_FORMULA_STARTS.encode())).any():
        return column
    return string_array([text and _escape_formula(text) for text in column.to_pylist()])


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

    def write(batch: pa.RecordBatch) -> None:
        nonlocal held, size
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES or len(held) >= _ROW_GROUP_BATCHES:
            writer.write_table(pa.Table.from_batches(held, schema))
            held, size = [], 0

    with pq.ParquetWriter(path, schema, write_statistics=False, **_encodings(schema)) as writer:
        yield write
        if held:
            writer.write_table(pa.Table.from_batches(held, schema))


def _encodings(schema: pa.Schema) -> dict[str, Any]:
    """How to store each column. Floats take long to compress, and gain little.

    A delta encoding would suit the counts, but fastparquet reads it as other numbers in silence.
    """
    return {
        # A score is a ratio of small counts, and so has few values.
        "use_dictionary": [name for name in schema.names if f"{name}_matched" in schema.names],
        "compression": {x.name: "none" if x.type == pa.float64() else "snappy" for x in schema},
    }
