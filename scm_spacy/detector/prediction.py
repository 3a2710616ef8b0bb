"""A trained spaCy pipeline, loaded once in each process that classifies posts.

The scorer that `scm detect` hands to a run.

Shards that are small enough for a transformer, and that carry their posts' contexts.

One run of a pipeline over posts, and its record.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.detector.data.sheets import given_contexts
from scm_spacy.detector.data.threads import joined, parse_levels
from scm_spacy.detector.model.inputs import noting_cuts
from scm_spacy.detector.pipelines import detectors_of, hash_files, load_pipeline, on_gpu
from scm_spacy.detector.replies import ReplyIndex, plain_texts
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import number_array, numbers_of, string_array
from scm_spacy.io.files import STDIN, PathInput, user_path
from scm_spacy.io.layout import Request
from scm_spacy.io.outputs import new_record, refuse_to_replace
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.repair import repair_texts
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import MAX_TEXT_BYTES, Tally
from scm_spacy.keywords import as_list
from scm_spacy.versions import model_versions, versions

#: What is counted of each post, beside its probabilities.
MARKS = ("with_context", "texts_cut", "contexts_cut")

#: A pipeline is not safe to share among threads, and torch uses every core as it is.
_LOCK = Lock()


class Pipeline:
    def __init__(self, folder: Path, gpu_id: int) -> None:
        self._gpu_id = gpu_id
        with on_gpu(gpu_id):
            self._nlp = nlp = load_pipeline(folder, "--model")
        nlp.max_length = MAX_TEXT_BYTES
        names = [name for name in nlp.pipe_names if "doc.cats" in nlp.get_pipe_meta(name).assigns]
        pipes: list[Any] = [nlp.get_pipe(name) for name in names]
        labels = [label for pipe in pipes for label in pipe.labels]
        if not labels:
            raise ScmError(
                f"{folder} has no trained text categoriser. Train one with `spacy train`."
            )
        if twice := sorted({label for label in labels if labels.count(label) > 1}):
            raise ScmError(f"Several components of {folder} set {listing(twice)}. Keep one.")
        self._detectors = detectors_of(nlp)
        shown = [x for x in labels if not (x.startswith("not_") and x[4:] in labels)]
        self.labels = sorted(shown, key=lambda label: label != "stereotype")
        self.thresholds = {k: v for pipe in self._detectors for k, v in pipe.thresholds.items()}
        readers = [pipe.cfg for pipe in self._detectors if pipe.cfg["context"]]
        self.reads_context = bool(readers)
        #: The `context` and `fill` that its training data was converted with, if they are known.
        self.context_options: dict[str, Any] | None = next(
            filter(None, (cfg["context_options"] for cfg in readers)), None
        )

    def __call__(self, texts: Sequence[str], contexts: Sequence[str]) -> tuple[Array, Array]:
        """A row for each text: the probabilities, NaN if it is blank, and the `MARKS`."""
        scores = np.full((len(texts), len(self.labels)), np.nan)
        marks = np.zeros((len(texts), len(MARKS)), np.uint8)
        places = [i for i, text in enumerate(texts) if text.strip()]
        # Each thread has its own choice of device.
        gpu = on_gpu(self._gpu_id)
        with _LOCK, gpu, self._nlp.memory_zone(), noting_cuts(self._detectors) as noted:
            docs = [self._nlp.make_doc(texts[i]) for i in places]
            for i, doc in zip(places, docs, strict=True):
                doc._.scm_context = contexts[i] or None
                marks[i, 0] = bool(contexts[i].strip())
            for i, doc in zip(places, self._nlp.pipe(docs), strict=True):
                scores[i] = [doc.cats[label] for label in self.labels]
        for cuts in filter(None, noted):
            marks[places, 1:] |= np.array(cuts, np.uint8)
        return scores, marks


def digest_of(folder: Path) -> str:
    """A hash of the pipeline's files. It tells one model from another at the same path."""
    if not (folder / "config.cfg").is_file():
        raise ScmError(
            f"--model: there is no pipeline in {folder}. Give a folder that `spacy train` wrote, "
            "such as model/model-best. Dask workers need it at the same path."
        )
    return hash_files(folder, files_of(folder))


def files_of(folder: Path) -> list[Path]:
    """Other files at the top, such as a user's notes or results, are no part of the model."""
    return [folder / "config.cfg", folder / "tokenizer", *folder.glob("[!.]*/**/*")]


