"""Run a trained pipeline over files of posts, for `scm detect`.

It is an ordinary run over shards, so it has filters, resuming and Dask. A model that reads context
needs a first pass, which puts every post into an index on disk. Each shard then carries the
contexts of its own posts, found by the same code that found those of the training data.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import Inputs, Piece, PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import kept_columns, warn_of_retweets
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.detector.data.sheets import REMOVED, given_contexts
from scm_spacy.detector.data.threads import (
    Post,
    context_of,
    joined,
    link_replies,
    parse_levels,
    unix_lines,
)
from scm_spacy.detector.pipelines import FLAGS, model_digest, model_files, shared_pipeline
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import number_array, numbers_of, string_array
from scm_spacy.io.cells import bare_id
from scm_spacy.io.files import STDIN, PathInput, user_path
from scm_spacy.io.layout import Request
from scm_spacy.io.outputs import new_record, refuse_to_replace
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.repair import repair_texts
from scm_spacy.io.shards import Shard
from scm_spacy.io.tally import Tally
from scm_spacy.keywords import as_list, pick
from scm_spacy.versions import model_versions, versions


@dataclass(frozen=True, kw_only=True)
class DetectionOptions:
    """Where a post's context comes from, and what is written beside its probabilities.

    Args:
        context: `"parent"`, `"root"` or both, to find the context by reply links, or `"none"`. A
            model that was trained with context needs this or `context_column`. To follow links the
            input is read twice, so it cannot be a pipe.
        context_column: The columns that hold the context itself, nearest first.
        fill: Take the root of the thread where the parent is missing.
        parent_column: The column with the id of each post's parent, if its name is unusual.
        keep: Columns of the input to carry into the output.
        gpu_id: The GPU to run a pipeline of your own on, or -1 for the CPU.
        encoder: A folder with the files of the ready-trained model's encoder. By default they come
            from the folder in the variable `SCM_ENCODER`, or else from the Hugging Face hub.
    """

    context: str | Sequence[str] | None = None
    context_column: str | Sequence[str] | None = None
    fill: bool = True
    parent_column: str | None = None
    keep: str | Sequence[str] | None = None
    gpu_id: int = -1
    encoder: PathInput | None = None


class Detection:
    """One run of a pipeline over posts. `options` are `DetectionOptions` and `PostOptions`."""

    def __init__(
        self, posts: PostsInput, model: PathInput, outputs: Sequence[Path], **options: Any
    ) -> None:
        self.options, own = pick(PostOptions, options), pick(DetectionOptions, options)
        documents = pick(DocumentOptions, options)
        if own.encoder is not None or any(x is not None for x in vars(documents).values()):
            raise ScmError(
                "--encoder, --unit, --documents and --metadata are for the ready-trained detector, "
                "and not for a pipeline with a model of its own."
            )
        self.inputs = DetectionInputs(posts, outputs, slow=True)
        self.files: list[object] = []
        self._outputs, self._fill, self._parent_column = outputs, own.fill, own.parent_column
        self._levels, columns = parse_levels(own.context or ()), tuple(as_list(own.context_column))
        self._check_context(columns)
        self._model, folder = model, user_path(model).resolve()
        refuse_to_replace(outputs, model_files(folder))
        digest = model_digest(folder)
        # With a cluster this process reads only the labels, and needs no GPU of its own.
        local_gpu = own.gpu_id if self.options.scheduler is None else -1
        self._pipeline = pipeline = shared_pipeline(folder, digest, local_gpu)
        kept = kept_columns(as_list(own.keep), pipeline.labels)
        self._scorer = DetectionScorer(folder, digest, kept, columns, own.gpu_id)
        if pipeline.reads_context and not (own.context or columns):
            known = pipeline.context_options
            raise ScmError(
                f"The model was trained with {_as_options(**known) if known else 'context'}. Give "
                "the same --context, or a --context-column, or --context none to do without."
            )
        if (self._levels or columns) and not pipeline.reads_context:
            raise ScmError("The model was trained without context, and cannot use any. Give none.")
        fields = [(name, pa.string()) for name in ("id", *kept)]
        self.schema = pa.schema(fields + [(label, pa.float64()) for label in pipeline.labels])
        self._flags = Counter(dict.fromkeys(FLAGS, 0))

    def _check_context(self, columns: Sequence[str]) -> None:
        if self._levels and columns:
            raise ScmError("--context and --context-column both say what the context is. Give one.")
        if self._parent_column and not self._levels:
            raise ScmError("--parent-column has no effect without --context parent or root.")
        others = [level for level in self._levels if level not in ("parent", "root")]
        if others:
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
        links = ("reply_to", "conversation") if self._levels else ()
        request = self.options.request(carried, links)
        if execution.scheduler is None and execution.workers is None:
            execution = replace(execution, workers=1)
        with ExitStack() as stack:
            if self._levels:
                path = scratch / "posts.sqlite"
                index = ReplyIndex(path, self._levels, self._fill, self._parent_column)
                inputs.replies = stack.enter_context(closing(index))
                # The first pass has no filters, since a post that gets no row may still be a
                # parent. It leaves faults in reading for the second pass to report.
                first = Inputs(inputs.files or inputs.frame, self._outputs)
                shards = first.shards(request, lambda file: None)
                index.add((shard.file, shard.read()[0]) for shard in shards)
            self._run = Run(inputs, request, Job(scorer, self.options.filters()), execution)
            for part in self._run:
                yield replace(part, scores=self._rows(part))
        self._warn()

    def _rows(self, part: Scored) -> pa.RecordBatch:
        columns = part.scores.columns
        for flag, column in zip(FLAGS, columns[-len(FLAGS) :], strict=True):
            self._flags[flag] += int(np.count_nonzero(numbers_of(column, np.uint8)))
        return part.scores.select(range(len(columns) - len(FLAGS)))

    def _broken_links(self) -> dict[str, int]:
        return dict(self.inputs.replies.faults) if self.inputs.replies else {}

    def _warn_of_other_context(self) -> None:
        """Compare the levels with those of training. A column may hold any, so it is trusted."""
        known, given = self._pipeline.context_options, _as_options(self._levels, self._fill)
        if known and not self._scorer.context_columns and _as_options(**known) != given:
            warn(
                f"The model was trained with {_as_options(**known)}, but is run with {given}. Its "
                "scores and thresholds may not hold."
            )

    def _warn(self) -> None:
        flags = self._flags
        warn_of_retweets(self._run, self._scorer.keep)
        broken = [f"{n:,} {kind.replace('_', ' ')}" for kind, n in self._broken_links().items()]
        if broken:
            warn(f"Some reply links lead to no single post of the input: {', '.join(broken)}.")
        if (self._levels or self._scorer.context_columns) and not flags["with_context"]:
            warn("No post was found to have a context, so each was classified alone.")
        if flags["texts_cut"] or flags["contexts_cut"]:
            warn(
                f"To fit the model's max_length, {flags['contexts_cut']:,} contexts and "
                f"{flags['texts_cut']:,} texts were cut."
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
            **self.options.settings(),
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
            detection={**self._flags, "broken_links": self._broken_links()},
        )


def _as_options(context: Sequence[str], fill: bool) -> str:
    """The context as it is given on the command line. `fill` matters only for the parent."""
    unfilled = " --no-fill" if "parent" in context and not fill else ""
    return f"--context {','.join(context) or 'none'}{unfilled}"


@dataclass(frozen=True)
class DetectionScorer:
    """Classifies a shard. Its rows end in the `FLAGS`, which are counted and not written."""

    model: Path
    digest: str
    keep: tuple[str, ...]
    context_columns: tuple[str, ...]
    gpu_id: int

    def settings(self) -> dict[str, Any]:
        columns = {"keep": self.keep, "context_columns": self.context_columns}
        return {"model": self.digest, **columns, "versions": model_versions()}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        pipeline, texts = shared_pipeline(self.model, self.digest, self.gpu_id), _texts(posts)
        scores, flags = pipeline(texts, self._contexts(posts, texts))
        columns = {"id": posts.fields["id"]} if "id" in posts.fields else {}
        columns |= {name: posts.carried[name] for name in self.keep}
        columns |= dict(zip(pipeline.labels, map(number_array, scores.T), strict=True))
        arrays = [*columns.values(), *map(number_array, flags.T)]
        return pa.RecordBatch.from_arrays(arrays, [*columns, *FLAGS])

    def _contexts(self, posts: Posts, texts: list[str]) -> list[str]:
        if "context" in posts.fields:
            return list(posts.fields["context"].to_pylist())
        repaired = (repair_texts(posts.carried[name])[0] for name in self.context_columns)
        columns = [
            given_contexts([cell or "" for cell in cells.to_pylist()], texts) for cells in repaired
        ]
        return [joined([column[i] for column in columns]) for i in range(len(texts))]


class ReplyIndex:
    """The posts of all inputs, in SQLite: a parent may follow its reply, or be in another file."""

    def __init__(
        self, path: Path, levels: Sequence[str], fill: bool, parent_column: str | None
    ) -> None:
        self._levels, self._fill, self._parent_column = levels, fill, parent_column
        #: Why links led nowhere.
        self.faults: Counter[str] = Counter()
        self._db = sqlite3.connect(path)
        self._db.executescript(
            "pragma journal_mode = off; pragma synchronous = off; "
            "create table posts (id text, parent text, thread text, file text, text text)"
        )

    def close(self) -> None:
        self._db.close()

    def add(self, batches: Iterable[tuple[str, Posts]]) -> None:
        """Take in the posts of each named file."""
        has_ids = has_links = False
        for file, posts in batches:
            rows = self._rows(file, posts)
            has_ids = has_ids or any(row[0] for row in rows)
            has_links = has_links or any(row[1] or row[2] for row in rows)
            self._db.executemany("insert into posts values (?, ?, ?, ?, ?)", rows)
        if not (has_ids and has_links):
            raise ScmError(
                "--context needs ids and reply links, but no post has "
                f"{'a link' if has_ids else 'an id'}. Name them with --id-column and "
                "--parent-column, or give --context-column, or --context none."
            )
        self._db.execute("create index by_id on posts (id, thread)")
        self._db.commit()
        # These stand for no parent, unless some post has such an id.
        self._no_parent = {mark for mark in ("0", "-1") if not self._find(mark, "")}

    def contexts(self, file: str, posts: Posts) -> list[str]:
        batch = [self._post(row) for row in self._rows(file, posts)]
        known, asked = list(batch), set()
        for post in known:  # The list grows until it holds every ancestor.
            for key in ((post.parent_id, post.thread), (post.thread, post.thread)):
                if key[0] and key not in asked:
                    asked.add(key)
                    known += map(self._post, self._find(*key))
        messages = link_replies(known)[: len(batch)]
        self.faults.update(message.fault for message in messages if message.fault)
        return [
            context_of(post, message, self._levels, fill=self._fill)[0]
            for post, message in zip(batch, messages, strict=True)
        ]

    def _find(self, id_: str, thread: str) -> list[tuple[str, ...]]:
        query = "select distinct * from posts where id = ?"
        if thread:
            return self._db.execute(f"{query} and thread in ('', ?)", (id_, thread)).fetchall()
        return self._db.execute(query, (id_,)).fetchall()

    def _rows(self, file: str, posts: Posts) -> list[tuple[str, ...]]:
        fields, named, texts = posts.fields, self._parent_column, _texts(posts)
        parents = posts.carried[named] if named else fields.get("reply_to")
        columns = fields.get("id"), parents, fields.get("conversation")
        links = [[""] * len(texts) if column is None else _ids(column) for column in columns]
        return list(zip(*links, [file] * len(texts), texts, strict=True))

    def _post(self, row: tuple[str, ...]) -> Post:
        id_, parent, thread, file, text = row
        parent = "" if parent in self._no_parent else parent
        text = "" if text in REMOVED else text
        return Post(id=id_, parent_id=parent, thread=thread, file=file, text=text)


def _texts(posts: Posts) -> list[str]:
    return [unix_lines(text or "") for text in posts.texts.to_pylist()]


def _ids(column: pa.Array) -> list[str]:
    return [bare_id((cell or "").strip()) for cell in column.to_pylist()]


@dataclass(frozen=True)
class ContextShard(ColumnShard):
    """Carries its contexts, so workers need no index and a changed parent voids a saved result."""

    contexts: list[str]

    def content(self) -> list[Any]:
        return [*super().content(), msgspec.msgpack.encode(self.contexts)]

    def read(self) -> tuple[Posts, Tally]:
        posts, tally = super().read()
        fields = posts.fields | {"context": string_array(self.contexts)}
        return replace(posts, fields=fields), tally


class DetectionInputs(Inputs):
    """Adds to each shard the contexts that reply links give, once there are `replies`."""

    replies: ReplyIndex | None = None

    def suits_workers(self) -> bool:
        return self.replies is None and super().suits_workers()

    def shards_of(
        self, piece: Piece | None, request: Request, on_cut_short: Callable[[str], None]
    ) -> Iterator[Shard]:
        for shard in self._whole_posts(piece, request, on_cut_short):
            if self.replies is None:
                yield shard
            else:
                contexts = self.replies.contexts(shard.file, shard.read()[0])
                yield ContextShard(**vars(shard.to_columns()), contexts=contexts)
