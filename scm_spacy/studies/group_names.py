"""The words that name the cells of a study with no targets.

A text generated for the group `criminal` tends to say *criminal*, which a lexicon rates as cold.
So the values of the `by` columns are left out of the scores, as targets' terms are. Every value is
left out of every cell: taking a word from one cell alone would itself make a difference. That needs
all the values before any text is scored, and so a first pass over the input.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from scm_spacy.corpus.first_pass import first_pass, has_pipe
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.options import PostOptions
from scm_spacy.errors import warn
from scm_spacy.io.cells import to_boolean
from scm_spacy.io.files import File
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import Posts
from scm_spacy.matching.terms import read_terms
from scm_spacy.studies.design import TIME_COLUMNS

#: A column with more values than this holds ids, and not the names of groups.
_MOST_VALUES = 1_000
#: With an `s`, a shorter word is another word, as `as` and `its` are.
_SHORTEST_SINGULAR = 3


@dataclass(frozen=True)
class _Columns:
    """A scorer that only hands back some columns."""

    names: Sequence[str]

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays([posts.carried[x] for x in self.names], list(self.names))

    def settings(self) -> dict[str, Any]:
        return {"columns": self.names}


def read_group_names(
    inputs: Inputs, request: Request, reading: PostOptions, by: Sequence[str], scratch: File | None
) -> tuple[str, ...]:
    """The terms to leave out, in order: each value of the `by` columns, and its plural in `s`."""
    values: dict[str, set[str]] = {x: set() for x in by if x.lower() not in TIME_COLUMNS}
    if not values:
        return ()
    if has_pipe(inputs):
        warn(
            "A pipe can be read only once, so the groups' own names were scored like any other "
            "word. To leave them out, give a file, or list them for --stop-words."
        )
        return ()
    with first_pass(inputs, request, reading, _Columns(list(values)), scratch) as batches:
        for scored in batches:
            for name, seen in values.items():
                if len(seen) <= _MOST_VALUES:
                    seen.update(filter(None, scored.scores[name].unique().to_pylist()))
    named = (value for seen in values.values() if len(seen) <= _MOST_VALUES for value in seen)
    terms = sorted({term for value in named for name in _names(value) for term in _terms(name)})
    lengths = read_terms(terms).lengths if terms else ()
    return tuple(term for term, length in zip(terms, lengths, strict=True) if length)


def _names(value: str) -> list[str]:
    """A list, as JSON or Python writes it, names each of its items."""
    is_list = value.startswith("[") and value.endswith("]")
    return [item for _, item in re.findall(r"([\"'])(.*?)\1", value)] if is_list else [value]


def _terms(value: str) -> Iterator[str]:
    """Numbers, codes such as `A` or `g2`, and yes or no, name nothing."""
    term = " ".join(value.replace("_", " ").lower().split())
    if len(term) > 1 and not re.search(r"\d", term) and to_boolean(term) is None:
        yield term
        if len(term) >= _SHORTEST_SINGULAR and not term.endswith("s"):
            yield f"{term}s"
