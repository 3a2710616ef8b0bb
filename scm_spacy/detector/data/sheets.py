"""How a labelled corpus is read, where its files do not show it.

Open labelled files as tables, with a row per annotation for the exports of annotation tools.

Read the texts of a table, with their ids, reply links and given contexts.

Read a corpus's own split, and find the groups that any split must keep whole.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from scm_spacy.detector.data.threads import Post
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import MISSING_NAME, bare_id, is_rounded_id, to_number
from scm_spacy.io.files import PathInput
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.repair import repair_text
from scm_spacy.io.tables.base import find_column, plain_name
from scm_spacy.io.tables.reading import WholeTable
from scm_spacy.io.tables.sources import Records, TablesInput, open_sources
from scm_spacy.ratings.answers import Answers
from scm_spacy.ratings.labels import read_labels
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.exports import read_export, task_fields
from scm_spacy.ratings.readers.sheet import ReadOptions, without_summary_rows


@dataclass(frozen=True, kw_only=True)
class Reading:
    text_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    rater_column: str | None = None
    split_column: str | None = None
    #: Rows that agree in it stay on one side of a split, as those of a thread do.
    group_column: str | None = None
    #: Columns that hold the context itself.
    context_column: str | Sequence[str] | None = None
    #: Binary and exclusive heads, each as `COLUMN` or `HEAD=COLUMN`.
    label_column: str | Sequence[str] | None = None
    multi_label: str | Sequence[str] | None = None
    #: The labels that make a head binary and mean yes, each as `LABEL` or `HEAD=LABEL`.
    positive: str | Sequence[str] | None = None
    #: Labels that mean that there is none.
    missing: str | Sequence[str] | None = None
    ignore_split: bool = False
    #: Of text files that are not UTF-8.
    encoding: str | None = None


_TASK = "(task)"


@dataclass
class Sheet:
    """A table, and what each of its columns has been taken for."""

    table: WholeTable
    #: The columns that an annotation tool's questions became.
    questions: list[str] = field(default_factory=list)
    roles: dict[int, str] = field(default_factory=dict)

    def find(self, *usual: str) -> int | None:
        """The column with the first of these names."""
        found = (find_column(self.table.name, self.table.header, name) for name in usual)
        return next((at for at in found if at is not None), None)

    def take(self, at: int | None, role: str) -> list[str]:
        """The cells of a column, or empty ones if there is no such column."""
        if at is None:
            return [""] * len(self.table.lines)
        self.roles.setdefault(at, role)
        return self.table.columns[at]

    def account(self) -> dict[str, Any]:
        header = self.table.header
        return {
            "file": self.table.name,
            "rows": len(self.table.lines),
            "columns": {header[at]: role for at, role in sorted(self.roles.items())},
            "unread_columns": [n for at, n in enumerate(header) if n and at not in self.roles],
        }


def text_names(text_column: str | None) -> Sequence[str]:
    """The plain names by which a header is found."""
    return [plain_name(text_column)] if text_column else FIELDS["text"]


def open_sheets(
    inputs: TablesInput,
    encoding: str | None,
    text_column: str | None = None,
    multi_label: Sequence[str] = (),
) -> list[Sheet]:
    """An export's question that is in `multi_label` gets a no to all where it was left empty."""
    sheets: list[Sheet] = []
    for source in open_sources(inputs, text_names(text_column), encoding=encoding, has_option=True):
        if not source.lines:
            raise ScmError(f"{source.name} has no rows. Give a table of texts with a header.")
        if isinstance(source, Records):
            sheet = _from_records(source, multi_label)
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


def _from_records(source: Records, multi_label: Sequence[str]) -> Sheet:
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
    table = Records(source.name, [], [])
    for line, record in _annotations(source, answers, questions):
        table.lines.append(line)
        table.records.append(record)
    return Sheet(table.as_table(), questions)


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


def require(sheets: list[Sheet], option: str, name: str | None) -> None:
    """A column that the user named has to be in at least one of the files."""
    if name and all(sheet.find(name) is None for sheet in sheets):
        raise no_such_column(sheets, option, name)


def no_such_column(sheets: list[Sheet], option: str, name: str) -> ScmError:
    table = sheets[0].table
    return ScmError(
        f"{option} names {name!r}, but the columns of {table.name} are {listing(table.header, 40)}."
    )


