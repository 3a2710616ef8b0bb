"""Read how each post casts its targets: `scm portray`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import Start, rows_as_frame, rows_to_file
from scm_spacy.io.files import PathInput
from scm_spacy.keywords import pick, takes
from scm_spacy.measures.portrayal_rows import PortrayalRows, PortrayOptions
from scm_spacy.studies.targets import TargetsInput, read_targets

if TYPE_CHECKING:
    import pandas as pd


@takes(PortrayOptions, PostOptions, DocumentOptions)
def portray(posts: PostsInput, targets: TargetsInput | None = None, **options: Any) -> pd.DataFrame:
    """Read how the writer of each post casts each target, with a trained model of English.

    The target's name is masked, so the same text about another group gets the same scores. A long
    text is read in windows around the mentions, and its scores are their means.

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame, or a Series of
            texts.
        targets: A dict such as `{"nurse": ["nurse", "nurses"]}`, a string such as
            `"nurse=nurse,nurses"`, a file, or the name of a bundled list; or a list of these. A
            post gets a row for each target that it mentions, in the order of first mention.

    Returns:
        A row for each post and target, in input order. Rows of a DataFrame keep their index, which
        repeats for a post on several targets. The columns are `id`, those in `keep`, `target`, and
        `warmth`, `competence`, `trust` and `sociability`, from −1 to 1. With `target_column` every
        post has one row, whose scores are missing if its target is empty or its text has no words,
        and a post is a duplicate only of one with the same target. By sentence or paragraph, only
        those that name the target have rows. The record of the run is in `.attrs["record"]`, where
        `rows` counts those whose name was not found.

    Raises:
        ScmError: If an input or an option is at fault, or the encoder cannot be had.
    """
    return rows_as_frame(_portraying(posts, targets, options))


@takes(portray)
def portray_to_file(
    posts: PostsInput, output: PathInput, targets: TargetsInput | None = None, **options: Any
) -> dict[str, Any]:
    """Write the rows of `portray` to a file, in flat memory. A broken run resumes if called again.

    Args:
        output: A `.csv`, `.jsonl` or `.parquet` file. Records that cannot be read go to
            `OUTPUT.rejects.jsonl`.

    Returns:
        The record of the run, which is also saved as `OUTPUT.run.json`.
    """
    return rows_to_file(_portraying(posts, targets, options), output)


def _portraying(posts: PostsInput, targets: TargetsInput | None, options: dict[str, Any]) -> Start:
    groups = (
        pick(PortrayOptions, options),
        pick(PostOptions, options),
        pick(DocumentOptions, options),
    )
    listed = None if targets is None else read_targets(targets)
    return lambda outputs: PortrayalRows(posts, listed, *groups, [targets], outputs)
