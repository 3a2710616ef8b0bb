"""The languages other than English. Each is a folder of data, named by its code, and needs no code.

    es/rules.txt      classes of words and endings: negators, elisions, plurals and so on
    es/lexicon.tsv    the ratings that load as `open-es`, and the words that are left unscored
    es/targets/       lists of targets

The bundled folders are in `scm_spacy/languages/`, and a user's own in `languages/` of their data
folder. A folder's table is not read until its language is used.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import xxhash

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tables.base import find_column
from scm_spacy.io.tables.reading import WholeTable, read_numbers, read_one_table
from scm_spacy.lexicon.dimensions import SEVEN_POINT
from scm_spacy.lexicon.formats.tables import blank_summary_row
from scm_spacy.lexicon.model import ENGLISH, Lexicon, Source, merge, normal_form
from scm_spacy.lexicon.word_lists import read_word_classes

#: The marks of words that have no rating.
IDENTITY, SLUR, DESCRIPTION, FUNCTION = "identity", "slur", "description", "function"
INFLECTION, NO_WORD = "inflection", "no-word"
#: The marks of words that are left out so that a score does not depend on whom a text is about.
UNSCORED = (IDENTITY, SLUR, DESCRIPTION)
#: The mark of a rated word that may also describe the body, as `fair` does.
AMBIGUOUS = "ambiguous"
_MARKS = (IDENTITY, SLUR, DESCRIPTION, FUNCTION, INFLECTION, NO_WORD, AMBIGUOUS)
#: The classes that `rules.txt` may have, which `docs/guides/extending/language.md` describes.
CLASSES = (
    *("names", "stop_words", "elisions", "abbreviations", "sentence_ends", "given", "surname"),
    "acronyms",
    *("irregular", "uninflected", "auxiliaries", "also_feminine", "unaccented", "mistyped"),
    *("feminine", "plural", "superlative", "diminutive", "unstressed"),
    *("infinitive", "participle", "conjugation", "same_verb", "clitic", "imperative", "ligature"),
    *("negators", "terminators", "pseudo_negations", "last_words", "conjunctions", "disjunctions"),
    *("clause_starts", "clause_negators", "raising_verbs", "content_negators", "concord_negators"),
    *("experience_negators", "degree_words"),
    *("superlative_negators", "comparatives", "bound_comparatives", "than"),
    *("preverbal", "postverbal", "bound_negators", "subjects"),
    *("feature", "part", "copula", "degree", "sequel", "link"),
)
_BUNDLED = Path(__file__).parents[1] / "languages"
_DIMENSIONS = ("trust", "sociability", "competence")
_RULES, _TABLE = "rules.txt", "lexicon.tsv"


@dataclass(frozen=True)
class Language:
    folder: Path

    @property
    def code(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        """Its name in English."""
        return next(iter(self["names"]), self.code)

    @property
    def lexicon_name(self) -> str:
        return f"open-{self.code}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets compiled tables, and has no use for all that was read."""
        return _language_in, (self.folder,)

    def __getitem__(self, kind: str) -> Sequence[str]:
        """The entries of one of the `CLASSES`."""
        return self._classes.get(kind, ())

    @cached_property
    def lexicon(self) -> Lexicon:
        table = self._table
        values = np.stack([read_numbers(table, self._column(x)) for x in _DIMENSIONS], axis=1)
        blank_summary_row(table, self._cells("term"), values)
        rated, missing = ~np.isnan(values).all(axis=1), np.isnan(values).any(axis=1)
        unmarked = np.isin(self._cells("mark"), ("", AMBIGUOUS))
        wrong = (rated != unmarked) | (rated & missing) | (np.abs(values) > 3).any(axis=1)
        if not rated.any():
            raise ScmError(f"{table.name} has no rated terms.")
        for row in np.flatnonzero(wrong)[:1]:
            raise ScmError(
                f"{table.name}, line {table.lines[row]}: give either three ratings from -3 to 3, "
                "or the mark of a word that has none."
            )
        terms = tuple(term for term, kept in zip(self.marks, rated, strict=True) if kept)
        layout, citation = "language folder", ""
        if self.folder.parent == _BUNDLED:
            layout, citation = (
                "bundled, model-labelled",
                (
                    f"{self.lexicon_name}, the {self.name} lexicon of scm_spacy. It is "
                    "model-labelled: its ratings are by a language model, not people."
                ),
            )
        sources = (Source(self.table_name, layout, str(SEVEN_POINT), citation),)
        values = SEVEN_POINT.to_unit(values[rated])
        whole = Lexicon(self.lexicon_name, terms, _DIMENSIONS, values, sources, language=self.code)
        whole = merge([whole])
        whole.values.flags.writeable = False  # Every caller gets the same array.
        return whole

    @property
    def table_name(self) -> str:
        """The file that the lexicon's source names, by which a copy or a merge of it is known."""
        return f"{self.code}/{_TABLE}"

    @cached_property
    def marks(self) -> dict[str, str]:
        """Every word of the table, rated or not, with its mark or an empty one."""
        table, terms, marks = self._table, self._cells("term"), self._cells("mark")
        found = dict(zip(map(normal_form, terms), marks, strict=True))
        if len(found) == len(terms) and {"", *_MARKS}.issuperset(marks) and "" not in found:
            return found
        seen = {""}
        for line, term, mark in zip(table.lines, map(normal_form, terms), marks, strict=True):
            if term in seen:
                raise ScmError(f"{table.name}, line {line}: the term is empty, or is listed twice.")
            if mark not in ("", *_MARKS):
                break
            seen.add(term)
        raise ScmError(f"{table.name}, line {line}: {mark!r} is not one of {listing(_MARKS, 9)}.")

    def negators(self) -> list[str]:
        kinds = [kind for kind in CLASSES if kind.endswith("negators") or kind == "postverbal"]
        return list(dict.fromkeys(phrase for kind in kinds for phrase in self[kind]))

    def marked(self, *marks: str) -> list[str]:
        return [term for term, mark in self.marks.items() if mark in marks]

    @cached_property
    def digest(self) -> str:
        """It changes with anything in the folder that could change a match."""
        files = (self.folder / name for name in (_RULES, _TABLE))
        return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, files)))

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        classes = read_word_classes(self.folder / _RULES)
        unknown = [kind for kind in classes if kind not in CLASSES]
        if unknown:
            raise ScmError(f"{self.folder / _RULES} has the unknown class {listing(unknown)}.")
        return classes

    @cached_property
    def _table(self) -> WholeTable:
        return read_one_table(self.folder / _TABLE, ("term",))

    def _cells(self, name: str) -> list[str]:
        return self._table.columns[self._column(name)]

    def _column(self, name: str) -> int:
        column = find_column(self._table.name, self._table.header, name)
        if column is None:
            raise ScmError(f"{self._table.name} has no column {name!r}.")
        return column


