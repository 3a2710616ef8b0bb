"""Turn the paths, folders and patterns that a user gives into files, and open them."""

import glob
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from scm_spacy.errors import ScmError
from scm_spacy.io.platforms.twitter import COMPANIONS, TWEETS
from scm_spacy.io.streams import Stream, unpack

PathInput = str | os.PathLike[str]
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


def user_path(given: PathInput) -> Path:
    """With `~` expanded. `Path.expanduser` raises on a slip such as `~data/posts.csv`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def _in_name_order(paths: Iterable[Path]) -> list[Path]:
    """Paths compare without case on Windows, where row numbers would then differ."""
    return sorted(paths, key=lambda path: path.parts)


@dataclass
class FileChooser:
    """Decides which files in folders and archives hold data, and remembers the others."""

    #: Paths that a run writes to, and so must not read.
    outputs: tuple[Path, ...] = ()
    passed_over: list[str] = field(default_factory=list)

    def wanted(self, container: str, member: str) -> bool:
        parts = PurePosixPath(member.replace("\\", "/")).parts
        if not parts or any(re.match(r"\.[^.]|__MACOSX|~\$", part) for part in parts):
            return False
        # The members of an archive come one by one, so there the name alone must tell.
        is_companion = COMPANIONS.fullmatch(parts[-1]) and not os.path.isdir(container)  # noqa: PTH112
        if is_companion or _NOT_DATA.fullmatch(parts[-1]):
            self.passed_over.append(f"{container}/{member}")
            return False
        return True

    def find(self, inputs: Iterable[PathInput]) -> list[Path]:
        """The files meant by `inputs`, in order. `-` is standard input."""
        files: list[Path] = []
        for given in inputs:
            path = user_path(given)
            if path == STDIN or os.path.exists(path):  # noqa: PTH110 (Path raises on a long name)
                found = self._within(path) if path.is_dir() else [path]
            else:
                matches = _in_name_order(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
                if not matches:
                    raise ScmError(f"{str(given)[:200]} does not exist. Check the path.")
                found = list(dict.fromkeys(file for match in matches for file in self._met(match)))
            if not found and any(output.is_file() for output in self.outputs):
                raise ScmError(f"{given} holds no data files but the output. Check it, and -o.")
            if not found:
                raise ScmError(f"{given} holds no data files. Check the path.")
            files += found
        return _without_companions(files)

    def _met(self, path: Path) -> list[Path]:
        """What to read of a path that was come across, not named."""
        resolved = path.resolve()
        if resolved in self.outputs:
            return []
        if path.is_dir():
            hidden = path.name.startswith((".", "__MACOSX"))
            looped = path.is_symlink() and path.parent.resolve().is_relative_to(resolved)
            return [] if hidden or looped else self._within(path)
        if _is_output(path):
            self.passed_over.append(str(path))
            return []
        return [path] if self.wanted(str(path.parent), path.name) else []

    def _within(self, folder: Path) -> list[Path]:
        return [file for path in _in_name_order(folder.iterdir()) for file in self._met(path)]


def _is_output(path: Path) -> bool:
    """Whether a file is what an earlier run wrote, as the record beside it shows."""
    try:
        record = json.loads(Path(f"{path}.run.json").read_bytes())
        # Release 0.1.0 did not note the size.
        return isinstance(record, dict) and record.get("bytes") in (None, path.stat().st_size)
    except (OSError, ValueError, RecursionError):
        return False


def _without_companions(files: list[Path]) -> list[Path]:
    """What academictwitteR saves beside its tweets is no posts, even if a shell named it."""
    folders = {file.parent for file in files if TWEETS.fullmatch(file.name)}
    return [f for f in files if not (f.parent in folders and COMPANIONS.fullmatch(f.name))]


@contextmanager
def open_file(path: Path) -> Iterator[Stream]:
    try:
        opened = nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
    except OSError as error:
        raise ScmError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    with opened as file:
        if path == STDIN:
            yield Stream("standard input", file.read)
        else:
            yield Stream(str(path), file.read, path if path.is_file() else None)


def open_data_files(path: PathInput) -> Iterator[Stream]:
    """Each data file in a file, folder or archive that is of use only if it is complete."""
    chooser = FileChooser()
    for file in chooser.find([path]):
        with open_file(file) as stream:
            yield from unpack(stream, chooser.wanted)
            if stream.cut_short:
                raise ScmError(f"{file} is cut short. Download or copy it again.")


_ROOT = re.compile(r"(?<![\w.~/\\…-])(?:[A-Za-z]:)?[/\\]+")
_FOLDER = re.compile(r"[^/\\]+[/\\]+(?=[^/\\])")


def without_folders(value: Any) -> Any:
    """Plain data in which each absolute path, alone or within a message, is its last name."""
    if isinstance(value, dict):
        return {without_folders(key): without_folders(one) for key, one in value.items()}
    if isinstance(value, list):
        return [without_folders(one) for one in value]
    if not isinstance(value, str):
        return value
    position = 0
    while root := _ROOT.search(value, position):
        # Names may hold spaces, so only the disk can tell how far a path runs in a message.
        start, end = root.span()
        while (folder := _FOLDER.match(value, end)) and os.path.isdir(value[start : folder.end()]):  # noqa: PTH112 (Path raises on a long name)
            end = folder.end()
        if end > root.end():
            value, end = value[:start] + value[end:], start + 1
        position = end
    return value


def short_paths(files: Sequence[str]) -> dict[str, str]:
    """Each absolute path as its file name, with only the folders that tell it from the others."""
    short = {file: file for file in files}
    left = [file for file in short if PurePath(file).anchor]
    depth = 1
    while left:
        short |= {file: str(PurePath(*PurePath(file).parts[-depth:])) for file in left}
        counts = Counter(short.values())
        left = [x for x in left if counts[short[x]] > 1 and depth < len(PurePath(x).parts)]
        depth += 1
    return short