_TEXT_COLUMNS = ("full_text", *FIELDS["text"])
_IDS = (
    *FIELDS["id"],
    *("rewire_id", "text_id", "item_id", "sentence_id", "doc_id"),
    *("instance_id", "example_id", "stimulus_id", "utterance_id"),
)
_THREADS = (*FIELDS["conversation"], "conv_id", "thread")
_GIVEN = {
    "parent_text": ("txt_father", "parent_text"),
    "root_text": ("txt_head", "root_text"),
    "title": ("rh_text", "hoax", "news_title", "title"),
}
#: What Reddit leaves of a text or an author.
REMOVED = ("[deleted]", "[removed]")
_NO_CONTEXT = (MISSING_NAME - {"None"}) | {"0", "0.0", "[]", "{}", "_"}


def read_posts(sheet: Sheet, reading: Reading, titles: Mapping[str, str] | None) -> list[Post]:
    """A post for each row. `titles` are the texts that the `level4` of DETESTS-Dis points to."""
    table = sheet.table
    at = sheet.find(reading.text_column) if reading.text_column else sheet.find(*_TEXT_COLUMNS)
    if at is None and reading.text_column:
        raise no_such_column([sheet], "--text-column", reading.text_column)
    if at is None:
        raise ScmError(
            f"It is not clear which column of {table.name} holds the texts: "
            f"{listing(table.header, 40)}. Name it with --text-column."
        )
    texts = [_text(cell) for cell in read_texts(sheet, at, "text")]
    pointers = all(sheet.find(n) is not None for n in ("id", "comment_id", "level1", "level2"))
    fields = _pointer_links(sheet, titles) if pointers else _reply_links(sheet, reading)
    for role, headers in _GIVEN.items():
        if (at := sheet.find(*headers)) is not None and at not in sheet.roles:
            fields[role] = given_contexts(read_texts(sheet, at, role), texts)
    fields |= {"text": texts, "line": table.lines}
    rows = zip(*fields.values(), strict=True)
    return [Post(file=table.name, **dict(zip(fields, row, strict=True))) for row in rows]


def given_contexts(cells: list[str], texts: list[str]) -> list[str]:
    """StereoHoax marks a missing context with 0, [] or a copy of the text, ConvAbuse with _."""
    pairs = zip(map(_text, cells), texts, strict=True)
    return ["" if cell in _NO_CONTEXT or cell == text else cell for cell, text in pairs]


def read_titles(path: PathInput, encoding: str | None) -> dict[str, str]:
    titles: dict[str, str] = {}
    for sheet in open_sheets(path, encoding):
        keys, texts = sheet.find("id"), sheet.find(*_TEXT_COLUMNS, *_GIVEN["title"])
        if keys is None or texts is None:
            raise ScmError(f"--titles: {sheet.table.name} needs the columns 'id' and 'text'.")
        cells = map(_text, read_texts(sheet, texts, ""))
        titles |= zip(read_ids(sheet, keys, "id"), cells, strict=True)
    return titles


def read_texts(sheet: Sheet, at: int | None, role: str) -> list[str]:
    """Repaired as the texts of `scm detect` are, so that a model is trained on what it will see."""
    cells = sheet.take(at, role)
    texts = [repair_text(cell) for cell in cells]
    if None in texts:
        warn(
            f"{sheet.table.name}, line {sheet.table.lines[texts.index(None)]}: Python bytes that "
            f"are not UTF-8 are read as they are written ({texts.count(None):,} in this column). "
            "Decode them, and save the file again."
        )
    return [cell if text is None else text.strip() for cell, text in zip(cells, texts, strict=True)]


def read_ids(sheet: Sheet, at: int | None, role: str) -> list[str]:
    return [bare_id(cell) for cell in sheet.take(at, role)]


def rounded_id_message(posts: Iterable[Post]) -> str | None:
    for post in posts:
        if any(map(is_rounded_id, (post.id, post.parent_id, post.root_id, post.thread))):
            return (
                f"{post.place}: a spreadsheet has rounded an id, so different posts or threads "
                "may count as one. Export the ids as text."
            )
    return None


def _text(cell: str) -> str:
    return "" if cell in REMOVED else re.sub(r"\r\n?", "\n", cell)