def data_home() -> Path:
    """The user's data folder."""
    return Path(os.environ.get("SCM_SPACY_HOME") or platformdirs.user_data_dir("scm_spacy"))


def languages() -> dict[str, Language]:
    """The languages that have a folder, by code. A user's folder never hides a bundled one."""
    found: dict[str, Language] = {}
    for home in (_BUNDLED, data_home() / "languages"):
        for file in sorted(home.glob(f"*/{_RULES}")):
            found.setdefault(file.parent.name, _language_in(file.parent))
    found.pop(ENGLISH, None)
    return found


@cache
def bundled_elisions() -> tuple[str, ...]:
    """The elisions of all the bundled languages."""
    folders = (file.parent for file in sorted(_BUNDLED.glob(f"*/{_RULES}")))
    return tuple(dict.fromkeys(x for folder in folders for x in _language_in(folder)["elisions"]))


@cache
def _language_in(folder: Path) -> Language:
    return Language(folder)


def language_code(tag: str) -> str:
    """The code that a tag stands for: `es` for `es-MX`, `Spanish` and `spa`."""
    first = re.split("[-_ ]", tag.strip().lower())[0]
    if first in (ENGLISH, "eng", "english"):
        return ENGLISH
    known = languages()
    if first in known:
        return first
    named = (code for code, one in known.items() if first in map(str.lower, one["names"]))
    return next(named, first)


def find_language(code: str | None) -> Language | None:
    """None for English, and for any language that has no folder."""
    return None if code in (None, ENGLISH) else languages().get(str(code))


def required_language(tag: str) -> Language | None:
    """The language that a user names, or None for English."""
    code, known = language_code(tag), [ENGLISH, *languages()]
    if code not in known:
        raise ScmError(f"--language is {tag!r}, but there are rules only for {listing(known)}.")
    return find_language(code)


def rules_of(lexicon: Lexicon) -> Language | None:
    """The language by whose rules a lexicon is matched, or None for English."""
    language = find_language(lexicon.language)
    if language is None and lexicon.language not in (None, ENGLISH):
        raise ScmError(
            f"{lexicon.name} is in the language {lexicon.language!r}, whose rules are not "
            f"installed. Put its folder in {data_home() / 'languages'}."
        )
    return language
