"""Read the posts once before a run, for what must be known before any of them is scored."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from scm_spacy.corpus.backends import Job, Scorer
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Run, Scored
from scm_spacy.errors import held_warnings, listing, warn
from scm_spacy.io.files import STDIN, File
from scm_spacy.io.layout import Request
from scm_spacy.io.posts import Posts


def has_pipe(inputs: Inputs) -> bool:
    """A pipe can be read only once."""
    return any(file == STDIN or file.is_fifo() for file in inputs.files)


@contextmanager
def first_pass(
    inputs: Inputs,
    request: Request,
    reading: PostOptions,
    scorer: Scorer,
    scratch: File | None = None,
) -> Iterator[Iterator[Scored]]:
    """The batches, which need not be read to their end. `scratch` is as in `Execution`."""
    # Inputs keep an account of their reading, which is for the run's own pass, as warnings are.
    own = copy.deepcopy(inputs, {id(inputs.frame): inputs.frame})
    job = Job(scorer, reading.filters())
    how = reading.execution()
    run = Run(own, request, job, replace(how, progress=False, scratch=scratch or how.scratch))
    with held_warnings(), closing(batch for batch in run) as batches:
        yield batches


def matched_in_capitals(
    acronyms: Sequence[str], inputs: Inputs, reading: PostOptions
) -> Sequence[str]:
    """The `acronyms`, or none of them if the posts were put in lower case.

    The pass ends at the first post that shows its case, so it is short for any other corpus.
    """
    if not acronyms:
        return ()
    if not has_pipe(inputs):
        # Posts in lower case may still have placeholders such as URL.
        scorer = _Search(rf"\p{{Lu}}\p{{Ll}}|\b(?:{'|'.join(acronyms)})\b")
        here = replace(reading, scheduler=None)  # A cluster would start on all of the input.
        with first_pass(inputs, reading.request({}), here, scorer) as batches:
            has_case = any(batch.scores["found"].true_count for batch in batches)
        if not has_case:
            warn(
                f"The posts are in lower case, so {listing(acronyms)} cannot be told from the "
                "word that is spelt alike, and both count. Read them with scm concordance."
            )
            return ()
    warn(
        f"An acronym that is also a word matches only in capitals: {listing(acronyms)}. To match "
        "a term in any case, write it in lower case."
    )
    return acronyms


@dataclass(frozen=True)
class _Search:
    """A scorer that tells which texts hold a pattern."""

    pattern: str

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        found = pc.match_substring_regex(posts.texts, self.pattern)
        return pa.RecordBatch.from_arrays([found], ["found"])

    def settings(self) -> dict[str, Any]:
        return {"pattern": self.pattern}
