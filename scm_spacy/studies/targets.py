"""Read the targets of a study: each a name, and the terms that mention it."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tables.base import plain_name
from scm_spacy.io.tables.reading import WholeTable, read_one_table
from scm_spacy.io.tally import MAX_NESTING
from scm_spacy.lexicon.languages import Language
from scm_spacy.lexicon.word_lists import read_lines, split_terms
from scm_spacy.studies.design import ALL, EXCLUDED, REST

#: `{"nurse": ["nurse", "nurses"]}`, `"nurse=nurse,nurses"`, a file, or a bundled list's name.
OneInput: TypeAlias = str | os.PathLike[str] | Mapping[str, str | Iterable[str]]
TargetsInput: TypeAlias = OneInput | Iterable[OneInput]


_NAMES = ("target", "targets", "name", "group", "label")
_TERMS = ("term", "terms", "word", "words")
_EXAMPLE = '{"nurse": ["nurse", "nurses"]}'
_HOW = "Write a target as nurse=nurse,nurses."


def read_targets(given: TargetsInput, language: Language | None = None) -> dict[str, list[str]]:
    """A name that comes twice gets the terms of both. The bundled lists are the `language`'s."""
    targets: dict[str, list[str]] = {}
    for one in [given] if isinstance(given, str | os.PathLike | Mapping) else given:
        for place, name, terms in _entries(one, language):
            if not name or not terms:
                raise ScmError(f"{place}: the target has no {'terms' if name else 'name'}. {_HOW}")
            if name in (ALL, REST, EXCLUDED):
                raise ScmError(f"{place}: the name {name} is taken. Choose another.")
            targets[name] = list(dict.fromkeys([*targets.get(name, ()), *terms]))
    if not targets:
        raise ScmError("There are no targets. Give --target nurse=nurse,nurses or --targets FILE.")
    return targets


def bundled_lists(language: Language | None = None) -> dict[str, Path]:
    """The files of targets for the case studies of Words of Warmth."""
    folder = language.folder / "targets" if language else Path(__file__).with_name("target_lists")
    return {path.stem: path for path in sorted(folder.glob("*.txt"))}


def _entries(given: OneInput, language: Language | None) -> Iterator[tuple[str, str, list[str]]]:
    if isinstance(given, Mapping):
        for name, terms in given.items():
            yield _from_pair(f"Target {name!r}", name, terms)
    elif str(given) in bundled_lists(language) and not Path(given).is_file():
        yield from _from_file(bundled_lists(language)[str(given)])
    elif language and str(given) in bundled_lists() and not Path(given).is_file():
        raise ScmError(f"There is no list {given} in {language.name}. Give a file of targets.")
    elif isinstance(given, str) and ("=" in given or not ("." in given or os.sep in given)):
        yield _from_line(f"--target {given!r}", given)
    else:
        yield from _from_file(Path(given))


def _from_pair(place: str, name: object, terms: object) -> tuple[str, str, list[str]]:
    if isinstance(terms, str):
        terms = split_terms(terms)
    listed = list(terms) if isinstance(terms, Iterable) and not isinstance(terms, Mapping) else [0]
    if not all(isinstance(term, str) for term in listed):
        raise ScmError(f"{place}: give its terms as a list of strings.")
    return place, str(name).strip(), [str(term).strip() for term in listed]


def _from_json(path: Path, text: str) -> Iterator[tuple[str, str, list[str]]]:
    try:
        # As pairs, since a dict would drop the terms of a name that comes twice.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except RecursionError:
        raise ScmError(
            f"{path} is nested over the limit of {MAX_NESTING} levels. It must hold one object, "
            f"such as {_EXAMPLE}."
        ) from None
    except ValueError as error:
        raise ScmError(f"{path} is not valid JSON ({error}).") from None
    if not isinstance(pairs, tuple):
        raise ScmError(f"{path} must hold one object, such as {_EXAMPLE}.")
    for name, terms in pairs:
        yield _from_pair(f"{path}, target {name!r}", name, terms)


def _from_line(place: str, line: str) -> tuple[str, str, list[str]]:
    """With no name given, the first term is the name."""
    name, named, rest = line.strip('"').partition("=")
    terms = split_terms(rest if named else name)
    return place, name.strip() if named else "".join(terms[:1]), terms


def _from_file(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    if not path.exists():
        raise ScmError(f"--targets {path} is neither a file nor one of {listing(bundled_lists())}.")
    suffix = path.suffix.lower()
    lines = [] if suffix in (".xlsx", ".parquet") else read_lines(path)
    if lines and lines[0][1].startswith(("{", "[")):
        yield from _from_json(path, "\n".join(line for _, line in lines))
        return
    headed = any(_is_header(split_terms(line)) for _, line in lines[:10])
    named = bool(lines) and all("=" in line for _, line in lines)
    if not named and (headed or suffix in (".csv", ".tsv", ".xlsx", ".parquet")):
        yield from _from_table(read_one_table(path, _NAMES + _TERMS))
    else:
        yield from (_from_line(f"{path}, line {number}", line) for number, line in lines)


def _is_header(cells: list[str]) -> bool:
    return any(plain_name(cell) in _NAMES for cell in cells) and any(map(_heads_terms, cells))


def _heads_terms(name: str) -> bool:
    """Also `term 2`, and `term.1`, as pandas renames a column that comes twice."""
    return re.sub(r"\d+$", "", plain_name(name)) in _TERMS


def _from_table(table: WholeTable) -> Iterator[tuple[str, str, list[str]]]:
    plain = [plain_name(name) for name in table.header]
    names = [plain.index(name) for name in _NAMES if name in plain]
    terms: list[int] = []
    for i, name in enumerate(plain):
        # In a spreadsheet, terms often run on into the unnamed columns to their right.
        if _heads_terms(name) or (i - 1 in terms and re.fullmatch(r"(unnamed\d+)?", name)):
            terms.append(i)
    if len(plain) == 1:
        names = terms = names or terms
    if not names or not terms:
        raise ScmError(
            f"{table.name}, line {table.header_line}: a table of targets needs a header with the "
            "columns `target` and `terms`."
        )
    for line, *cells in zip(table.lines, *table.columns, strict=True):
        # A line break in a cell parts two terms. Kept, it would join them into one phrase.
        parts = (part for i in terms for part in cells[i].splitlines())
        name, listed = cells[names[0]], [term for part in parts for term in split_terms(part)]
        if name or listed:
            yield f"{table.name}, line {line}", name, listed
