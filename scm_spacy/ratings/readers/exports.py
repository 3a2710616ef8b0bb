"""The JSON that the annotation tools Label Studio and Prodigy export.

Label Studio writes a record for each task, with all of its annotations. Prodigy writes a record for
each annotation, which repeats the fields of its task.
"""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tables.sources import Records, text_of
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import COLUMNS, JOIN, PRODIGY, SKIPPED
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import context_fields, is_context_name
from scm_spacy.ratings.readers.sheet import CONTEXT, FileAnswers, ReadOptions

#: The position of a record, and the dimension, rater, answer and reason of an answer in it.
_Row = tuple[int, str, str, str, str]
_ITEM_KEYS = ("id", "tweet_id", "item", "term", "word", "text")
# What Prodigy and its annotators add to a task. The hash of the input is the task's own.
_ANNOTATION = re.compile(r"_(?!input_hash)\w+|label|answer|accept|options|meta")


def read_export(source: Records, options: ReadOptions) -> FileAnswers | None:
    """The answers in an export, or None for JSON of any other kind."""
    keys = {key for record in source.records for key in record}
    if "data" in keys and keys & {"annotations", "completions"}:
        layout, rows = "Label Studio", _label_studio_rows(source)
    elif "answer" in keys and keys & {"label", "accept"} and keys & {"text", "_input_hash"}:
        layout, rows = PRODIGY, _prodigy_rows(source, options)
    else:
        return None
    try:
        answers, contexts = _with_items(source, list(rows), options, prodigy=layout == PRODIGY)
    except (AttributeError, KeyError, TypeError) as error:
        raise ScmError(
            f"{source.name} is not laid out as {layout} exports are ({error!r}). Export it again."
        ) from None
    if answers.empty:
        raise ScmError(f"{source.name} holds no choices or ratings. Export the annotated tasks.")
    present = list(answers["dimension"].unique())
    wanted = [names.dimension_of(name) for name in as_list(options.rating_column)] or present
    absent = set(wanted) - set(present)
    if absent:
        raise ScmError(f"{source.name} has no {listing(sorted(absent))}, only {listing(present)}.")
    asked = present if layout == PRODIGY else present + _label_studio_questions(source)
    unread = [name for name in dict.fromkeys(asked) if name not in wanted]
    answers = answers[answers["dimension"].isin(wanted)]
    return FileAnswers(source.name, layout, answers, unread, contexts)


