"""Files and folders at a URL, such as those of an object store, by way of fsspec.

A `Url` has the few methods of a `Path` that reading needs. It may hold credentials, so all that is
shown or recorded of it is its `str`, which has none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast

from scm_spacy.errors import ScmError

#: One letter before the colon is a drive on Windows.
URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]+://")
# A secret key may hold a slash, but a port or the `::` of a chain of URLs is no password.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^\s/]*|[^\s/@:]*:(?!:|\d+/)[^\s@]*)@")
_QUERY = re.compile(r"(https?://[^\s?#]*)[?#][^\s'\"]*")
# The names under which file systems tell one version of a file from another, best first.
_VERSIONS = ("ETag", "etag", "generation", "mtime", "modify", "last_modified", "created")
_REQUEST_BYTES = 8 << 20


def without_credentials(text: str, *, queries: bool = True) -> str:
    """A text whose URLs have no user, password or query, where a signed link has its signature."""
    text = _CREDENTIALS.sub("", text)
    return _QUERY.sub(r"\1", text) if queries else text


class Url:
    """It is no dataclass, since a record of one would list its fields.

    Args:
        root: The URL that the user gave, from which fsspec finds the file system.
        path: The path within that file system.
        listed: What a listing said of it, which spares asking again.
    """

    def __init__(self, root: str, path: str, listed: dict[str, Any] | None = None) -> None:
        self._root, self.path, self._listed = root, path, listed
        first, *chained = root.split("::")
        self._identity = (*first.split("/")[:3], *chained, path)

    @staticmethod
    def parse(url: str) -> Url:
        import fsspec

        with _explained(url):
            return Url(url, fsspec.url_to_fs(url)[1]).afresh()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Url) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def system(self) -> Any:
        import fsspec

        return fsspec.url_to_fs(self._root)[0]

    def __str__(self) -> str:
        """It needs no file system, since a worker that lacks one must name the URL too."""
        protocol = self._root.partition("://")[0].rpartition("::")[2]
        whole = self.path if URL.match(self.path) else f"{protocol}://{self.path.lstrip('/')}"
        return without_credentials(whole)

    __repr__ = __str__

    def __truediv__(self, name: str) -> Url:
        return Url(self._root, f"{self.path.rstrip('/')}/{name}")

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(str(self)).parts

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> Url:
        return Url(self._root, self.path.rstrip("/").rpartition("/")[0])

    def with_name(self, name: str) -> Url:
        return self.parent / name

    def absolute(self) -> Url:
        return self

    resolve = absolute

    def exists(self) -> bool:
        return bool(self._info())

    def is_dir(self) -> bool:
        return self._info().get("type") == "directory"

    def is_file(self) -> bool:
        return self._info().get("type") == "file"

    def is_fifo(self) -> bool:
        return False

    def stamp(self) -> tuple[int, str] | None:
        """A file's size, and what tells its content from any other that was at this URL."""
        info = self._info()
        if info.get("type") != "file" or info.get("size") is None:
            return None
        return int(info["size"]), next((str(info[x]) for x in _VERSIONS if info.get(x)), "")

    def afresh(self) -> Url:
        """The same URL, of which nothing is remembered."""
        with _explained(self._root):
            self.system.invalidate_cache()
        return Url(self._root, self.path)

    def iterdir(self) -> list[Url]:
        with _explained(self._root):
            found = self.system.ls(self.path, detail=True)
        # An object store may list the empty object that stands for the folder itself.
        return [self._at(x) for x in found if x["name"].rstrip("/") != self.path.rstrip("/")]

    def matches(self) -> list[Url]:
        """What it matches as a pattern."""
        with _explained(self._root):
            return [self._at(x) for x in self.system.glob(self.path, detail=True).values()]

    def open(self, mode: str = "rb") -> IO[bytes]:
        """Open a file to read."""
        with _explained(self._root, self):
            return cast(IO[bytes], self.system.open(self.path, mode, block_size=_REQUEST_BYTES))

    def explained(self) -> Any:
        """A context in which any failure becomes a message about this URL."""
        return _explained(self._root, self)

    def _at(self, info: dict[str, Any]) -> Url:
        kept = {name: info[name] for name in ("type", "size", *_VERSIONS) if name in info}
        return Url(self._root, info["name"], kept)

    def _info(self) -> dict[str, Any]:
        if self._listed is not None:
            return self._listed
        with _explained(self._root):
            try:
                return dict(self.system.info(self.path))
            except FileNotFoundError:
                return {}


@contextmanager
def _explained(root: str, url: object = None) -> Iterator[None]:
    """Each file system raises errors of its own library, which may quote the credentials."""
    try:
        yield
    except ScmError:
        raise
    except Exception as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        for secret in _CREDENTIALS.findall(root):
            cause = cause.replace(secret, "").replace(secret.partition("/")[0], "")
        cure = "" if isinstance(error, ImportError) else " Check the URL and your credentials."
        message = f"{url or root} cannot be reached ({cause}).{cure}"
        raise ScmError(without_credentials(message)) from None