def _reply_links(sheet: Sheet, reading: Reading) -> dict[str, list]:
    position = sheet.find("sentence_pos", "sentence_position")
    usual = _IDS if position is None else ("comment_id", *_IDS)
    own = sheet.find(reading.id_column) if reading.id_column else sheet.find(*usual)
    names = [reading.parent_column] if reading.parent_column else FIELDS["reply_to"]
    ids = read_ids(sheet, own, "id")
    nobody = {"0", "-1"} - set(ids)
    fields: dict[str, list] = {"id": ids}
    for role, at in ("parent_id", sheet.find(*names)), ("thread", sheet.find(*_THREADS)):
        fields[role] = read_ids(sheet, at, role)
    fields["parent_id"] = ["" if one in nobody else one for one in fields["parent_id"]]
    if position is not None:
        cells = sheet.take(position, "position")
        fields["position"] = [to_number(cell) for cell in cells]
        if None in fields["position"]:
            row = fields["position"].index(None)
            raise ScmError(
                f"{sheet.table.name}, line {sheet.table.lines[row]}: the position of the sentence "
                f"is {cells[row]!r}. Give a number."
            )
    return fields


def _pointer_links(sheet: Sheet, titles: Mapping[str, str] | None) -> dict[str, list]:
    """DETESTS-Dis: level 1 points to a sentence, 2 and 3 to a comment, and 4 to a title."""

    def pointers(name: str, role: str) -> list[str]:
        return ["" if one == "0" else one for one in read_ids(sheet, sheet.find(name), role)]

    sentences = read_ids(sheet, sheet.find("id"), "sentence_id")
    previous = dict(zip(sentences, pointers("level1", "previous_id"), strict=True))
    positions = []
    for row, sentence in enumerate(sentences):
        chain = {sentence}
        while (sentence := previous[sentence]) in previous and sentence and sentence not in chain:
            chain.add(sentence)
        # After a sentence that the file lacks, only the order of the rows is left to go by.
        positions.append(len(sentences) + row if sentence else len(chain) - 1)
    fields: dict[str, list] = {
        "id": read_ids(sheet, sheet.find("comment_id"), "id"),
        "position": positions,
        "parent_id": pointers("level2", "parent_id"),
        "root_id": pointers("level3", "root_id"),
    }
    if titles is not None:
        keys = pointers("level4", "title_id")
        for line, key in zip(sheet.table.lines, keys, strict=True):
            if key and key not in titles:
                raise ScmError(
                    f"{sheet.table.name}, line {line}: --titles has no id {key!r}. Give the "
                    "level4.csv that came with this file."
                )
        fields["title"] = [titles.get(key, "") for key in keys]
    return fields


SPLITS = ("train", "dev", "test")
#: The column in which `scm data split` overrules a corpus's own split.
NEW_SPLIT = "scm_split"
_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_NAMES |= dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev")


def read_splits(sheet: Sheet, reading: Reading, *, by_name: bool, guess: bool = True) -> list[str]:
    """The split of each row: by its column, or else, if `by_name`, by the name of the file.

    With `guess`, a file that shows no split is for train.
    """
    table, cure = sheet.table, " Or give --ignore-split." if guess else ""
    if reading.ignore_split:
        return ["train"] * len(table.lines)
    at = sheet.find(reading.split_column) if reading.split_column else split_column(sheet)
    named = _splits_in(table.name) if by_name else []
    if at is None:
        if len(named) > 1 or not (named or guess):
            meant = f"could mean {listing(named)}" if named else "is not train, dev or test"
            raise ScmError(
                f"The name of {table.name} {meant}. Rename it, or add a column 'split'.{cure}"
            )
        return (named or ["train"]) * len(table.lines)
    cells = sheet.take(at, "split")
    for line, cell in zip(table.lines, cells, strict=True):
        if cell.lower() not in _NAMES:
            raise ScmError(
                f"{table.name}, line {line}: the split is {listing([cell])}. Write train, dev or "
                f"test.{cure}"
            )
    splits = [_NAMES[cell.lower()] for cell in cells]
    if len(named) == 1 and set(splits) != set(named):
        warn(
            f"{table.name} is named for {named[0]}, but its column {table.header[at]!r} says "
            "otherwise. The column is followed. If it is that of an older split, remove it."
        )
    return splits


def split_column(sheet: Sheet) -> int | None:
    if (at := sheet.find(NEW_SPLIT, "split", "data_split", "partition")) is not None:
        return at
    # These names are also used for other things.
    for at in map(sheet.find, ("set", "subset", "fold", "dataset")):
        if at is not None and any(cell.lower() in _NAMES for cell in sheet.table.columns[at]):
            return at
    return None


def _splits_in(file: str) -> list[str]:
    """`test.csv`, `corpus_test.csv` and `test/part1.csv` are test data."""
    path = PurePath(file)
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.name).lower())
    named = {_NAMES[word] for word in words if word in _NAMES}
    return sorted(named or {_NAMES[x] for x in [path.parent.name.lower()] if x in _NAMES})
