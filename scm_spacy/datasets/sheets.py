"""Open labelled files as tables, with a row per annotation for the exports of annotation tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.columns import find_column, plain_name
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.sources import Records, TablesInput, open_sources
from scm_spacy.io.tables import WholeTable
from scm_spacy.ratings import names
from scm_spacy.ratings.answers import Answers
from scm_spacy.ratings.exports import read_export, task_fields
from scm_spacy.ratings.labels import read_labels
from scm_spacy.ratings.options import Reading
from scm_spacy.ratings.summaries import without_summary_rows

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
    part = read_export(Records(source.name, source.lines, tasks), Reading(item_column=_TASK))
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
