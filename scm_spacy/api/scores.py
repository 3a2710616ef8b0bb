"""Score each post: `scm score`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.documents import DocumentOptions, Documents
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import Start, rows_as_frame, rows_to_file
from scm_spacy.io.files import PathInput
from scm_spacy.keywords import as_list, pick, takes
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.measures.post_scores import PostScores

if TYPE_CHECKING:
    import pandas as pd


@takes(ScoringOptions, PostOptions, DocumentOptions)
def score(
    posts: PostsInput, *, keep: str | Sequence[str] | None = None, **options: Any
) -> pd.DataFrame:
    """Score each post with a lexicon, as in Words of Warmth (Mohammad 2025).

    Each word that the lexicon rates is a match, and is high, low or neutral. By default::

        score = (high matches − low matches) / all matches

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame or a Series.
        keep: Columns of the input to copy into the result, as text.

    Returns:
        A row for each post, in input order. Rows of a DataFrame keep their index. The columns are
        `id`, those in `keep`, `words`, and for each dimension its score (`warmth`), its counts
        (`warmth_high`, `warmth_low`, `warmth_matched`) and its matches' mean rating
        (`warmth_mean`). A score with nothing to rest on is missing. `polar` adds `polar_warmth`,
        `polar_competence` and `polar_quadrant`. The record of the run is in `.attrs["record"]`.
    """
    return rows_as_frame(_scoring(posts, keep, options))


@takes(score)
def score_to_file(posts: PostsInput, output: PathInput, **options: Any) -> dict[str, Any]:
    """Write the rows of `score` to a file, in flat memory. A broken run resumes when called again.

    Args:
        output: A `.csv`, `.jsonl` or `.parquet` file. Records that cannot be read go to
            `OUTPUT.rejects.jsonl`.

    Returns:
        The record of the run, which is also saved as `OUTPUT.run.json`.
    """
    return rows_to_file(_scoring(posts, options.get("keep"), options), output)


def _scoring(posts: PostsInput, keep: str | Sequence[str] | None, options: dict[str, Any]) -> Start:
    scoring, reading = pick(ScoringOptions, options), pick(PostOptions, options)
    documents = pick(DocumentOptions, options)
    return lambda outputs: PostScores(
        Documents(posts, outputs, documents, reading), as_list(keep), scoring, reading
    )
