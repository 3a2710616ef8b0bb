"""From the options of a study to its run. The concordance starts here too, so the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import DocumentOptions, Documents
from scm_spacy.corpus.first_pass import matched_in_capitals
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Execution, Run
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import File, PathInput, user_path, without_folders
from scm_spacy.io.layout import COLUMN_PREFIX, Request
from scm_spacy.keywords import as_list, pick
from scm_spacy.lexicon.languages import Language, rules_of
from scm_spacy.matching.inflections import missing_singulars
from scm_spacy.matching.mentions import ExcludeInput, TargetFinder, acronyms_among, read_exclusions
from scm_spacy.measures.base import Measure
from scm_spacy.measures.column import ColumnMeasure
from scm_spacy.measures.language_fit import refuse_other_languages
from scm_spacy.measures.lexicon import LexiconMeasure
from scm_spacy.measures.options import ScoringOptions
from scm_spacy.studies.design import Design
from scm_spacy.studies.group_names import read_group_names
from scm_spacy.studies.scorer import Carried, StudyScorer
from scm_spacy.studies.targets import TargetsInput, read_targets

if TYPE_CHECKING:
    from scm_spacy.measures.ready import ModelMeasure


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The options that decide which passages a study has, and what each scores.

    Args:
        by: Columns whose values divide the posts into cells. `year`, `month`, `week` and `day`
            come from the date.
        adjust: Columns of categories. Cells are then compared at the same mix of their values, in
            `differences` and `changes`. Scores and contrasts stay unadjusted.
        exclude: Words or phrases that are wrong for this corpus, such as `"nurse a grudge"`, or a
            file of them. Where one occurs, it mentions no target and its words are not scored.
        portrayal: Also read how each post casts each target that it mentions, as `portray` does.
            `Study.means` then has `portrayal_warmth`, `portrayal_competence`, `portrayal_trust`
            and `portrayal_sociability`. They have no baseline, and are for English only. With no
            targets, each post is read as being about the subject of its cell.
        portrayal_model: With `portrayal`, weights of your own, as `model` is in `portray`.
        detect: Also flag each post that mentions a target, as `detect` does. `Study.means` then
            has `stereotype`, the share of a target's posts with a probability of 0.5 or more. It
            has no baseline, and is for English only. With no targets, every post is read.
        detect_model: With `detect`, the ready-trained detector as you have trained it further.
        encoder: With `portrayal` or `detect`, a folder with the encoder's files, as in `portray`.
        keep_targets: Score the targets' own terms too, or with no targets, the values of `by`.
        window: Score a target on only this many words on each side of its mentions.
        mean: Columns of numbers by whose means to compare the targets too.
        measures: Measures of your own by which to compare them too. See `Measure`.
        keep: Further columns of the input for the rows of passages, as text. Those of `by`,
            `adjust` and `metadata` are there in any case.
    """

    by: str | Sequence[str] | None = None
    adjust: str | Sequence[str] | None = None
    exclude: ExcludeInput | None = None
    portrayal: bool = False
    portrayal_model: PathInput | None = None
    detect: bool = False
    detect_model: PathInput | None = None
    encoder: PathInput | None = None
    keep_targets: bool = False
    window: int | None = None
    mean: str | Sequence[str] | None = None
    measures: Measure | Sequence[Measure] = ()
    keep: str | Sequence[str] | None = None


