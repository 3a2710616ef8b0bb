"""Classify each post with a trained pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import rows_as_frame, rows_to_file
from scm_spacy.detector.prediction import Detection
from scm_spacy.io.files import PathInput
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    import pandas as pd


@takes(Detection, PostOptions)
def detect(posts: PostsInput, model: PathInput, **options: Any) -> pd.DataFrame:
    """Return a row for each post, in input order: `id`, and the probability of each label.

    `model` is the folder of a trained pipeline. `context` is "parent", "root", both or "none".
    `gpu_id` is the GPU to run on, or -1 for the CPU. Rows of a DataFrame keep their index. The
    record of the run is in `.attrs["record"]`.
    """
    return rows_as_frame(lambda outputs: Detection(posts, model, outputs, **options))


@takes(Detection, PostOptions)
def detect_to_file(
    posts: PostsInput, model: PathInput, output: PathInput, **options: Any
) -> dict[str, Any]:
    """Write the rows of `detect` to a .csv, .jsonl or .parquet file, without holding them all.

    A broken run resumes when called again. Returns the record of the run, which is also saved
    as `OUTPUT.run.json`; unreadable records go to `OUTPUT.rejects.jsonl`.
    """
    return rows_to_file(lambda outputs: Detection(posts, model, outputs, **options), output)
