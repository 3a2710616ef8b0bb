"""A model's folder as bytes, so that it can be saved inside a pipeline."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from scm_spacy.errors import ScmError

T = TypeVar("T")


def zipped(save: Callable[[str], object]) -> bytes:
    """What `save` writes to a folder. The same files give the same bytes."""
    data = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(data, "w") as archive:
        save(folder)
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(entry, path.read_bytes())
    return data.getvalue()


def unzipped(data: bytes, load: Callable[[str], T]) -> T:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # `zipped` does not compress, so anything larger was made by other means.
        if sum(entry.file_size for entry in archive.infolist()) > len(data):
            raise ScmError("A model in the pipeline unpacks to more than its size. Save it again.")
        archive.extractall(folder)
        return load(folder)
