"""Compare how targets are talked about: `scm coterms`."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import pandas as pd

from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.workspace import output_folder
from scm_spacy.errors import ScmError, logged_warnings, warn
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import RECORD
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import as_list, takes
from scm_spacy.measures.language_fit import MIN_COVERAGE
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.report.selection import plane_dimensions
from scm_spacy.report.study_folder import (
    CONCORDANCE,
    OF_RATINGS,
    PASSAGES,
    REJECTS,
    study_files,
    write_folder,
)
from scm_spacy.studies.correction.checks import check_sample
from scm_spacy.studies.correction.collection import Collector
from scm_spacy.studies.correction.constructs import RatingScales
from scm_spacy.studies.evidence.passages import PassageRows, PassageTable
from scm_spacy.studies.gathering import gather, shared_parts
from scm_spacy.studies.preparation import Preparation, StudyOptions
from scm_spacy.studies.study import Study, scores_and_means
from scm_spacy.studies.targets import TargetsInput


@takes(StudyOptions, ScoringOptions, PostOptions, DocumentOptions)
def study(
    posts: PostsInput,
    targets: TargetsInput | None = None,
    *,
    output: PathInput | None = None,
    top: int | None = None,
    examples: int = 0,
    passages: bool = False,
    passage_text: bool = False,
    robustness: bool = False,
    min_coverage: float = MIN_COVERAGE,
    plane: str | Sequence[str] | None = None,
    ratings: TablesInput | None = None,
    rating_scale: RatingScales | None = None,
    **options: Any,
) -> Study:
    """Score the words used with each target, and test the differences, in one pass.

    This is the co-term analysis of Words of Warmth (Mohammad 2025, section 6). By default, over all
    the posts that mention a target::

        score = (high matches − low matches) / all matches

    Intervals and tests come from a jackknife that clusters posts by author and by text.

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame or a Series.
        targets: A dict such as `{"nurse": ["nurse", "nurses"]}`, a string such as
            `"nurse=nurse,nurses"`, a file, or the name of a bundled list; or a list of these.
            With none, the cells of `by` are compared, in `Study.differences`.
        output: A folder for the tables, the figures, `report.html` and `run.json`. With it, a
            broken run resumes when called again.
        top: How many terms to list for each score in `words`. By default, as many as fit in about
            200,000 rows, and at least 5. It also holds for `difference_words`.
        examples: How many posts to quote, up to 20: of each target in each cell, for each top term,
            with `portrayal` for each end of each scale, and with `detect` of those flagged. With
            `ratings`, any number also quotes `Study.rating_disagreements`. Handles and links are
            masked, and a long post is cut to about 320 characters.
        passages: Also write `passages.csv` in `output`, with a row for each passage and target:
            its place, cluster and metadata, and its score, numerator and denominator on every
            dimension.
        passage_text: Write `passages.csv` with the mentions, the scored words and the text too.
            Nothing in them is masked.
        robustness: Repeat every test under other settings.
        min_coverage: Stop if some posts are in another language than the lexicon, and it matches
            less than this share of their words.
        plane: The two dimensions that the figures show, upward and across.
        ratings: People's ratings of a random sample of the passages, as a file or a DataFrame, or a
            list with one for each rater: a filled sheet from `sample_posts`, or a table of `id`,
            `target` and ratings. Each rated column checks and corrects the measure of its name,
            in `Study.corrected`. `warmth`, `competence`, `trust` and `sociability` are rated from
            −3 to 3, and correct portrayal if it is on, and else the lexicon, on −1 to 1.
        rating_scale: The raters' scale where it is another, as in `{"warmth": "1:7"}`.

    Returns:
        A `Study`, which has the tables as attributes.

    Raises:
        ScmError: If an input or an option is at fault. Nothing in `output` is changed.
    """
    passages, keep = passages or passage_text, as_list(options.get("keep"))
    if passages and output is None:
        raise ScmError("--passages writes passages.csv in the study's folder. Give one with -o.")
    if keep and not passages:
        raise ScmError("--keep has no effect without --passages. Give both.")
    if rating_scale and ratings is None:
        raise ScmError("--rating-scale has no effect without --ratings. Give both.")
    tables = {"top": top, "examples": examples, "robustness": robustness}
    with ExitStack() as stack:
        warnings = stack.enter_context(logged_warnings())
        prepared = Preparation(targets, options, min_coverage=min_coverage, **tables)
        dimensions = plane_dimensions(plane, prepared.lexicon.dimensions)
        _warn_of_settings(prepared)
        collector = None if ratings is None else Collector(ratings, rating_scale, prepared)

        folder, space = None if output is None else user_path(output), None
        asked = [PASSAGES] * passages + [CONCORDANCE] * bool(examples)
        asked += OF_RATINGS if collector else []
        files = study_files(prepared.measures, dimensions, folder, asked) if folder else []
        inputs = prepared.open(posts, [folder / x for x in (*files, RECORD)] if folder else [])
        if folder:
            read = [inputs.named, prepared.files, ratings]
            elsewhere = prepared.reading.elsewhere
            space = stack.enter_context(output_folder(folder, "coterms", files, read, elsewhere))
        columns = dict.fromkeys(keep, "--keep")
        if collector:
            every = passage_text or collector.all_texts
            prepared.carry(columns | collector.carried, all_texts=every)
        elif passages:
            prepared.carry(columns, texts=passage_text, all_texts=passage_text)
        execution = prepared.reading.execution(space, REJECTS)
        prepared.read_group_names(execution.scratch)
        scorer, lexicon = prepared.scorer, prepared.lexicon
        run = prepared.run(execution)
        backend = stack.enter_context(run.open(*shared_parts(scorer, lexicon)))
        table = None
        if passages and space:
            rows = PassageRows(scorer, lexicon, quoted=passage_text)
            table = PassageTable(rows, space.drafts / PASSAGES)
        evidence = gather(
            run, backend, scorer, lexicon, table, collector and collector.start(prepared)
        )

        own = {"passages": passages, "passage_text": passage_text}
        rated = collector.finish() if collector else None
        if rated:
            check_sample(rated)
        record = prepared.record("coterms", run, warnings, **own)
        result = Study(record | {"ratings": rated and rated.record()}, evidence, rated)
        if space:
            write_folder(result, dimensions, space.drafts, backend)
            space.add_record(result.record)
    return result


def _warn_of_settings(prepared: Preparation) -> None:
    design, projection = prepared.design, prepared.projection
    if design.window and prepared.scoring.denominator == "posts":
        warn(
            "With --denominator posts, a window has less chance of any match than the whole "
            "posts of the baseline and of (rest). Compare only targets, or use another "
            "denominator."
        )
    if projection and projection.reads_whole_texts and not design.keep_targets:
        names = "targets' own terms" if design.targets else "groups' own names"
        warn(
            f"An encoder reads the {names} too, so its own view of them is part of any "
            "difference in the polar means. Word vectors leave them out."
        )
    if projection and projection.reads_whole_texts and design.exclude:
        warn("An encoder reads whole texts, so the polar means include the words of --exclude.")


@takes(study)
def coterms(posts: PostsInput, targets: TargetsInput | None = None, **options: Any) -> pd.DataFrame:
    """Run a `study`, and return only its scores.

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame or a Series.

    Returns:
        The rows of `Study.scores`, and then those of `Study.means`. The record of the run is in
        `.attrs["record"]`.
    """
    result = study(posts, targets, **options)
    if result.record["ratings"]:
        warn("coterms returns the uncorrected scores. Call study, and read its `corrected`.")
    table = scores_and_means(result)
    table.attrs["record"] = result.record
    return table
