"""Run a co-term study, and publish its folder: `scm coterms`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.options import PostOptions
from scm_spacy.errors import logged_warnings
from scm_spacy.keywords import as_list, takes
from scm_spacy.measures.options import MIN_COVERAGE, ScoringOptions
from scm_spacy.report.painter import painter

if TYPE_CHECKING:
    import pandas as pd

    from scm_spacy.corpus.inputs import PostsInput
    from scm_spacy.io.files import PathInput
    from scm_spacy.studies.study import Study
    from scm_spacy.studies.targets import TargetsInput


@takes(ScoringOptions, PostOptions)
def study(
    posts: PostsInput,
    targets: TargetsInput,
    *,
    by: str | Sequence[str] | None = None,
    output: PathInput | None = None,
    keep_targets: bool = False,
    window: int | None = None,
    top: int | None = None,
    examples: int = 0,
    robustness: bool = False,
    mean: str | Sequence[str] | None = None,
    min_coverage: float = MIN_COVERAGE,
    plane: str | Sequence[str] | None = None,
    **options: Any,
) -> Study:
    """Score the words used with each target, in one pass. The options are those of `scm coterms`.

    `by` names columns, or `year`, `month`, `week` or `day`. With `output`, that folder gets the
    tables, the figures, `report.html` and `run.json`, and a broken run resumes when called again.
    With `polar`, as in `score`, and `mean`, which names columns of numbers, the targets are also
    compared by their posts' means. `plane` names the figures' two dimensions, upward and across.
    Posts in another language than the lexicon's stop the study, if it matches less than
    `min_coverage` of their words.
    """
    with ExitStack() as stack:
        # The painter starts first, so that its imports and those below run side by side.
        paint = None if output is None else stack.enter_context(painter())
        from scm_spacy.corpus.inputs import Inputs
        from scm_spacy.corpus.workspace import output_folder
        from scm_spacy.io.files import user_path
        from scm_spacy.io.outputs import RECORD
        from scm_spacy.measures.options import Settings
        from scm_spacy.report.study_folder import FILES, plane_dimensions, write_folder
        from scm_spacy.studies.design import Design
        from scm_spacy.studies.scorer import CotermScorer
        from scm_spacy.studies.study import run_study
        from scm_spacy.studies.targets import read_targets

        warnings = stack.enter_context(logged_warnings())
        settings, cells = Settings(**options), tuple(dict.fromkeys(as_list(by)))
        means = tuple(dict.fromkeys(as_list(mean)))
        asked = (keep_targets, window, top, examples, robustness, means, min_coverage)
        scorer = CotermScorer(settings, Design(read_targets(targets), cells, *asked))
        dimensions = plane_dimensions(plane, scorer.matcher.lexicon.dimensions)
        if output is None or paint is None:
            return run_study(Inputs(posts), scorer, settings, warnings)
        folder = user_path(output)
        inputs = Inputs(posts, [folder / name for name in (*FILES, RECORD)])
        read = [inputs.named, targets, settings.files]
        space = stack.enter_context(output_folder(folder, "coterms", FILES, read))
        result = run_study(inputs, scorer, settings, warnings, space)
        write_folder(result, dimensions, paint, space.drafts)
        space.add_record(result.record)
    return result


@takes(study)
def coterms(posts: PostsInput, targets: TargetsInput, **options: Any) -> pd.DataFrame:
    """The scores of `study`, then any means, with the record of the run in `.attrs["record"]`."""
    result = study(posts, targets, **options)
    table = scores_and_means(result)
    table.attrs["record"] = result.record
    return table


def scores_and_means(result: Study) -> pd.DataFrame:
    """As one table, in which `dimension` tells them apart."""
    import pandas as pd

    if result.means is None:
        return result.scores
    parts = [result.scores, result.means]
    counts = {name: "Int64" for part in parts for name in part.select_dtypes("integer")}
    return pd.concat(parts, ignore_index=True).astype({**counts, "dimension": "category"})
