"""One run of a pipeline over posts, and its record."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from scm_spacy.analysis.settings import Settings
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.job import Job
from scm_spacy.corpus.run import Execution, Run, Scored
from scm_spacy.datasets.context import parse_levels
from scm_spacy.detection.pipeline import MARKS, digest_of, files_of, shared_pipeline
from scm_spacy.detection.replies import ReplyIndex
from scm_spacy.detection.scorer import DetectionScorer
from scm_spacy.detection.shards import DetectionInputs
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import numbers_of
from scm_spacy.io.files import STDIN, PathInput, user_path
from scm_spacy.io.folders import refuse_to_replace
from scm_spacy.io.record import new_record
from scm_spacy.keywords import as_list
from scm_spacy.versions import model_versions, versions

Names = str | Sequence[str] | None


class Detection:
    def __init__(
        self,
        posts: PostsInput,
        model: PathInput,
        outputs: Sequence[Path],
        *,
        context: Names = None,
        context_column: Names = None,
        fill: bool = True,
        parent_column: str | None = None,
        keep: Names = None,
        gpu_id: int = -1,
        **options: Any,
    ) -> None:
        self.settings, self.inputs = Settings(**options), DetectionInputs(posts, outputs)
        self._outputs, self._fill, self._parent_column = outputs, fill, parent_column
        self._levels, columns = parse_levels(context or ()), tuple(as_list(context_column))
        self._check_context(columns)
        self._model, folder = model, user_path(model).resolve()
        refuse_to_replace(outputs, files_of(folder))
        kept = tuple(dict.fromkeys(name for name in as_list(keep) if name != "id"))
        self._scorer = DetectionScorer(folder, digest_of(folder), kept, columns, gpu_id)
        # With a cluster this process reads only the labels, and needs no GPU of its own.
        own_gpu = gpu_id if self.settings.scheduler is None else -1
        self._pipeline = pipeline = shared_pipeline(folder, self._scorer.digest, own_gpu)
        if pipeline.reads_context and not (context or columns):
            known = pipeline.context_options
            raise ScmError(
                f"The model was trained with {_spelt(**known) if known else 'context'}. Give the "
                "same --context, or a --context-column, or --context none to do without."
            )
        if (self._levels or columns) and not pipeline.reads_context:
            raise ScmError("The model was trained without context, and cannot use any. Give none.")
        if clash := [name for name in ("id", *kept) if name in pipeline.labels]:
            raise ScmError(f"The column {listing(clash)} is also a label of the model. Rename it.")
        fields = [(name, pa.string()) for name in ("id", *kept)]
        self.schema = pa.schema(fields + [(label, pa.float64()) for label in pipeline.labels])
        self._marks = Counter(dict.fromkeys(MARKS, 0))

    def _check_context(self, columns: Sequence[str]) -> None:
        if self._levels and columns:
            raise ScmError("--context and --context-column both say what the context is. Give one.")
        if self._parent_column and not self._levels:
            raise ScmError("--parent-column has no effect without --context parent or root.")
        if others := [level for level in self._levels if level not in ("parent", "root")]:
            raise ScmError(
                f"Reply links give the parent and the root, but not {listing(others)}. Put that "
                "context in a column, and give --context-column."
            )
        if self._levels and any(file == STDIN or not file.is_file() for file in self.inputs.files):
            raise ScmError("--context reads the input twice, so it cannot be a pipe. Give a file.")

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        """The rows, as `schema` has them, but with no `id` where the input has none."""
        scorer, inputs = self._scorer, self.inputs
        self._warn_of_other_context()
        carried = dict.fromkeys(scorer.keep, "--keep")
        carried |= dict.fromkeys(scorer.context_columns, "--context-column")
        carried |= dict.fromkeys(as_list(self._parent_column), "--parent-column")
        request = self.settings.request(
            carried, ("reply_to", "conversation") if self._levels else ()
        )
        if execution.scheduler is None and execution.workers is None:
            execution = replace(execution, workers=1)
        with ExitStack() as stack:
            if self._levels:
                index = ReplyIndex(
                    scratch / "posts.sqlite",
                    self._levels,
                    fill=self._fill,
                    parent_column=self._parent_column,
                )
                inputs.replies = stack.enter_context(closing(index))
                # Unfiltered, since a post that gets no row may still be a parent. Faults in
                # reading are left to the second pass to report.
                first = Inputs(inputs.files or inputs.frame, self._outputs)
                shards = first.shards(request, lambda file: None)
                index.fill((shard.file, shard.read()[0]) for shard in shards)
            self._run = Run(inputs, request, Job(scorer, self.settings.filters()), execution)
            for part in self._run:
                yield replace(part, scores=self._rows(part))
        self._warn()

    def _rows(self, part: Scored) -> pa.RecordBatch:
        columns = part.scores.columns
        for mark, column in zip(MARKS, columns[-len(MARKS) :], strict=True):
            self._marks[mark] += int(np.count_nonzero(numbers_of(column, np.uint8)))
        return part.scores.select(range(len(columns) - len(MARKS)))

    def _faults(self) -> dict[str, int]:
        return dict(self.inputs.replies.faults) if self.inputs.replies else {}

    def _warn_of_other_context(self) -> None:
        """A column may hold any level, so it is taken on trust."""
        known, given = self._pipeline.context_options, _spelt(self._levels, self._fill)
        if known and not self._scorer.context_columns and _spelt(**known) != given:
            warn(
                f"The model was trained with {_spelt(**known)}, but is run with {given}. Its "
                "scores and thresholds may not hold."
            )

    def _warn(self) -> None:
        marks, kept = self._marks, self._scorer.keep
        retweets = self._run.record()["counts"]["among_posts"]["retweets"]
        if retweets and "text" in kept and "retweet" not in kept:
            warn(
                f"{retweets:,} posts are retweets, which their text may not show. Add --keep "
                "retweet, or a later --drop-retweets can miss them."
            )
        if faults := [f"{n:,} {kind.replace('_', ' ')}" for kind, n in self._faults().items()]:
            warn(f"Some reply links lead to no one post of the input: {', '.join(faults)}.")
        if (self._levels or self._scorer.context_columns) and not marks["with_context"]:
            warn("No post was found to have a context, so each was classified alone.")
        if marks["texts_cut"] or marks["contexts_cut"]:
            warn(
                f"To fit the model's max_length, {marks['contexts_cut']:,} contexts and "
                f"{marks['texts_cut']:,} texts were cut."
            )

    def record(self, warnings: list[str]) -> dict[str, Any]:
        """What `run.json` holds, once `parts` has ended."""
        scorer = self._scorer
        settings = {
            "context": self._levels,
            "fill": self._fill,
            "context_column": scorer.context_columns,
            "parent_column": self._parent_column,
            "keep": scorer.keep,
            "gpu_id": scorer.gpu_id,
            "filters": self.settings.filters(),
            "strict": self.settings.strict,
        }
        return new_record(
            "detect",
            warnings,
            versions=versions() | model_versions(),
            model={
                "path": str(self._model),
                "hash": scorer.digest,
                "threshold": dict(self._pipeline.thresholds),
                **(self._pipeline.context_options or dict.fromkeys(("context", "fill"))),
            },
            settings=settings,
            **self._run.record(),
            detection={**self._marks, "broken_links": self._faults()},
        )


def _spelt(context: Sequence[str], fill: bool) -> str:
    """As options. Among reply links, only a parent can be filled in."""
    unfilled = " --no-fill" if "parent" in context and not fill else ""
    return f"--context {','.join(context) or 'none'}{unfilled}"
