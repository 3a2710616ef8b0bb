"""The JSON that Label Studio and Prodigy export."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.tables.sources import Records, text_of
from scm_spacy.keywords import as_list
from scm_spacy.ratings.answers import COLUMNS, JOIN, SKIPPED
from scm_spacy.ratings.readers import names
from scm_spacy.ratings.readers.contexts import context_fields, is_context
from scm_spacy.ratings.readers.sheet import CONTEXT, FileAnswers, ReadOptions

#: The position of a task, and the dimension, rater, answer and reason of an answer to it.
Row = tuple[int, str, str, str, str]
PRODIGY = "Prodigy"
_KEYS = ("id", "tweet_id", "item", "term", "word", "text")
# What Prodigy and its annotators add to a task. The hash of the input is the task's own.
_ANNOTATION = re.compile(r"_(?!input_hash)\w+|label|answer|accept|options|meta")


def read_export(source: Records, reading: ReadOptions) -> FileAnswers | None:
    """None for JSON of any other kind."""
    keys = {key for record in source.records for key in record}
    if "data" in keys and keys & {"annotations", "completions"}:
        layout, rows = "Label Studio", _label_studio(source)
    elif "answer" in keys and keys & {"label", "accept"} and keys & {"text", "_input_hash"}:
        layout, rows = PRODIGY, _prodigy(source, reading)
    else:
        return None
    try:
        answers, contexts = _with_items(source, list(rows), reading, prodigy=layout == PRODIGY)
    except (AttributeError, KeyError, TypeError) as error:
        raise ScmError(
            f"{source.name} is not laid out as {layout} exports are ({error!r}). Export it again."
        ) from None
    if answers.empty:
        raise ScmError(f"{source.name} holds no choices or ratings. Export the annotated tasks.")
    present = list(answers["dimension"].unique())
    wanted = [names.dimension_of(name) for name in as_list(reading.rating_column)] or present
    if absent := set(wanted) - set(present):
        raise ScmError(f"{source.name} has no {listing(sorted(absent))}, only {listing(present)}.")
    asked = present if layout == PRODIGY else present + _controls(source)
    unread = [name for name in dict.fromkeys(asked) if name not in wanted]
    return FileAnswers(
        source.name, layout, answers[answers["dimension"].isin(wanted)], unread, contexts
    )


def task_fields(record: dict[str, Any]) -> dict[str, Any]:
    """What a task of Prodigy's holds, apart from its annotation."""
    own = {key: value for key, value in record.items() if not _ANNOTATION.fullmatch(key)}
    return (record.get("meta") or {}) | own


def _with_items(
    source: Records, rows: list[Row], reading: ReadOptions, *, prodigy: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The answers with their items and the other fields of their tasks, and which are contexts."""
    tasks = [(r.get("meta") or {}) | r if prodigy else r["data"] for r in source.records]
    items = _items(source, tasks, reading)
    answers = pd.DataFrame(rows, columns=["task", "dimension", "rater", "answer", "reason"])
    at = answers["task"].tolist()
    answers["line"], answers["item"] = [source.lines[n] for n in at], [items[n] for n in at]
    answers = answers.assign(file=source.name)[COLUMNS]
    if reading.item_column or not rows:
        return answers, []
    table = Records(source.name, [], list(map(task_fields, tasks)) if prodigy else tasks).as_table()
    fields = {
        names.snake(name): [cells[n] for n in at]
        for name, cells in zip(table.header, table.columns, strict=True)
        if name != reading.rater_column
    }
    if prodigy:
        keys = list(zip(answers["dimension"].tolist(), answers["item"].tolist(), strict=True))
        contexts = context_fields(source.name, fields, keys, answers["rater"].tolist(), tasks=True)
    else:
        # All of a task's annotations are in one record, so two that differ are two tasks.
        varied = pd.DataFrame(fields).groupby(answers["item"]).nunique().max() > 1
        contexts = [name for name in fields if is_context(name) or varied[name]]
    return answers.assign(**{CONTEXT + name: cells for name, cells in fields.items()}), contexts


def _controls(source: Records) -> list[str]:
    """All of Label Studio's questions, also spans, taxonomies and others that are not read."""
    return [
        name
        for task in source.records
        for annotation in _annotations(task)
        for result in annotation.get("result") or []
        if (name := names.dimension_of(result.get("from_name", "")))
    ]


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    return task.get("annotations") or task.get("completions") or []


def _items(source: Records, fields: list[dict[str, Any]], reading: ReadOptions) -> list[str]:
    """Items go by their content, since a task's number differs from one project to the next."""
    usual = [key for key in _KEYS if all(key in one for one in fields)]
    keys = as_list(reading.item_column) or usual[:1] or sorted(fields[0])
    for line, one in zip(source.lines, fields, strict=True):
        if absent := [key for key in keys if key not in one]:
            raise ScmError(
                f"{source.name}, line {line}: the task has no {listing(absent)}, only "
                f"{listing(one)}. Name the field that tells items apart with --item-column."
            )
    return [" | ".join(text_of(one[key]) for key in keys) for one in fields]


def _label_studio(source: Records) -> Iterator[Row]:
    found = []
    for number, task in enumerate(source.records):
        for annotation in _annotations(task):
            rater = annotation.get("completed_by")
            rater = rater.get("id", rater.get("email")) if isinstance(rater, dict) else rater
            reason = SKIPPED if annotation.get("was_cancelled") else ""
            found.append((number, text_of(rater), _results(annotation), reason))
    questions = list(dict.fromkeys(name for *_, results, _ in found for name in results))
    for number, rater, results, reason in found:
        for question in questions:
            yield number, question, rater, results.get(question, ""), reason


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


def _prodigy(source: Records, reading: ReadOptions) -> Iterator[Row]:
    fields = [(record.get("meta") or {}) | record for record in source.records]
    raters = as_list(reading.rater_column) or ["_annotator_id", "_session_id", "annotator"]
    for number, (line, record) in enumerate(zip(source.lines, fields, strict=True)):
        rater = text_of(next((record[key] for key in raters if record.get(key)), ""))
        verdict = text_of(record.get("answer")).lower()
        if verdict not in ("accept", "reject", "ignore"):
            raise ScmError(
                f"{source.name}, line {line}: the answer is {verdict!r}. Prodigy writes accept, "
                "reject or ignore."
            )
        dimension = names.dimension_of(text_of(record.get("label")))
        reason = SKIPPED if verdict == "ignore" else ""
        if "accept" in record or "options" in record:
            answer = JOIN.join(map(text_of, record.get("accept") or []))
            boxes = (record.get("config") or {}).get("choice_style") == "multiple"
            if boxes and verdict == "accept" and not answer:
                answer = JOIN  # A list with nothing in it, which is an answer.
            reason = "rejected by the annotator" if verdict == "reject" else reason
        else:
            answer = {"accept": "yes", "reject": "no"}.get(verdict, "")
        yield number, dimension, rater, answer, reason