def shared_pipeline(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    with _LOCK:
        return _load(folder, digest, gpu_id)


@lru_cache(maxsize=1)
def _load(folder: Path, digest: str, gpu_id: int) -> Pipeline:
    if digest_of(folder) != digest:
        raise ScmError(
            f"{folder} is not the model that the run began with. Wait for its training to end, "
            "and give every Dask worker the same copy."
        )
    return Pipeline(folder, gpu_id)


@dataclass(frozen=True)
class DetectionScorer:
    """Its rows end in the `MARKS`, which are counted and not written."""

    model: Path
    digest: str
    keep: tuple[str, ...]
    context_columns: tuple[str, ...]
    gpu_id: int

    def settings(self) -> dict[str, Any]:
        own = {"model": self.digest, "keep": self.keep, "context_columns": self.context_columns}
        return {**own, "versions": model_versions()}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        pipeline, texts = shared_pipeline(self.model, self.digest, self.gpu_id), plain_texts(posts)
        scores, marks = pipeline(texts, self._contexts(posts, texts))
        columns = {"id": posts.fields["id"]} if "id" in posts.fields else {}
        columns |= {name: posts.carried[name] for name in self.keep}
        columns |= dict(zip(pipeline.labels, map(number_array, scores.T), strict=True))
        arrays = [*columns.values(), *map(number_array, marks.T)]
        return pa.RecordBatch.from_arrays(arrays, [*columns, *MARKS])

    def _contexts(self, posts: Posts, texts: list[str]) -> list[str]:
        if "context" in posts.fields:
            return list(posts.fields["context"].to_pylist())
        repaired = (repair_texts(posts.carried[name])[0] for name in self.context_columns)
        columns = [
            given_contexts([cell or "" for cell in cells.to_pylist()], texts) for cells in repaired
        ]
        return [joined([column[i] for column in columns]) for i in range(len(texts))]


#: A whole shard would take minutes on a CPU, with no progress shown and nothing saved.
SHARD_POSTS = 512


@dataclass(frozen=True)
class ContextShard(ColumnShard):
    """Workers need no index, and a saved result is not reused if a parent has changed."""

    contexts: list[str]

    def content(self) -> list[Any]:
        return [*super().content(), msgspec.msgpack.encode(self.contexts)]

    def read(self) -> tuple[Posts, Tally]:
        posts, tally = super().read()
        fields = posts.fields | {"context": string_array(self.contexts)}
        return replace(posts, fields=fields), tally


class DetectionInputs(Inputs):
    replies: ReplyIndex | None = None

    def shards(self, request: Request, on_cut_short: Callable[[str], None]) -> Iterator[Shard]:
        done = 0.0
        for shard in super().shards(request, on_cut_short):
            parts, read = list(_cut(shard.to_columns())), self.share_read
            for number, part in enumerate(parts):
                if read is not None:
                    self.share_read = done + (read - done) * number / len(parts)
                if self.replies is None:
                    yield part
                else:
                    contexts = self.replies.contexts(part.file, part.read()[0])
                    yield ContextShard(**vars(part), contexts=contexts)
            done = read or 0.0


def _cut(shard: ColumnShard) -> Iterator[ColumnShard]:
    """Each rejected record goes to the part that it lies in, so row numbers do not change."""
    starts = range(0, max(len(shard.lines), 1), SHARD_POSTS)
    tallies = [replace(shard.tally, rejects=[]), *(Tally() for _ in starts[1:])]
    for reject in shard.tally.rejects:
        part = np.searchsorted(shard.lines[SHARD_POSTS::SHARD_POSTS], reject.line, side="right")
        tallies[part].rejects.append(reject)
    for start, tally in zip(starts, tallies, strict=True):
        rows = np.arange(start, min(start + SHARD_POSTS, len(shard.lines)))
        # Copied, since a slice would take the whole column's buffer with it to a worker.
        columns = {name: column.take(number_array(rows)) for name, column in shard.columns.items()}
        yield replace(shard, lines=shard.lines[rows], columns=columns, tally=tally)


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
        self.options, self.inputs = PostOptions(**options), DetectionInputs(posts, outputs)
        self.files: list[object] = []
        self._outputs, self._fill, self._parent_column = outputs, fill, parent_column
        self._levels, columns = parse_levels(context or ()), tuple(as_list(context_column))
        self._check_context(columns)
        self._model, folder = model, user_path(model).resolve()
        refuse_to_replace(outputs, files_of(folder))
        kept = tuple(dict.fromkeys(name for name in as_list(keep) if name != "id"))
        self._scorer = DetectionScorer(folder, digest_of(folder), kept, columns, gpu_id)
        # With a cluster this process reads only the labels, and needs no GPU of its own.
        own_gpu = gpu_id if self.options.scheduler is None else -1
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
        request = self.options.request(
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
            self._run = Run(inputs, request, Job(scorer, self.options.filters()), execution)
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
            "filters": self.options.filters(),
            "strict": self.options.strict,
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
