"""Compare how targets are talked about: `scm coterms`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import DocumentOptions, Documents
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Run
from scm_spacy.corpus.workspace import output_folder
from scm_spacy.errors import ScmError, logged_warnings, warn
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import RECORD
from scm_spacy.keywords import as_list, pick, takes
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.measures.base import Measure
from scm_spacy.measures.column import ColumnMeasure
from scm_spacy.measures.language_fit import MIN_COVERAGE, refuse_other_languages
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.report.selection import plane_dimensions
from scm_spacy.report.study_folder import REJECTS, study_files, write_folder
from scm_spacy.studies.design import Design
from scm_spacy.studies.group_names import read_group_names
from scm_spacy.studies.scorer import StudyScorer
from scm_spacy.studies.study import Study, gather, scores_and_means
from scm_spacy.studies.targets import TargetsInput, read_targets

if TYPE_CHECKING:
    from scm_spacy.measures.portrayal import PortrayalMeasure


@takes(ScoringOptions, PostOptions, DocumentOptions)
def study(
    posts: PostsInput,
    targets: TargetsInput | None = None,
    *,
    by: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    output: PathInput | None = None,
    portrayal: bool = False,
    portrayal_model: PathInput | None = None,
    encoder: PathInput | None = None,
    keep_targets: bool = False,
    window: int | None = None,
    top: int | None = None,
    examples: int = 0,
    robustness: bool = False,
    mean: str | Sequence[str] | None = None,
    measures: Measure | Sequence[Measure] = (),
    min_coverage: float = MIN_COVERAGE,
    plane: str | Sequence[str] | None = None,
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
        by: Columns whose values divide the posts into cells. `year`, `month`, `week` and `day`
            come from the date.
        adjust: Columns of categories. Cells are then compared at the same mix of their values, in
            `differences` and `changes`. Scores and contrasts stay unadjusted.
        output: A folder for the tables, the figures, `report.html` and `run.json`. With it, a
            broken run resumes when called again.
        portrayal: Also read how each post casts each target that it mentions, as `portray` does.
            `Study.means` then has `portrayal_warmth`, `portrayal_competence`, `portrayal_trust`
            and `portrayal_sociability`. They have no baseline, and are for English only. With no
            targets, each post is read as being about the subject of its cell.
        portrayal_model: With `portrayal`, weights of your own, as `model` is in `portray`.
        encoder: With `portrayal`, a folder with the encoder's files, as in `portray`.
        keep_targets: Score the targets' own terms too, or with no targets, the values of `by`.
        window: Score a target on only this many words on each side of its mentions.
        top: How many terms to list for each score in `words`. By default, as many as fit in about
            200,000 rows, and at least 5. It also holds for `difference_words`.
        examples: How many posts to quote for each top term, and with `portrayal` for each end of
            each scale, up to 20. Handles and links are masked, and a long post is cut to about 320
            characters.
        robustness: Repeat every test under other settings.
        mean: Columns of numbers by whose means to compare the targets too.
        measures: Measures of your own by which to compare them too. See `Measure`.
        min_coverage: Stop if some posts are in another language than the lexicon, and it matches
            less than this share of their words.
        plane: The two dimensions that the figures show, upward and across.

    Returns:
        A `Study`, which has the tables as attributes.

    Raises:
        ScmError: If an input or an option is at fault. Nothing in `output` is changed.
    """
    scoring, reading = pick(ScoringOptions, options), pick(PostOptions, options)
    empty = isinstance(targets, list | tuple | dict) and not targets
    design = Design(
        targets={} if targets is None or empty else read_targets(targets),
        by=tuple(dict.fromkeys(as_list(by))),
        keep_targets=keep_targets,
        window=window,
        top=top,
        examples=examples,
        robustness=robustness,
        mean=tuple(dict.fromkeys(as_list(mean))),
        min_coverage=min_coverage,
        adjust=tuple(dict.fromkeys(as_list(adjust))),
    )
    with ExitStack() as stack:
        warnings = stack.enter_context(logged_warnings())
        finder = TargetFinder(design.targets)
        # Unlisting a target's term also stops its other forms from scoring as its lemma.
        lexicon = scoring.lexicon_measure(window, unlisted=() if keep_targets else finder.terms)
        projection = scoring.projection_measure(lexicon)
        own = list(measures) if isinstance(measures, Sequence) else [measures]
        model = _portrayal_measure(portrayal, portrayal_model, encoder, design)
        others = [model, projection, ColumnMeasure(design.mean) if design.mean else None]
        chosen = [lexicon, *filter(None, others), *own]
        scorer = StudyScorer(design, finder, chosen, own_ids=not reading.ids_are_authors)
        for measure in chosen:
            if measure.english_only:
                refuse_other_languages(measure.name, reading.filters().language)
        dimensions = plane_dimensions(plane, lexicon.dimensions)
        if window and scoring.denominator == "posts":
            warn(
                "With --denominator posts, a window has less chance of any match than the whole "
                "posts of the baseline and of (rest). Compare only targets, or use another "
                "denominator."
            )
        if projection and projection.reads_whole_texts and not keep_targets:
            names = "targets' own terms" if design.targets else "groups' own names"
            warn(
                f"An encoder reads the {names} too, so its own view of them is part of any "
                "difference in the polar means. Word vectors leave them out."
            )

        folder, space = None if output is None else user_path(output), None
        files = study_files(chosen, dimensions, folder) if folder else []
        outputs = [folder / name for name in (*files, RECORD)] if folder else []
        slow, size = any(x.slow for x in chosen), min(x.shard_bytes for x in chosen)
        inputs = Documents(
            posts,
            outputs,
            pick(DocumentOptions, options),
            reading,
            split_files=True,
            # A window already narrows a long text to the words near its mentions.
            split_long=window is None,
            slow=slow,
            shard_bytes=size,
        )
        if model:
            model.fetch_encoder()
        if folder:
            read = [inputs.named, targets, scoring.files]
            space = stack.enter_context(output_folder(folder, "coterms", files, read))
        request = reading.request(scorer.columns, optional=("author",))
        if not (design.targets or keep_targets):
            group_names = read_group_names(inputs, request, reading, design.by)
            design = replace(design, group_names=group_names)
            lexicon = chosen[0] = scoring.lexicon_measure(unlisted=group_names)
            scorer = StudyScorer(design, finder, chosen, own_ids=not reading.ids_are_authors)
        run = Run(
            inputs, request, Job(scorer, reading.filters()), reading.execution(space, REJECTS)
        )
        with TemporaryDirectory(dir=space.scratch if space else None) as scratch:
            evidence = gather(run, scorer, lexicon, Path(scratch))

        described = [{"dimensions": x.dimensions, "settings": x.settings()} for x in own]
        record = scoring.record(
            "coterms",
            run,
            reading,
            lexicon,
            projection,
            warnings,
            **vars(design),
            measures=described,
            portrayal=model is not None,
            portrayal_model=portrayal_model,
            encoder=encoder,
        )
        record["portrayal"] = model.settings() if model else None
        result = Study(record, evidence)
        if space:
            write_folder(result, dimensions, space.drafts)
            space.add_record(record)
    return result


def _portrayal_measure(
    wanted: bool, weights: PathInput | None, encoder: PathInput | None, design: Design
) -> "PortrayalMeasure | None":
    if wanted not in (True, False):
        raise ScmError(f"portrayal is {wanted!r}. Give True, and any weights as portrayal_model.")
    if not wanted:
        if weights is not None or encoder is not None:
            raise ScmError("--portrayal-model and --encoder have no effect without --portrayal.")
        return None
    from scm_spacy.measures.portrayal import PortrayalMeasure

    return PortrayalMeasure(weights, encoder, targeted=bool(design.targets))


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
    table = scores_and_means(result)
    table.attrs["record"] = result.record
    return table
