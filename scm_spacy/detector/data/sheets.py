"""The files of a labelled corpus, as tables: their texts, ids, reply links and splits.

Columns are found by their usual names, which include those of StereoHoax, DETESTS and DETESTS-Dis.
An export of Label Studio or Prodigy becomes a table with a row for each annotation.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from scm_spacy.detector.data.threads import Post, unix_lines
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import MISSING_NAME, bare_id, is_rounded_id, to_number
from scm_spacy.io.files import PathInput
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.repair import repair_text
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import Answers
from scm_spacy.ratings.labels import read_labels
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.exports import read_export, task_fields
from scm_spacy.ratings.readers.sheet import ReadOptions, without_summary_rows

_TASK = "(task)"
_TEXT_COLUMNS = ("full_text", *FIELDS["text"])
_ID_COLUMNS = (
    *FIELDS["id"],
    *("rewire_id", "text_id", "item_id", "sentence_id", "doc_id"),
    *("instance_id", "example_id", "stimulus_id", "utterance_id"),
)
_THREAD_COLUMNS = (*FIELDS["conversation"], "conv_id", "thread")
_CONTEXT_COLUMNS = {
    "parent_text": ("txt_father", "parent_text"),
    "root_text": ("txt_head", "root_text"),
    "title": ("rh_text", "hoax", "news_title", "title"),
}
#: What Reddit leaves of a text or an author.
REMOVED = ("[deleted]", "[removed]")
_NO_CONTEXT = (MISSING_NAME - {"None"}) | {"0", "0.0", "[]", "{}", "_"}
SPLITS = ("train", "dev", "test")
#: The column in which `scm data split` overrules a corpus's own split.
NEW_SPLIT = "scm_split"
_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLIT_NAMES |= dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev")


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """How a labelled corpus is read. A column with a usual name need not be named.

    Args:
        text_column: The column of texts.
        id_column: The column of ids. Rows with the same id and text are votes on one example.
        parent_column: The column with the id of the post that each one replies to.
        rater_column: The column of raters.
        split_column: The column that says train, dev or test.
        group_column: Rows that agree in it stay in one split, as those of a thread do.
        context_column: The columns that hold the context itself, nearest first. By default, a
            column called `context` is used.
        label_column: The columns of binary and exclusive heads, as `COLUMN` or `HEAD=COLUMN`.
            For votes in `rater1`, `rater2`… give `"rater"`, and likewise for `annotator`, `coder`
            and `label`.
        multi_label: The same for multi-label heads: lists of labels, or a prefix of 0/1 columns.
        positive: The labels that mean yes and make a head binary, as `LABEL` or `HEAD=LABEL`.
        missing: The labels that mean that a text has no label.
        ignore_split: Ignore the corpus's own split, in its columns and its file names.
        encoding: The encoding of text files that are not in UTF-8.
    """

    text_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    rater_column: str | None = None
    split_column: str | None = None
    group_column: str | None = None
    context_column: str | Sequence[str] | None = None
    label_column: str | Sequence[str] | None = None
    multi_label: str | Sequence[str] | None = None
    positive: str | Sequence[str] | None = None
    missing: str | Sequence[str] | None = None
    ignore_split: bool = False
    encoding: str | None = None


@dataclass
class Sheet:
    """A table, and what each of its columns has been taken for."""

    table: WholeTable
    #: The columns that an annotation tool's questions became.
    questions: list[str] = field(default_factory=list)
    roles: dict[int, str] = field(default_factory=dict)

    def find(self, *usual: str) -> int | None:
        """The index of the first column that has one of these names."""
        found = (find_column(self.table.name, self.table.header, name) for name in usual)
        return next((at for at in found if at is not None), None)

    def named(self, option: str, name: str) -> int:
        """The index of a column that the user named with `option`."""
        at = self.find(name)
        if at is None:
            raise no_such_column([self], option, name)
        return at

    def take(self, at: int | None, role: str) -> list[str]:
        """The cells of a column, whose role is noted. They are empty if there is no column."""
        if at is None:
            return [""] * len(self.table.lines)
        self.roles.setdefault(at, role)
        return self.table.columns[at]

    def ids(self, at: int | None, role: str) -> list[str]:
        return [bare_id(cell) for cell in self.take(at, role)]

    def texts(self, at: int | None, role: str) -> list[str]:
        """Repaired as in `scm detect`, so that a model is trained on what it will see."""
        cells = self.take(at, role)
        texts = [repair_text(cell) for cell in cells]
        if None in texts:
            warn(
                f"{self.place(texts.index(None))}: Python bytes that are not UTF-8 are read as "
                f"they are written ({texts.count(None):,} in this column). Decode them, and save "
                "the file again."
            )
        pairs = zip(cells, texts, strict=True)
        return [cell if text is None else text.strip() for cell, text in pairs]

    def place(self, row: int) -> str:
        return f"{self.table.name}, line {self.table.lines[row]}"

    def account(self) -> dict[str, Any]:
        """What was read, for the record of the run."""
        header = self.table.header
        return {
            "file": self.table.name,
            "rows": len(self.table.lines),
            "columns": {header[at]: role for at, role in sorted(self.roles.items())},
            "unread_columns": [n for at, n in enumerate(header) if n and at not in self.roles],
        }


def open_sheets(
    inputs: TablesInput,
    encoding: str | None,
    text_column: str | None = None,
    multi_label: Sequence[str] = (),
) -> list[Sheet]:
    """Open the inputs. In an export, an unanswered `multi_label` question means no to all."""
    sheets: list[Sheet] = []
    for source in open_sources(inputs, text_names(text_column), encoding=encoding, has_option=True):
        if not source.lines:
            raise ScmError(f"{source.name} has no rows. Give a table of texts with a header.")
        if isinstance(source, Records):
            sheet = _from_export(source, multi_label)
        else:
            sheet = Sheet(without_summary_rows(source))
        for earlier in sheets:
            if earlier.table.columns == sheet.table.columns:
                raise ScmError(
                    f"{source.name} holds the same rows as {earlier.table.name}. Give only one."
                )
        sheets.append(sheet)
    if not sheets:
        raise ScmError("No texts were given. Give a file, a folder or a DataFrame.")
    return sheets


def text_names(text_column: str | None) -> Sequence[str]:
    """The plain names by which a header is found."""
    return [plain_name(text_column)] if text_column else FIELDS["text"]


def require(sheets: list[Sheet], option: str, name: str | None) -> None:
    """Refuse a column that the user named, unless at least one of the files has it."""
    if name and all(sheet.find(name) is None for sheet in sheets):
        raise no_such_column(sheets, option, name)


def no_such_column(sheets: list[Sheet], option: str, name: str) -> ScmError:
    table = sheets[0].table
    return ScmError(
        f"{option} names {name!r}, but the columns of {table.name} are {listing(table.header, 40)}."
    )


def _from_export(source: Records, multi_label: Sequence[str]) -> Sheet:
    # A whole export may be on one line, so answers find their way back to tasks by number.
    tasks = [_numbered(record, number) for number, record in enumerate(source.records, 1)]
    part = read_export(Records(source.name, source.lines, tasks), ReadOptions(item_column=_TASK))
    if part is None:
        return Sheet(source.as_table())
    rows = part.answers.assign(dimension=part.answers["dimension"].replace("", "label"))
    rows["item"] = "task " + rows["item"]
    answers = Answers(rows, [{"file": part.file, "layout": part.layout}])
    several = [name for name in multi_label if names.spelled(name) in answers.dimensions]
    read_labels(answers, None, several, six_forms=False)
    questions = list(answers.counted["dimension"].unique())
    lines, records = zip(*_annotations(source, answers, questions), strict=True)
    return Sheet(Records(source.name, list(lines), list(records)).as_table(), questions)


def _numbered(record: dict[str, Any], number: int) -> dict[str, Any]:
    if isinstance(record.get("data"), dict):
        return record | {"data": record["data"] | {_TASK: number}}
    return record | {_TASK: number}


def _annotations(
    source: Records, answers: Answers, questions: list[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """A record for each annotation, and one for each task that has none."""
    rows = answers.counted
    # Annotations with no annotator are told apart by their order.
    rows = rows.assign(turn=rows.groupby(["item", "rater", "dimension"]).cumcount())
    given: dict[str, dict[tuple[str, int], dict[str, str]]] = {}
    columns = rows[["item", "rater", "turn", "dimension", "label"]]
    for item, rater, turn, question, label in columns.itertuples(index=False):
        given.setdefault(item, {}).setdefault((rater, turn), {})[question] = label
    for number, (line, task) in enumerate(zip(source.lines, source.records, strict=True), 1):
        fields = task.get("data")
        if not isinstance(fields, dict):
            fields = task_fields(task)
        for (rater, _), labels in given.get(f"task {number}", {("", 0): {}}).items():
            yield line, fields | dict.fromkeys(questions, "") | labels | {"annotator": rater}


def read_posts(
    sheet: Sheet, options: CorpusOptions, titles: Mapping[str, str] | None
) -> list[Post]:
    """A post for each row. `titles` are the texts that the `level4` of DETESTS-Dis points to."""
    table = sheet.table
    name = options.text_column
    at = sheet.named("--text-column", name) if name else sheet.find(*_TEXT_COLUMNS)
    if at is None:
        raise ScmError(
            f"It is not clear which column of {table.name} holds the texts: "
            f"{listing(table.header, 40)}. Name it with --text-column."
        )
    texts = [_text(cell) for cell in sheet.texts(at, "text")]
    has_levels = all(sheet.find(n) is not None for n in ("id", "comment_id", "level1", "level2"))
    fields = _detests_dis_links(sheet, titles) if has_levels else _reply_links(sheet, options)
    for role, headers in _CONTEXT_COLUMNS.items():
        at = sheet.find(*headers)
        if at is not None and at not in sheet.roles:
            fields[role] = given_contexts(sheet.texts(at, role), texts)
    fields |= {"text": texts, "line": table.lines}
    rows = zip(*fields.values(), strict=True)
    return [Post(file=table.name, **dict(zip(fields, row, strict=True))) for row in rows]


def _reply_links(sheet: Sheet, options: CorpusOptions) -> dict[str, list]:
    position = sheet.find("sentence_pos", "sentence_position")
    usual = _ID_COLUMNS if position is None else ("comment_id", *_ID_COLUMNS)
    id_at = sheet.find(options.id_column) if options.id_column else sheet.find(*usual)
    parent_at = sheet.find(*as_list(options.parent_column or FIELDS["reply_to"]))
    ids = sheet.ids(id_at, "id")
    no_parent = {"0", "-1"} - set(ids)
    fields: dict[str, list] = {
        "id": ids,
        "parent_id": ["" if one in no_parent else one for one in sheet.ids(parent_at, "parent_id")],
        "thread": sheet.ids(sheet.find(*_THREAD_COLUMNS), "thread"),
    }
    if position is not None:
        cells = sheet.take(position, "position")
        fields["position"] = [to_number(cell) for cell in cells]
        if None in fields["position"]:
            row = fields["position"].index(None)
            raise ScmError(
                f"{sheet.place(row)}: the position of the sentence is {cells[row]!r}. Give a "
                "number."
            )
    return fields


def _detests_dis_links(sheet: Sheet, titles: Mapping[str, str] | None) -> dict[str, list]:
    """In DETESTS-Dis, level 1 points to a sentence, 2 and 3 to a comment, and 4 to a title."""

    def pointers(name: str, role: str) -> list[str]:
        return ["" if one == "0" else one for one in sheet.ids(sheet.find(name), role)]

    sentences = sheet.ids(sheet.find("id"), "sentence_id")
    previous = dict(zip(sentences, pointers("level1", "previous_id"), strict=True))
    positions = []
    for row, sentence in enumerate(sentences):
        chain = {sentence}
        earlier = previous[sentence]
        while earlier and earlier in previous and earlier not in chain:
            chain.add(earlier)
            earlier = previous[earlier]
        # After a sentence that the file lacks, only the order of the rows is left to go by.
        positions.append(len(sentences) + row if earlier else len(chain) - 1)
    fields: dict[str, list] = {
        "id": sheet.ids(sheet.find("comment_id"), "id"),
        "position": positions,
        "parent_id": pointers("level2", "parent_id"),
        "root_id": pointers("level3", "root_id"),
    }
    if titles is not None:
        keys = pointers("level4", "title_id")
        for row, key in enumerate(keys):
            if key and key not in titles:
                raise ScmError(
                    f"{sheet.place(row)}: --titles has no id {key!r}. Give the level4.csv that "
                    "came with this file."
                )
        fields["title"] = [titles.get(key, "") for key in keys]
    return fields


def given_contexts(cells: list[str], texts: list[str]) -> list[str]:
    """StereoHoax marks a missing context with 0, [] or a copy of the text, ConvAbuse with _."""
    pairs = zip(map(_text, cells), texts, strict=True)
    return ["" if cell in _NO_CONTEXT or cell == text else cell for cell, text in pairs]


def _text(cell: str) -> str:
    return "" if cell in REMOVED else unix_lines(cell)


def read_titles(path: PathInput, encoding: str | None) -> dict[str, str]:
    titles: dict[str, str] = {}
    for sheet in open_sheets(path, encoding):
        keys, texts = sheet.find("id"), sheet.find(*_TEXT_COLUMNS, *_CONTEXT_COLUMNS["title"])
        if keys is None or texts is None:
            raise ScmError(f"--titles: {sheet.table.name} needs the columns 'id' and 'text'.")
        cells = map(_text, sheet.texts(texts, ""))
        titles |= zip(sheet.ids(keys, "id"), cells, strict=True)
    return titles


def check_ids(posts: Iterable[Post], *, strict: bool = False) -> None:
    """Warn if an id has been rounded, or with `strict` refuse it."""
    for post in posts:
        if any(map(is_rounded_id, (post.id, post.parent_id, post.root_id, post.thread))):
            message = (
                f"{post.place}: a spreadsheet has rounded an id, so different posts or threads "
                "may count as one. Export the ids as text."
            )
            if strict:
                raise ScmError(message)
            warn(message)
            return


def read_splits(
    sheet: Sheet, options: CorpusOptions, *, by_name: bool, guess: bool = True
) -> list[str]:
    """The split of each row: by its column, or else, if `by_name`, by the name of the file.

    With `guess`, a file that shows no split is for train.
    """
    table, advice = sheet.table, " Or give --ignore-split." if guess else ""
    if options.ignore_split:
        return ["train"] * len(table.lines)
    at = sheet.find(options.split_column) if options.split_column else split_column(sheet)
    named = _splits_in(table.name) if by_name else []
    if at is None:
        if len(named) > 1 or not (named or guess):
            meant = f"could mean {listing(named)}" if named else "is not train, dev or test"
            raise ScmError(
                f"The name of {table.name} {meant}. Rename it, or add a column 'split'.{advice}"
            )
        return (named or ["train"]) * len(table.lines)
    cells = sheet.take(at, "split")
    for row, cell in enumerate(cells):
        if cell.lower() not in _SPLIT_NAMES:
            raise ScmError(
                f"{sheet.place(row)}: the split is {listing([cell])}. Write train, dev or test."
                f"{advice}"
            )
    splits = [_SPLIT_NAMES[cell.lower()] for cell in cells]
    if len(named) == 1 and set(splits) != set(named):
        warn(
            f"{table.name} is named for {named[0]}, but its column {table.header[at]!r} says "
            "otherwise. The column is followed. If it is that of an older split, remove it."
        )
    return splits


def split_column(sheet: Sheet) -> int | None:
    at = sheet.find(NEW_SPLIT, "split", "data_split", "partition")
    if at is not None:
        return at
    # These names are also used for other things.
    for at in map(sheet.find, ("set", "subset", "fold", "dataset")):
        if at is not None and any(cell.lower() in _SPLIT_NAMES for cell in sheet.table.columns[at]):
            return at
    return None


def _splits_in(file: str) -> list[str]:
    """`test.csv`, `corpus_test.csv` and `test/part1.csv` are test data."""
    path = PurePath(file)
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.name).lower())
    named = {_SPLIT_NAMES[word] for word in words if word in _SPLIT_NAMES}
    of_folder = _SPLIT_NAMES.get(path.parent.name.lower())
    return [of_folder] if of_folder and not named else sorted(named)
