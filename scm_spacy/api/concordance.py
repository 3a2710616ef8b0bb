"""List the passages behind a study's numbers: `scm concordance`."""

from typing import Any

import pandas as pd

from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import Start, rows_as_frame, rows_to_file
from scm_spacy.io.files import PathInput
from scm_spacy.keywords import as_list, pick, takes
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.studies.evidence.concordance import Concordance, Selection
from scm_spacy.studies.preparation import Preparation, StudyOptions
from scm_spacy.studies.targets import TargetsInput


@takes(Selection, StudyOptions, ScoringOptions, PostOptions, DocumentOptions)
def concordance(
    posts: PostsInput, targets: TargetsInput | None = None, **options: Any
) -> pd.DataFrame:
    """List the passages behind a number of `study`, with the scores that they had in it.

    Give the study's own inputs, targets and options, and choose with `only`, `where` and `word`.
    Give all its targets even to see one, since the terms of each are left out of every score.

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame or a Series.
        targets: The study's targets, in any form that `study` takes. With none, give its `by`.

    Returns:
        A row for each passage and target, in input order. `id`, `row` and `passage` say where it
        is from. Each dimension has its score, numerator and denominator, and for the lexicon its
        high and low terms, as in `warmth_words`. The `mention` and the `text` are as written, with
        nothing masked. `.attrs["record"]["rows"]` has the number of rows and their pooled scores.

    Raises:
        ScmError: If an input or an option is at fault.
    """
    return rows_as_frame(_listing(posts, targets, options))


@takes(concordance)
def concordance_to_file(
    posts: PostsInput, output: PathInput, targets: TargetsInput | None = None, **options: Any
) -> dict[str, Any]:
    """Write the rows of `concordance` to a file, in flat memory. A broken run resumes.

    Args:
        output: A `.csv`, `.jsonl` or `.parquet` file. Records that cannot be read go to
            `OUTPUT.rejects.jsonl`.

    Returns:
        The record of the run, which is also saved as `OUTPUT.run.json`.
    """
    return rows_to_file(_listing(posts, targets, options), output)


def _listing(posts: PostsInput, targets: TargetsInput | None, options: dict[str, Any]) -> Start:
    selection, keep = pick(Selection, options), as_list(options.get("keep"))
    return lambda outputs: Concordance(
        posts, Preparation(targets, options), selection, keep, outputs
    )