def _with_items(
    source: Records, rows: list[_Row], options: ReadOptions, *, prodigy: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The answers with their items and their tasks' other fields, and which fields are contexts."""
    tasks = [_with_meta(record) if prodigy else record["data"] for record in source.records]
    items = _items(source, tasks, options)
    positions = [row[0] for row in rows]
    answers = pd.DataFrame(rows, columns=["record", "dimension", "rater", "answer", "reason"])
    answers["line"] = [source.lines[i] for i in positions]
    answers = answers.assign(file=source.name, item=[items[i] for i in positions])[COLUMNS]
    if options.item_column or not rows:
        return answers, []
    table = Records(source.name, [], list(map(task_fields, tasks)) if prodigy else tasks).as_table()
    fields = {
        names.snake(name): [cells[i] for i in positions]
        for name, cells in zip(table.header, table.columns, strict=True)
        if name != options.rater_column
    }
    if prodigy:
        keys = list(zip(answers["dimension"].tolist(), answers["item"].tolist(), strict=True))
        contexts = context_fields(source.name, fields, keys, answers["rater"].tolist(), tasks=True)
    else:
        # All of a task's annotations are in one record, so two records that differ are two tasks.
        varies = pd.DataFrame(fields).groupby(answers["item"]).nunique().max() > 1
        contexts = [name for name in fields if is_context_name(name) or varies[name]]
    return answers.assign(**{CONTEXT + name: cells for name, cells in fields.items()}), contexts


def _items(source: Records, tasks: list[dict[str, Any]], options: ReadOptions) -> list[str]:
    """Items go by their content, since a task's number differs from one project to the next."""
    usual = [key for key in _ITEM_KEYS if all(key in task for task in tasks)]
    keys = as_list(options.item_column) or usual[:1] or sorted(tasks[0])
    for line, task in zip(source.lines, tasks, strict=True):
        absent = [key for key in keys if key not in task]
        if absent:
            raise ScmError(
                f"{source.name}, line {line}: the task has no {listing(absent)}, only "
                f"{listing(task)}. Name the field that tells items apart with --item-column."
            )
    return [" | ".join(text_of(task[key]) for key in keys) for task in tasks]


def _label_studio_rows(source: Records) -> Iterator[_Row]:
    """Each annotation has a row for every question, which is empty if it went unanswered."""
    annotations = []
    for position, annotation in _annotations(source):
        rater = annotation.get("completed_by")
        if isinstance(rater, dict):
            rater = rater.get("id", rater.get("email"))
        reason = SKIPPED if annotation.get("was_cancelled") else ""
        annotations.append((position, text_of(rater), reason, _results(annotation)))
    questions = list(dict.fromkeys(name for *_, results in annotations for name in results))
    for position, rater, reason, results in annotations:
        for question in questions:
            yield position, question, rater, results.get(question, ""), reason


def _annotations(source: Records) -> Iterator[tuple[int, dict[str, Any]]]:
    for position, task in enumerate(source.records):
        for annotation in task.get("annotations") or task.get("completions") or []:
            yield position, annotation


def _results(annotation: dict[str, Any]) -> dict[str, str]:
    results = {}
    for result in annotation.get("result") or []:
        value = result.get("value") or {}
        answer = value.get("choices", value.get("rating", value.get("number")))
        # A choice with a start is about a span, not about the item.
        if answer is not None and "start" not in value:
            chosen = answer if isinstance(answer, list) else [answer]
            name = names.dimension_of(result.get("from_name", "label"))
            results[name] = JOIN.join(map(text_of, chosen))
    return results


def _label_studio_questions(source: Records) -> list[str]:
    """All the questions, including spans, taxonomies and others that are not read."""
    results = (r for _, annotation in _annotations(source) for r in annotation.get("result") or [])
    return list(filter(None, (names.dimension_of(r.get("from_name", "")) for r in results)))


def _prodigy_rows(source: Records, options: ReadOptions) -> Iterator[_Row]:
    rater_keys = as_list(options.rater_column) or ["_annotator_id", "_session_id", "annotator"]
    for position, record in enumerate(map(_with_meta, source.records)):
        rater = text_of(next((record[key] for key in rater_keys if record.get(key)), ""))
        verdict = text_of(record.get("answer")).lower()
        if verdict not in ("accept", "reject", "ignore"):
            raise ScmError(
                f"{source.name}, line {source.lines[position]}: the answer is {verdict!r}. Prodigy "
                "writes accept, reject or ignore."
            )
        reason = SKIPPED if verdict == "ignore" else ""
        if "accept" in record or "options" in record:
            answer = JOIN.join(map(text_of, record.get("accept") or []))
            has_boxes = (record.get("config") or {}).get("choice_style") == "multiple"
            if has_boxes and verdict == "accept" and not answer:
                answer = JOIN  # A list with nothing in it, which is an answer.
            if verdict == "reject":
                reason = "rejected by the annotator"
        else:
            answer = {"accept": "yes", "reject": "no"}.get(verdict, "")
        yield position, names.dimension_of(text_of(record.get("label"))), rater, answer, reason


def _with_meta(record: dict[str, Any]) -> dict[str, Any]:
    return (record.get("meta") or {}) | record


def task_fields(record: dict[str, Any]) -> dict[str, Any]:
    """What a record of Prodigy's holds, apart from its annotation."""
    own = {key: value for key, value in record.items() if not _ANNOTATION.fullmatch(key)}
    return (record.get("meta") or {}) | own
