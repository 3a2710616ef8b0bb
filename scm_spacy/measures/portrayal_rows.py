"""The portrayal of each target in each post, as the rows of `scm portray`.

A run saves, sends and filters a row for each post. So a worker gives each post a list of targets
and a list of scores, and these become rows of their own only on delivery.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.corpus.backends import Job
from scm_spacy.corpus.documents import DocumentOptions, Documents
from scm_spacy.corpus.first_pass import matched_in_capitals
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import with_places
from scm_spacy.corpus.runs import Execution, Run, Scored
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import list_array, number_array, numbers_of, string_array
from scm_spacy.io.cells import is_missing_name
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import new_record
from scm_spacy.io.posts import Posts
from scm_spacy.io.repair import repair_texts
from scm_spacy.keywords import as_list
from scm_spacy.matching.languages import guess_languages
from scm_spacy.matching.mentions import ExcludeInput, TargetFinder, acronyms_among, read_exclusions
from scm_spacy.matching.names import find_name
from scm_spacy.matching.words import Words, find_words
from scm_spacy.measures.base import Passages, ScannedPosts
from scm_spacy.measures.language_fit import EnglishCheck
from scm_spacy.measures.portrayal import PortrayalMeasure
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES

#: What became of a row. The first two have scores.
OUTCOMES = ("name_found", "name_not_found", "no_text", "no_target")
_FOUND, _NOT_FOUND, _NO_TEXT, _NO_TARGET = range(len(OUTCOMES))
_NAME_FOUND = OUTCOMES[_FOUND]


@dataclass(frozen=True, kw_only=True)
class PortrayOptions:
    """Where the targets are named, what is kept, and which model reads.

    Args:
        target_column: In place of `targets`, the column that names each row's target. The name is
            sought in the text: whole, in part, or inside a handle or a hashtag. Where it is not
            found, the text is read as being about the target. With a `unit` of sentence or
            paragraph, only those that name the target get a row.
        exclude: With `targets`, phrases such as `"nurse a grudge"`, or a file of them. A term that
            lies inside one is no mention. The model still reads the whole text.
        keep: Columns of the input to copy into the result, as text. `name_found` adds a column
            that says whether the text names its target.
        model: Weights of your own: their file, or a saved pipeline with `scm_portrayal`. The
            default is the ready-trained model, which was trained on model-made labels.
        encoder: A folder with the encoder's files. By default they come from the folder in the
            variable `SCM_ENCODER`, or else from the Hugging Face hub on first use.
    """

    target_column: str | None = None
    exclude: ExcludeInput | None = None
    keep: str | Sequence[str] | None = None
    model: PathInput | None = None
    encoder: PathInput | None = None


class _Pairs(NamedTuple):
    """Post `p` has the pairs of text and target from `first[p]` up to `first[p + 1]`."""

    first: Array
    targets: Sequence[str | None]
    outcomes: Array
    #: One for each pair that gets scores.
    passages: list[Passage]


@dataclass(frozen=True)
class PortrayalScorer:
    """Scores a batch on a worker. The targets are those of the `finder`, or else in the column."""

    measure: PortrayalMeasure
    targets: Mapping[str, Sequence[str]] | None
    finder: TargetFinder | None
    target_column: str | None
    keep: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    #: A text is about its target, but each of its sentences need not be.
    named_only: bool = False

    def settings(self) -> dict[str, Any]:
        own: dict[str, Any] = {"targets": self.targets, "target_column": self.target_column}
        own |= {"keep": self.keep, "exclude": self.exclude, "named_only": self.named_only}
        own |= {"capitals": self.finder.capitals} if self.finder and self.finder.capitals else {}
        return own | {"portrayal": self.measure.settings()}

    def __call__(self, posts: Posts) -> pa.RecordBatch:
        words = find_words(posts.texts)
        if self.finder:
            pairs = _mentioned(posts, words, self.finder)
        else:
            pairs = _named(posts, words, str(self.target_column), self.named_only)
        scores = np.full((len(pairs.targets), len(SCALES)), np.nan)
        scores[pairs.outcomes < _NO_TEXT] = self.measure.model(pairs.passages)
        first = number_array(pairs.first.astype(np.int32))
        columns = {"id": posts.fields["id"]} if "id" in posts.fields else {}
        columns |= {f"keep {name}": posts.carried[name] for name in self.keep}
        columns |= {
            "target": pa.ListArray.from_arrays(first, string_array(pairs.targets)),
            "outcome": list_array(pairs.first, pairs.outcomes),
            "language": number_array(guess_languages(words)),
            "words": number_array(words.lengths().astype(np.int32)),
        }
        columns |= {x: list_array(pairs.first, scores[:, n]) for n, x in enumerate(SCALES)}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _mentioned(posts: Posts, words: Words, finder: TargetFinder) -> _Pairs:
    """A pair for each target that a post mentions, just as in a study."""
    mentions = finder.find(words)
    scanned = ScannedPosts(posts, words, mentions, finder.names, left_out=None)
    found = Passages(scanned, posts=False, targets=True)
    passages = list(map(Passage, found.texts, found.mentions))
    return _Pairs(mentions.first, found.targets, np.full(len(found), _FOUND, np.uint8), passages)


def _named(posts: Posts, words: Words, column: str, named_only: bool) -> _Pairs:
    """A pair for each post, with the target that its `column` names."""
    # The texts were repaired, so a name that was damaged in the same way must be too.
    names = repair_texts(posts.carried[column])[0].to_pylist()
    outcomes, passages = [], []
    for text, name, length in zip(posts.texts.to_pylist(), names, words.lengths(), strict=True):
        text, name = text or "", (name or "").strip()
        if is_missing_name(name):
            outcomes.append(_NO_TARGET)
            continue
        mentions = find_name(text, name)
        # A bare link or a stranger's handle leaves the model nothing to read.
        if is_missing_name(text.strip()) or not (length or mentions):
            outcomes.append(_NO_TEXT)
        else:
            outcomes.append(_FOUND if mentions else _NOT_FOUND)
            if mentions or not named_only:
                passages.append(Passage(text, mentions))
    kept = np.array([outcome == _FOUND or not named_only for outcome in outcomes], bool)
    targets = list(compress(posts.carried[column].to_pylist(), kept))
    first = np.append(0, kept.cumsum())
    return _Pairs(first, targets, np.array(outcomes, np.uint8)[kept], passages)


class PortrayalRows:
    """One run of a `PortrayalScorer`, as `corpus.rows` delivers it.

    `files` are the options that may name files of targets, and `outputs` those to be written.
    """

    def __init__(
        self,
        posts: PostsInput,
        targets: Mapping[str, Sequence[str]] | None,
        own: PortrayOptions,
        options: PostOptions,
        documents: DocumentOptions,
        files: Sequence[object],
        outputs: Sequence[Path],
    ) -> None:
        if (targets is None) == (own.target_column is None):
            raise ScmError(
                "Name the targets in one way: as in --target nurse=nurse,nurses or --targets FILE, "
                "or else with --target-column, for a column that names each row's target."
            )
        exclude = read_exclusions(own.exclude)
        if exclude and targets is None:
            raise ScmError("--exclude needs --target: with --target-column, every row is read.")
        written = {"id", _NAME_FOUND} | ({"target"} if own.target_column == "target" else set())
        keep = tuple(dict.fromkeys(name for name in as_list(own.keep) if name not in written))
        clash = [name for name in keep if name in ("target", *SCALES)]
        if clash:
            raise ScmError(f"--keep {listing(clash)} would hide a column of results. Rename it.")
        fields = [(name, pa.string()) for name in ("id", *keep, "target")]
        fields += [(name, pa.float64()) for name in SCALES]
        fields += [(_NAME_FOUND, pa.bool_())] * (_NAME_FOUND in as_list(own.keep))
        self.schema = pa.schema(fields)
        if documents.splits:
            self.schema = with_places(self.schema)

        measure = PortrayalMeasure(own.model, own.encoder)
        self._english = EnglishCheck(measure.name, options.filters().language)
        self.inputs = Documents(
            posts, outputs, documents, options, slow=True, shard_bytes=measure.shard_bytes
        )
        capitals = matched_in_capitals(acronyms_among(targets or {}, None), self.inputs, options)
        finder = None if targets is None else TargetFinder(targets, exclude, capitals=capitals)
        self._scorer = PortrayalScorer(
            measure, targets, finder, own.target_column, keep, exclude, documents.splits
        )
        self._own, self.options, self.files = own, options, [*files, own.model, own.exclude]
        measure.fetch_encoder()

        self._outcomes = np.zeros(len(OUTCOMES), np.int64)
        self._by_target = Counter(dict.fromkeys(targets or (), 0))
        self._without_rows = 0

    def parts(self, execution: Execution, scratch: Path) -> Iterator[Scored]:
        scorer = self._scorer
        carried = dict.fromkeys(scorer.keep, "--keep")
        carried |= dict.fromkeys(as_list(scorer.target_column), "--target-column")
        job = Job(scorer, self.options.filters(), distinct_by=scorer.target_column)
        self._run = Run(self.inputs, self.options.request(carried), job, execution)
        for part in self._run:
            lists = part.scores
            sizes = numbers_of(lists["target"].value_lengths(), np.int32)
            posts = np.repeat(np.arange(len(lists)), sizes)
            self._without_rows += int(np.count_nonzero(sizes == 0))
            if len(posts):
                self._count(lists, posts)
                places = None if part.places is None else part.places[posts]
                rows = self._rows(lists, posts)
                yield Scored(part.numbers[posts], part.flags[posts], rows, places)
        self._warn()

    def _rows(self, lists: pa.RecordBatch, posts: Array) -> pa.RecordBatch:
        """`posts` has the post of each row."""
        columns = {"id": lists["id"]} if "id" in lists.schema.names else {}
        columns |= {name: lists[f"keep {name}"] for name in self._scorer.keep}
        columns = {name: column.take(number_array(posts)) for name, column in columns.items()}
        columns |= {name: lists[name].flatten() for name in ("target", *SCALES)}
        if _NAME_FOUND in self.schema.names:
            found = numbers_of(lists["outcome"].flatten(), np.uint8) == _FOUND
            columns[_NAME_FOUND] = number_array(found.astype(np.uint8)).cast(pa.bool_())
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _count(self, lists: pa.RecordBatch, posts: Array) -> None:
        outcomes = numbers_of(lists["outcome"].flatten(), np.uint8)
        self._outcomes += np.bincount(outcomes, minlength=len(OUTCOMES))
        read = posts[outcomes < _NO_TEXT]
        languages, words = numbers_of(lists["language"], np.uint8), lists["words"]
        self._english.add(languages[read], numbers_of(words, np.int32)[read])
        # A column may hold any number of names, so only listed targets are counted.
        if self._scorer.targets:
            self._by_target.update(lists["target"].flatten().to_pylist())

    def _warn(self) -> None:
        absent = [name for name, rows in self._by_target.items() if not rows]
        if absent:
            warn(f"No post mentions {listing(absent)}. Terms match as listed, so list plurals too.")
        found, not_found, no_text, no_target = self._outcomes.tolist()
        if no_text or no_target:
            warn(
                f"{no_text + no_target:,} of {self._outcomes.sum():,} rows have no scores, since "
                "their target is empty or their text has no words."
            )
        if self._scorer.target_column and self._without_rows and not found:
            warn(f"No passage names its target in {self._scorer.target_column!r}.")
        if not_found and not found:
            warn(
                f"No text names its target in {self._scorer.target_column!r}, so each was read as "
                "being about it. Check that the column holds names, as the texts write them."
            )
        self._english.finish(self._run.ledger.languages)

    def record(self, warnings: list[str]) -> dict[str, Any]:
        scorer = self._scorer
        settings = {
            "targets": scorer.targets,
            **vars(self._own),
            "model": self._own.model and user_path(self._own.model),
            "encoder": self._own.encoder and user_path(self._own.encoder),
            "exclude": scorer.exclude,
            "keep": scorer.keep,
            **self._run.settings(),
            **self.options.settings(),
        }
        rows = {
            "total": self._outcomes.sum(),
            **dict(zip(OUTCOMES, self._outcomes, strict=True)),
            "by_target": dict(self._by_target) or None,
            "posts_without_mention": self._without_rows,
        }
        return new_record(
            "portray",
            warnings,
            portrayal=scorer.measure.settings(),
            settings=settings,
            **self._run.record(),
            rows=rows,
        )
