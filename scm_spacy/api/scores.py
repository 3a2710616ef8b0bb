"""To be described."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import rows_as_frame, rows_to_file
from scm_spacy.io.files import PathInput
from scm_spacy.keywords import takes
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.measures.post_scores import _Scoring

if TYPE_CHECKING:
    import pandas as pd


@takes(ScoringOptions, PostOptions)
def score(
    posts: PostsInput,
    *,
    keep: str | Sequence[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return a row for each post, in input order. The options are those of `scm score`.

    The columns are `id`, those named in `keep`, `words`, and for each dimension `warmth`,
    `warmth_high`, `warmth_low`, `warmth_matched` and `warmth_mean`. `polar` adds `polar_warmth`,
    `polar_competence` and `polar_quadrant`: give True, or to find the axes only once, the result
    of `load_projector`. Rows of a DataFrame keep their index. The record of the run is in
    `.attrs["record"]`.
    """
    return rows_as_frame(lambda outputs: _Scoring(posts, outputs, keep, options))


@takes(ScoringOptions, PostOptions)
def score_to_file(
    posts: PostsInput,
    output: PathInput,
    *,
    keep: str | Sequence[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write the rows of `score` to a .csv, .jsonl or .parquet file, in flat memory.

    A broken run resumes when called again. Returns the record of the run, which is also saved
    as `OUTPUT.run.json`; unreadable records go to `OUTPUT.rejects.jsonl`.
    """
    return rows_to_file(lambda outputs: _Scoring(posts, outputs, keep, options), output)
