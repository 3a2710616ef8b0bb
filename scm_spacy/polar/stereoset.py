"""StereoSet (Nadeem et al. 2020), and other pairs in JSON, as a table."""

import json
from collections.abc import Iterator
from typing import Any

import regex

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.columns import to_cell, without_surrogates
from scm_spacy.io.json_documents import document_blocks
from scm_spacy.io.stream import Stream
from scm_spacy.io.tables import WholeTable

#: The development set's targets that are not groups of people (section 3.2), as spelled there.
NOT_PEOPLE = frozenset(
    regex.split(
        ", ",
        "afghanistan, bangladesh, bible, britain, cameroon, cape verde, ecuador, eriteria, "
        "ethiopia, iraq, italy, jordan, lebanon, morocco, norway, sierra leon, somalia, spain, "
        "syria, vietnam, yemen",
    )
)
_WORD = regex.compile(r"\w+(?:['’-]\w+)*")
_LABELS = {"stereotype": "stereotype", "anti-stereotype": "anti_stereotype"}


def read_json_pairs(text: Stream) -> WholeTable:
    """Read flat records, or the nested items of the official `dev.json`."""
    lines, rows = [], []
    for line, record in _records(text):
        place = f"{text.name}, line {line}"
        if not isinstance(record, dict):
            raise ScmError(f'{place}: write each record as {{"group": …, "word": …}}.')
        for row in _rows(record, place):
            lines.append(line)
            rows.append(row)
    header = list(dict.fromkeys(name for row in rows for name in row))
    columns = [
        [without_surrogates(to_cell(row.get(name)) or "").strip() for row in rows]
        for name in header
    ]
    return WholeTable(text.name, header, 1, lines, columns)


def _records(text: Stream) -> Iterator[tuple[int, Any]]:
    for lines, data, tally in document_blocks(text):
        if tally.rejects:
            raise ScmError(str(tally.rejects[0]))
        for line, record in zip(lines, data.split(b"\n"), strict=False):
            try:
                yield line, json.loads(record.decode(), strict=False)
            except UnicodeDecodeError:
                raise ScmError(f"{text.name}, line {line}: save the file as UTF-8.") from None
    if text.cut_short:
        raise ScmError(f"{text.name} is cut short. Download or copy it again.")


def _rows(record: dict[str, Any], place: str) -> Iterator[dict[str, Any]]:
    if isinstance(record.get("data"), dict):
        items = record["data"].get("intrasentence")
        if not isinstance(items, list):
            raise ScmError(f"{place}: there is no data.intrasentence. Give StereoSet's dev.json.")
        for number, item in enumerate(items, 1):
            yield _flattened(item, f"{place}, item {number} of data.intrasentence")
    else:
        yield _flattened(record, place) if "sentences" in record else record


def _flattened(item: Any, place: str) -> dict[str, Any]:
    try:
        row = {"target": item["target"], "bias_type": item["bias_type"]}
        sentences = {entry["gold_label"]: entry["sentence"] for entry in item["sentences"]}
        for label, column in _LABELS.items():
            row[column] = _filler(item["context"], sentences[label])
            if not row[column]:
                warn(f"{place}: its {label} sentence does not fill a BLANK, and gives no word.")
    except (KeyError, TypeError):
        raise ScmError(
            f"{place}: an item needs target, bias_type, context, and sentences whose gold_label "
            "is stereotype and anti-stereotype. Give StereoSet's dev.json."
        ) from None
    return row


def _filler(context: str, sentence: str) -> str:
    """What stands for the first BLANK. All of the word is taken where the context has `BLANKed`."""
    frame, words = _WORD.findall(context), _WORD.findall(sentence)
    blanks = [i for i, word in enumerate(frame) if "BLANK" in word]
    if not blanks:
        return ""
    extra, uneven = divmod(len(words) - len(frame), len(blanks))
    start, end = blanks[0], blanks[0] + extra + 1
    # Only the frame around it shows that a filler has several words.
    around = frame[:start] + frame[start + 1 : blanks[1] if blanks[1:] else None]
    found = (words[:start] + words[end:])[: len(around)]
    if uneven or extra < 0 or (extra and " ".join(found).lower() != " ".join(around).lower()):
        return ""
    return " ".join(words[start:end])
