"""Find and open the files that a user means, and name them in what the user shares.

An input is a file, a folder, a pattern, or `-` for standard input. The first three may be at a
URL. A file that is named is read. Of those in a folder or an archive, `FileChooser` passes over the
ones that are plainly not data.

The folders above an input may name a person or a project. So records and reports leave them out,
by way of `without_folders`, `path_from_input` and `short_paths`.
"""

import glob
import json
import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from scm_spacy.errors import ScmError
from scm_spacy.io.platforms.twitter import COMPANION_FILE, TWEET_FILE
from scm_spacy.io.streams import Stream, unpack
from scm_spacy.io.urls import URL, Url, without_credentials

PathInput = str | os.PathLike[str]
File = Path | Url
STDIN = Path("-")

_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|changelog|\w*(md5|sha\d+)sums?|_success|thumbs\.db|desktop\.ini)"
    r"(\W.*)?|_(common_)?metadata|(.*\.)?(run\.json|rejects\.jsonl)"
    r"|.*\.(md|pdf|docx?|rtf|html?|css|xml|ya?ml|toml|py|r|sh|ipynb|log|md5|sha\d+|torrent|sqlite"
    r"|png|jpe?g|gif|svg|webp|ico|mp[34]|mov|woff2?|ttf|eot"
    r"|heic|webm|ogg|m4a|aac|wav|tgs|vcard|vcf)"
    # A personal Twitter archive has dozens of .js files beside the tweets.
    r"|(?!tweets?(-part\d+)?\.js$).*\.js",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"\.[^.]|__MACOSX|~\$")
_PATH_START = re.compile(r"(?<![\w.~/\\…-])(?!(?<=\w\w:)//)(?:[A-Za-z]:)?[/\\]+")
_NEXT_FOLDER = re.compile(r"[^/\\]+[/\\]+(?=[^/\\])")