class Preparation:
    """Checks the options and loads the measures. Then call `open`, `read_group_names` and `run`.

    `options` are those of `StudyOptions`, `ScoringOptions`, `PostOptions` and `DocumentOptions`,
    and `tables` are the fields of `Design` that bear only on a study's tables.
    """

    def __init__(
        self, targets: TargetsInput | None, options: Mapping[str, Any], **tables: Any
    ) -> None:
        self.options = own = pick(StudyOptions, options)
        self.scoring, self.reading = pick(ScoringOptions, options), pick(PostOptions, options)
        self._documents = pick(DocumentOptions, options)
        #: The options that may name files to read, beside the posts.
        self.files = [
            targets,
            own.exclude,
            own.portrayal_model,
            own.detect_model,
            *self.scoring.files,
        ]
        empty = isinstance(targets, list | tuple | dict) and not targets
        self._loaded = self.scoring.load_lexicon(self.reading)
        language = rules_of(self._loaded)
        self.design = design = Design(
            targets={} if targets is None or empty else read_targets(targets, language),
            by=tuple(dict.fromkeys(as_list(own.by))),
            keep_targets=own.keep_targets,
            window=own.window,
            mean=tuple(dict.fromkeys(as_list(own.mean))),
            adjust=tuple(dict.fromkeys(as_list(own.adjust))),
            exclude=read_exclusions(own.exclude),
            **tables,
        )
        lemmas, self._carried = self.scoring.lemmas, Carried()
        self._finder = TargetFinder(design.targets, design.exclude, language, lemmas=lemmas)
        if language and lemmas:
            _warn_of_plurals(language, self._finder.terms)
        self.lexicon = self._lexicon_measure()
        self.projection = self.scoring.projection_measure(self.lexicon)
        self._own = list(own.measures) if isinstance(own.measures, Sequence) else [own.measures]
        self._models = _model_measures(own, design)
        self._columns = ColumnMeasure(design.mean) if design.mean else None
        self.scorer = self._scorer()
        for measure in self.measures:
            if measure.english_only:
                refuse_other_languages(measure.name, self.reading.filters().language, self._loaded)

    @property
    def measures(self) -> list[Measure]:
        others = [*self._models.values(), self.projection, self._columns]
        return [self.lexicon, *filter(None, others), *self._own]

    def open(self, posts: PostsInput, outputs: Sequence[Path]) -> Documents:
        """Find the inputs, which must not be among the `outputs`."""
        self._inputs = Documents(
            posts,
            outputs,
            self._documents,
            self.reading,
            split_files=True,
            # A window already narrows a long text to the words near its mentions.
            split_long=self.design.window is None,
            slow=any(measure.slow for measure in self.measures),
            shard_bytes=min(measure.shard_bytes for measure in self.measures),
        )
        self._inputs.language = language = rules_of(self._loaded)
        targets, exclude = self.design.targets, self.design.exclude
        acronyms = acronyms_among(targets, language)
        if capitals := matched_in_capitals(acronyms, self._inputs, self.reading):
            lemmas = self.scoring.lemmas
            self._finder = TargetFinder(
                targets, exclude, language, lemmas=lemmas, capitals=capitals
            )
            self.lexicon = self._lexicon_measure()
            self.scorer = self._scorer()
        for model in self._models.values():
            model.fetch_encoder()
        return self._inputs

    def carry(self, asked: Mapping[str, str], *, all_texts: bool, texts: bool = True) -> None:
        """Have the workers hand back what rows of passages need, with the columns `asked` for."""
        columns = {name: (name, option) for name, option in asked.items()}
        if len(self._inputs.files) > 1:
            columns.setdefault("file", ("file", "a row of passages"))
        for name in self._inputs.metadata_columns:
            columns.setdefault(name, (COLUMN_PREFIX + name, "--metadata"))
        for name in self.design.by + self.design.covariates:
            columns.pop(name, None)
        self._carried = Carried(columns, ids=True, texts=texts, all_texts=all_texts)
        self.scorer = self._scorer()

    def read_group_names(self, scratch: File | None = None) -> None:
        """With no targets, take a first pass for the values of `by`, which are not to be scored."""
        if not (self.design.targets or self.design.keep_targets):
            names = read_group_names(
                self._inputs, self._request(), self.reading, self.design.by, scratch
            )
            self.design = replace(self.design, group_names=names)
            self.lexicon = self._lexicon_measure()
            self.scorer = self._scorer()

    def run(self, execution: Execution) -> Run:
        job = Job(self.scorer, self.reading.filters())
        return Run(self._inputs, self._request(), job, execution)

    def record(self, command: str, run: Run, warnings: list[str], **own: Any) -> dict[str, Any]:
        """What `run.json` holds. `own` are the command's own settings."""
        paths = {x: vars(self.options)[x] for x in ("portrayal_model", "detect_model", "encoder")}
        record = self.scoring.record(
            command,
            run,
            self.reading,
            self.lexicon,
            self.projection,
            warnings,
            **vars(self.design),
            measures=[{"dimensions": x.dimensions, "settings": x.settings()} for x in self._own],
            portrayal=self.options.portrayal,
            detect=self.options.detect,
            **{name: x and user_path(x) for name, x in paths.items()},
            keep=as_list(self.options.keep),
            **own,
        )
        models = {name: without_folders(x.settings()) for name, x in self._models.items()}
        return record | {"portrayal": None, "detector": None} | models

    def _lexicon_measure(self) -> LexiconMeasure:
        # Unlisting a term also stops its other forms from scoring as its lemma.
        terms = [term for term in self._finder.terms if term not in self._finder.capitals]
        names = () if self.design.keep_targets else (*terms, *self.design.group_names)
        unlisted = (*names, *self.design.exclude)
        return self.scoring.lexicon_measure(self._loaded, self.design.window, unlisted)

    def _scorer(self) -> StudyScorer:
        own_ids = not self.reading.ids_are_authors
        return StudyScorer(self.design, self._finder, self.measures, self._carried, own_ids=own_ids)

    def _request(self) -> Request:
        return self.reading.request(self.scorer.columns, optional=("author",))


def _warn_of_plurals(language: Language, terms: Sequence[str]) -> None:
    singulars = missing_singulars(language, terms)
    if singulars:
        warn(
            f"A plural finds neither its singular nor its other gender: {listing(singulars)}. "
            f"To find all forms, list {listing(singulars.values())}."
        )


def _model_measures(own: StudyOptions, design: Design) -> "dict[str, ModelMeasure[Any]]":
    """The measures of the ready-trained models that are asked for, by their name in the record."""
    for option in ("portrayal", "detect"):
        asked, weights = vars(own)[option], vars(own)[f"{option}_model"]
        if asked not in (True, False):
            raise ScmError(f"{option} is {asked!r}. Give True, and any weights as {option}_model.")
        if weights is not None and not asked:
            raise ScmError(f"--{option}-model has no effect without --{option}.")
    if own.encoder is not None and not (own.portrayal or own.detect):
        raise ScmError("--encoder has no effect without --portrayal or --detect.")
    measures: dict[str, ModelMeasure[Any]] = {}
    targeted = bool(design.targets)
    if own.portrayal:
        from scm_spacy.measures.portrayal import PortrayalMeasure

        measures["portrayal"] = PortrayalMeasure(
            own.portrayal_model, own.encoder, targeted=targeted
        )
    if own.detect:
        from scm_spacy.measures.stereotype import StereotypeMeasure

        measures["detector"] = StereotypeMeasure(own.detect_model, own.encoder, targeted=targeted)
    return measures
