"""Score the words that occur with each target: `scm coterms`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.analysis import scores
from scm_spacy.analysis.authors import TOP_AUTHORS
from scm_spacy.analysis.coterm_scorer import CotermScorer
from scm_spacy.analysis.settings import Settings, as_list, write_record
from scm_spacy.analysis.targets import ALL, TargetsInput, read_targets
from scm_spacy.analysis.totals import Totaller, Totals
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.job import Job
from scm_spacy.corpus.run import Run
from scm_spacy.corpus.workspace import workspace
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.frames import write_csv

# Below this many posts a target is thin in any case, and a few authors always dominate.
_FEWEST_POSTS_TO_WARN = 20


def coterms(
    posts: PostsInput,
    targets: TargetsInput,
    *,
    by: str | Sequence[str] | None = None,
    output: PathInput | None = None,
    keep_targets: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Return a row for each target, cell and dimension. `options` are the fields of `Settings`.

    `by` names columns, or `year`, `month`, `week` or `day`. With `output`, the folder gets
    `scores.csv` and `run.json`, and a broken run resumes when called again. The record of the
    run is in `.attrs["run"]`.
    """
    settings, cells = Settings(**options), list(dict.fromkeys(as_list(by)))
    if clash := [name for name in cells if name.lower() in scores.COLUMNS]:
        raise ScmError(f"--by {listing(clash)} has the name of a column of results. Rename it.")
    folder = None if output is None else Path(output).expanduser()
    with logged_warnings() as warnings, ExitStack() as stack:
        inputs = Inputs(posts, [folder, folder / "scores.csv"] if folder else [])
        scorer = CotermScorer(settings, read_targets(targets), cells, keep_targets=keep_targets)
        space = stack.enter_context(workspace(folder / ".scm-work", folder)) if folder else None
        scratch = space.scratch if space else Path(stack.enter_context(TemporaryDirectory()))
        request = settings.request(dict.fromkeys(cells, "--by"), optional=("author",))
        job = Job(scorer, settings.filters())
        run = Run(inputs, request, job, settings.execution(space, "rejects.jsonl"))
        dimensions = scorer.matcher.lexicon.dimensions
        totaller = Totaller([ALL, *scorer.targets], len(cells), len(dimensions), scratch)
        for scored in run:
            totaller.add(scored)
        totals = totaller.finish()
        _warn_of_imbalance(totals)
        table = scores.score_table(totals, cells, dimensions, settings.denominator)
        record = settings.record("coterms", run, scorer.matcher, warnings, **scorer.own_settings())
        if space and folder:
            write_csv(table, space.drafts / "scores.csv")
            write_record(record, space.drafts / "run.json")
            space.publish(folder, "run.json", ["rejects.jsonl"])
    table.attrs["run"] = record
    return table


def _warn_of_imbalance(totals: Totals) -> None:
    posts = totals.by_group(totals.counts.posts).reshape(-1, len(totals.targets)).sum(axis=0)

    def names(chosen: Any) -> str:
        return listing(totals.targets[i] for i in np.flatnonzero(chosen) if i)

    large = posts >= _FEWEST_POSTS_TO_WARN
    if unmentioned := names(posts == 0):
        warn(f"No post mentions {unmentioned}. Terms match as listed, so list plurals too.")
    if retweeted := names(large & (2 * totals.retweets > posts)):
        warn(f"Retweets are most of the posts on {retweeted}. Compare with --drop-retweets.")
    if narrow := names(large & (2 * totals.top_author_posts > posts)):
        warn(
            f"{TOP_AUTHORS} authors or fewer wrote most of the posts on {narrow}, so the scores "
            "speak mainly of them."
        )