def user_path(given: PathInput) -> Path:
    """The path with `~` expanded. `Path.expanduser` raises on a slip such as `~data/a.csv`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def locate(given: PathInput | Url) -> File:
    """Like `user_path`, for what may be at a URL too."""
    if isinstance(given, Url):
        return given
    if not (isinstance(given, str) and URL.match(given)):
        return user_path(given)
    url = Url.parse(given)
    return Path(url.path) if given.startswith(("file://", "local://")) else url


def stamp(file: File) -> tuple[int, str] | None:
    """A regular file's size, and what tells it from any other file, or from itself once changed.

    A copy may keep the size and the time of change, but gets a number and a `ctime` of its own.
    """
    if isinstance(file, Url):
        return file.stamp()
    try:
        status = file.stat()
    except OSError:
        return None
    version = f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
    return (status.st_size, version) if stat.S_ISREG(status.st_mode) else None


@dataclass
class FileChooser:
    """Decides which files in folders and archives hold data, and remembers the others."""

    #: Paths that a run writes to, and so must not read.
    outputs: tuple[Path, ...] = ()
    #: The files that were left out, for the warning that names them.
    passed_over: list[str] = field(default_factory=list)

    def wanted(self, container: str, member: str, *, in_folder: bool = False) -> bool:
        """Whether to read a member of an archive or a folder."""
        parts = PurePosixPath(member.replace("\\", "/")).parts
        if not parts or any(map(_HIDDEN.match, parts)):
            return False
        # In a folder, `_without_companions` looks at the other files. In an archive, whose members
        # come one by one, the name alone must tell.
        is_companion = COMPANION_FILE.fullmatch(parts[-1]) and not in_folder
        if is_companion or _NOT_DATA.fullmatch(parts[-1]):
            self.passed_over.append(f"{container}/{member}")
            return False
        return True

    def find(self, inputs: Iterable[PathInput | Url]) -> list[File]:
        """The files meant by `inputs`, in order. `-` is standard input."""
        files: list[File] = []
        for given in inputs:
            path = locate(given)
            # `Path.exists` raises on a long name.
            exists = path.exists() if isinstance(path, Url) else os.path.exists(path)  # noqa: PTH110
            given = path if isinstance(path, Url) else given
            if path == STDIN or exists:
                found = self._within(path) if path.is_dir() else [path]
            else:
                matches = _in_name_order(_matches(path))
                if not matches:
                    raise ScmError(f"{str(given)[:200]} does not exist. Check the path.")
                found = list(
                    dict.fromkeys(file for match in matches for file in self._chosen(match))
                )
            if not found and any(output.is_file() for output in self.outputs):
                raise ScmError(f"{given} holds no data files but the output. Check it, and -o.")
            if not found:
                raise ScmError(f"{given} holds no data files. Check the path.")
            files += found
        return _without_companions(files)

    def _chosen(self, path: File) -> list[File]:
        """The files to read at a path that a folder holds or a pattern matches."""
        if path.resolve() in self.outputs:
            return []
        if path.is_dir():
            hidden = path.name.startswith((".", "__MACOSX"))
            return [] if hidden or _is_loop(path) else self._within(path)
        if _is_earlier_output(path):
            self.passed_over.append(str(path))
            return []
        return [path] if self.wanted(str(path.parent), path.name, in_folder=True) else []

    def _within(self, folder: File) -> list[File]:
        return [file for path in _in_name_order(folder.iterdir()) for file in self._chosen(path)]


def _matches(pattern: File) -> Iterable[File]:
    if isinstance(pattern, Url):
        return pattern.matches()
    return map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207


def _is_loop(folder: File) -> bool:
    if isinstance(folder, Url) or not folder.is_symlink():
        return False
    return folder.parent.resolve().is_relative_to(folder.resolve())


def _in_name_order(paths: Iterable[File]) -> list[File]:
    """Paths compare without case on Windows, where row numbers would then differ."""
    return sorted(paths, key=lambda path: path.parts)


def _is_earlier_output(path: File) -> bool:
    """Whether a file is what an earlier run wrote, as the record beside it shows."""
    try:
        beside = path.with_name(f"{path.name}.run.json")
        if not beside.is_file():
            return False
        with beside.open("rb") as file:
            record, (size, _) = json.load(file), stamp(path) or (0, "")
        # Release 0.1.0 did not note the size.
        return isinstance(record, dict) and record.get("bytes") in (None, size)
    except (OSError, ValueError, RecursionError):
        return False


def _without_companions(files: list[File]) -> list[File]:
    """Leave out the files that academictwitteR saves beside its tweets, even if they are named."""
    folders = {file.parent for file in files if TWEET_FILE.fullmatch(file.name)}
    return [f for f in files if not (f.parent in folders and COMPANION_FILE.fullmatch(f.name))]


@contextmanager
def open_file(path: File, at: File | None = None, offset: int = 0) -> Iterator[Stream]:
    """Open a file, or `STDIN`. `streams.unpack` then gives the files inside it.

    `at` is its absolute path, for a worker that has another working folder. The stream
    starts at `offset`.
    """
    if path == STDIN:
        yield Stream("standard input", sys.stdin.buffer.read)
        return
    at = at or path
    try:
        file = at.open("rb")
    except OSError as error:
        raise ScmError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None

    def read(size: int) -> bytes:
        with at.explained() if isinstance(at, Url) else nullcontext():
            return file.read(size)

    with file:
        if offset:
            file.seek(offset)
        yield Stream(str(path), read, at if at.is_file() else None)


def open_data_files(path: PathInput) -> Iterator[Stream]:
    """Open each data file at `path`, for input such as a lexicon, which must be complete."""
    chooser = FileChooser()
    for file in chooser.find([path]):
        with open_file(file) as stream:
            yield from unpack(stream, chooser.wanted)
            if stream.cut_short:
                raise ScmError(f"{file} is cut short. Download or copy it again.")


def without_folders(value: Any) -> Any:
    """Plain data in which each absolute path, alone or within a message, has lost its folders."""
    if isinstance(value, dict):
        return {without_folders(key): without_folders(one) for key, one in value.items()}
    if isinstance(value, list):
        return [without_folders(one) for one in value]
    if not isinstance(value, str):
        return value
    value, position = without_credentials(value, queries=False), 0
    while path := _PATH_START.search(value, position):
        start, position = path.span()
        end = _end_of_folders(value, start, position)
        if end > position:
            value, position = value[:start] + value[end:], start + 1
    return value


def _end_of_folders(text: str, start: int, end: int) -> int:
    """Names may hold spaces, so only the disk can tell how far a path runs in a message."""
    while folder := _NEXT_FOLDER.match(text, end):
        if not os.path.isdir(text[start : folder.end()]):  # noqa: PTH112 (Path raises on a long name)
            break
        end = folder.end()
    return end


def path_from_input(file: str, inputs: Collection[File]) -> str:
    """A file's path from the input that holds it: `dumps/a.csv` in the input `/data/dumps`."""
    for holder in (Path(file), *Path(file).parents):
        if holder in inputs:
            file = Path(file).relative_to(holder.parent).as_posix()
            break
    return str(without_folders(file))


def short_paths(files: Sequence[str]) -> dict[str, str]:
    """Each absolute path as its file name, with only the folders that tell it from the others."""
    short = {file: file for file in files}
    left = [file for file in short if PurePath(file).anchor or URL.match(file)]
    depth = 1
    while left:
        short |= {file: str(PurePath(*PurePath(file).parts[-depth:])) for file in left}
        counts = Counter(short.values())
        left = [x for x in left if counts[short[x]] > 1 and depth < len(PurePath(x).parts)]
        depth += 1
    return short
