"""Read labelled files into examples, each with its labels and its place in a conversation.

Rows are votes on one example if they agree in id, text, links, context and split. Without ids or
raters, nothing says that two equal texts are one post, so each row is an example of its own.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pandas as pd

from scm_spacy.detector.data.annotations import Answer, Column, find_label_columns, read_answers
from scm_spacy.detector.data.labels import AggregatedLabel, Cats, LabelScheme, aggregate, make_heads
from scm_spacy.detector.data.sheets import (
    CorpusOptions,
    Sheet,
    given_contexts,
    open_sheets,
    read_posts,
    read_splits,
    read_titles,
    require,
)
from scm_spacy.detector.data.threads import (
    Message,
    Post,
    connected_groups,
    link_replies,
    thread_keys,
)
from scm_spacy.io.files import PathInput
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import tidy
from scm_spacy.ratings.readers.contexts import context_fields, with_contexts
from scm_spacy.ratings.readers.names import snake
from scm_spacy.ratings.readers.sheet import CONTEXT, FileAnswers

_RATERS = [
    f"{who}{ending}"
    for who in ("annotator", "rater", "worker", "coder", "labeler")
    for ending in ("_id", "", "_name")
]


@dataclass(eq=False)
class Example:
    """A text to label, which may be on several rows."""

    post: Post
    split: str
    #: The cells of the context columns.
    given_contexts: tuple[str, ...]
    #: The value in the user's group column.
    group: str
    rows: list[int] = field(default_factory=list)
    labels: dict[str, AggregatedLabel] = field(default_factory=dict)
    message: Message = field(init=False)
    #: The same for all examples of one conversation, or of one group.
    thread: int = field(init=False)

    def cats(self, *, soft: bool = False) -> Cats:
        parts = (label.soft if soft else label.hard for label in self.labels.values())
        return {cat: value for part in parts for cat, value in part.items()}

    def targets(self, soft: bool) -> Cats:
        """The cats to write. Dev and test always have hard labels."""
        return self.cats(soft=soft and self.split == "train")


@dataclass
class Corpus:
    #: A post for each row of the files.
    rows: list[Post]
    #: Also those with no label or no text, since they hold a conversation together.
    examples: list[Example]
    heads: list[LabelScheme]
    #: The rows in which a rater answers on a text again. The first answer counts.
    repeats: list[int]
    has_raters: bool
    files: list[dict[str, Any]]


def read_corpus(
    inputs: TablesInput, options: CorpusOptions, titles: PathInput | None = None
) -> Corpus:
    multi_label = [given.rpartition("=")[2] for given in as_list(options.multi_label)]
    sheets = open_sheets(inputs, options.encoding, options.text_column, multi_label)
    for role in ("id", "parent", "rater", "split", "group", "context"):
        for name in as_list(getattr(options, f"{role}_column")):
            require(sheets, f"--{role}-column", name)
    title_texts = read_titles(titles, options.encoding) if titles else None
    rows: list[Post] = []
    raters: list[str] = []
    examples: dict[Hashable, Example] = {}
    read = [list(_rows(sheet, options, title_texts, several=len(sheets) > 1)) for sheet in sheets]
    columns = find_label_columns(sheets, options)
    contexts = _other_contexts(sheets, columns, read)
    for (key, rater, example), context in zip(chain(*read), contexts, strict=True):
        examples.setdefault((key, context) if key else len(rows), example).rows.append(len(rows))
        rows.append(example.post)
        raters.append(rater)
    # A row with no text is never an example, so its labels do not make a class.
    answers = {
        head: [answer for answer in given if rows[answer.row].text]
        for head, given in read_answers(sheets, columns, as_list(options.missing)).items()
    }
    multi = {column.head for column in chain(*columns) if column.multi}
    heads = make_heads(answers, multi, as_list(options.positive), lambda row: rows[row].place)
    found = list(examples.values())
    repeats = {row for key in heads for row in _vote(found, heads[key], answers[key], raters)}
    _find_threads(found)
    files = [sheet.account() for sheet in sheets]
    return Corpus(rows, found, list(heads.values()), sorted(repeats), any(raters), files)


def _rows(
    sheet: Sheet, options: CorpusOptions, titles: dict[str, str] | None, *, several: bool
) -> Iterator[tuple[Hashable, str, Example]]:
    """For each row: the key that it shares with other votes on its text, its rater, and itself."""
    posts = read_posts(sheet, options, titles)
    texts = [post.text for post in posts]
    found = map(sheet.find, as_list(options.context_column) or ["context"])
    contexts = [given_contexts(sheet.texts(at, "context"), texts) for at in found]
    rater_at = sheet.find(*as_list(options.rater_column) or _RATERS)
    raters = sheet.ids(rater_at, "rater")
    groups = sheet.ids(sheet.find(*as_list(options.group_column)), "group")
    splits = read_splits(sheet, options, by_name=several)
    rows = zip(posts, raters, groups, splits, *contexts, strict=True)
    for post, rater, group, split, *given in rows:
        links = (post.id, post.position, post.thread, post.parent_id)
        key = (links, tidy(post.text), split, *given, post.parent_text, post.root_text, post.title)
        pooled = post.id or rater_at is not None
        yield key if pooled else None, rater, Example(post, split, tuple(given), group)


def _other_contexts(
    sheets: list[Sheet], labels: list[list[Column]], read: list[list[tuple[Hashable, str, Example]]]
) -> list[int]:
    """A number for each row, which differs where a column that is not read holds another context.

    Such rows are not votes on one example, even though the context is not written to the Docs.
    """
    parts: list[FileAnswers] = []
    numbers: dict[Hashable, int] = {}
    for sheet, columns, rows in zip(sheets, labels, read, strict=True):
        table, taken = sheet.table, {*sheet.roles, *(column.at for column in columns)}
        unread = [at for at in range(len(table.header)) if at not in taken]
        fields = {snake(table.header[at]): table.columns[at] for at in unread}
        keys = [str(numbers.setdefault(key or example, len(numbers))) for key, _, example in rows]
        raters = [rater for _, rater, _ in rows]
        tasks = bool(sheet.questions)
        names = context_fields(table.name, fields, keys, raters, tasks=tasks, labels=False)
        frame = pd.DataFrame({"item": keys} | {CONTEXT + name: fields[name] for name in names})
        parts.append(FileAnswers(table.name, "", frame, contexts=names))
    joined = pd.concat([part.answers for part in parts], ignore_index=True)
    return pd.factorize(with_contexts(joined, parts)["item"])[0].tolist()


def _vote(
    examples: list[Example], head: LabelScheme, answers: list[Answer], raters: list[str]
) -> list[int]:
    """Give each example its label, and return the rows that repeat a rater's answer."""
    by_row = defaultdict(list)
    for answer in answers:
        by_row[answer.row].append(answer)
    repeats = []
    for example in examples:
        counted, seen = [], set()
        for row in filter(by_row.__contains__, example.rows):
            if raters[row] and raters[row] in seen:
                repeats.append(row)
            else:
                seen.add(raters[row])
                counted += by_row[row]
        if counted:
            example.labels[head.name] = aggregate(head, counted)
    return repeats


def _find_threads(examples: list[Example]) -> None:
    keys, messages = [], link_replies([example.post for example in examples])
    for example, message in zip(examples, messages, strict=True):
        example.message = message
        given = [("group", example.group)] if example.group else []
        keys.append([*thread_keys(example.post, message), *given])
    for example, thread in zip(examples, connected_groups(keys), strict=True):
        example.thread = thread
