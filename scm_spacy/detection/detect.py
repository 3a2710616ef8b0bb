"""Classify each post with a trained pipeline."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from scm_spacy.analysis.settings import write_record
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.workspace import workspace
from scm_spacy.detection.run import Detection
from scm_spacy.errors import ScmError, logged_warnings
from scm_spacy.io.files import PathInput
from scm_spacy.io.writers import writer_for

if TYPE_CHECKING:
    import pandas as pd


def detect(posts: PostsInput, model: PathInput, **options: Any) -> pd.DataFrame:
    """Return a row for each post, in input order: `id`, and the probability of each label.

    `model` is the folder of a trained pipeline. `options` are those of `scm detect`: `context`
    ("parent", "root", both or "none"), `fill`, `context_column`, `keep`, and those of `score`
    for columns, filters and running. Rows of a DataFrame keep their index. The record of the run
    is in `.attrs["run"]`.
    """
    with logged_warnings() as warnings, TemporaryDirectory() as scratch:
        detection = Detection(posts, model, [], **options)
        parts = list(detection.parts(detection.settings.execution(), Path(scratch)))
    table = pa.Table.from_batches([part.scores for part in parts], detection.schema)
    frame: pd.DataFrame = table.to_pandas()
    if (given := detection.inputs.frame) is not None and parts:
        frame.index = given.index[np.concatenate([part.numbers for part in parts]) - 1]
    frame.attrs["run"] = detection.record(warnings)
    return frame


def detect_to_file(
    posts: PostsInput, model: PathInput, output: PathInput, **options: Any
) -> dict[str, Any]:
    """Write the rows of `detect` to a .csv, .jsonl or .parquet file, without holding them all.

    A broken run resumes when called again. Returns the record of the run, which is also saved
    as `OUTPUT.run.json`; unreadable records go to `OUTPUT.rejects.jsonl`.
    """
    path = Path(output).expanduser()
    writer = writer_for(path)
    if path.is_dir():
        raise ScmError(f"The output {path} is a folder. Give the name of a file.")
    record_name, rejects = f"{path.name}.run.json", f"{path.name}.rejects.jsonl"
    with logged_warnings() as warnings:
        detection = Detection(posts, model, [path], **options)
        with workspace(path.with_name(f".{path.name}.scm-work"), path) as space:
            execution = detection.settings.execution(space, rejects)
            with writer(space.drafts / path.name, detection.schema) as write:
                for part in detection.parts(execution, space.scratch):
                    write(part.scores)
            record = detection.record(warnings)
            write_record(record, space.drafts / record_name)
            space.publish(path.parent, record_name, [rejects])
    return record
