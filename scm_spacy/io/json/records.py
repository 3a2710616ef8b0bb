"""Parse JSON records with care.

Split JSON that is not a record to a line: arrays, indented objects and `tweets.js`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

import msgspec

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import without_surrogates
from scm_spacy.io.platforms.base import Platform, Post, Record
from scm_spacy.io.platforms.telegram import ACCOUNT_START, CHAT_START
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import BATCH_ROWS
from scm_spacy.io.tally import MAX_NESTING, MAX_RECORD_BYTES, TOO_LARGE, Tally
from scm_spacy.io.text import DAMAGED, is_damaged, split_lines

#: What the fast parser raises for a record that it does not accept.
NOT_ACCEPTED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
TOO_DEEP = f"the record is nested over {MAX_NESTING} levels deep. Remove it."


class BadRecord(Exception):
    """Its arguments are a reason and a message."""


def parse_line(line: str) -> list[Record]:
    """The object on a line, or the objects in an array on it.

    This accepts what Python writes but JSON forbids: NaN, and half of an emoji.
    """
    if is_damaged(line):
        raise BadRecord("bad_encoding", DAMAGED)
    try:
        try:
            value = msgspec.json.decode(line)
        except msgspec.DecodeError:
            value = json.loads(line.lstrip("\ufeff"), strict=False, parse_constant=lambda _: None)
            value = json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise BadRecord("too_deep", TOO_DEEP) from None
    except ValueError as error:
        cause = f"{error.msg}, column {error.pos + 1}" if hasattr(error, "pos") else error  # type: ignore[attr-defined]
        message = f"the line is not valid JSON ({cause}). Mend or remove it."
        raise BadRecord("bad_json", message) from None
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(value):
        raise BadRecord("too_deep", TOO_DEEP)
    records = value if isinstance(value, list) else [value]
    if not records or not all(isinstance(record, dict) for record in records):
        message = (
            'the record is not a JSON object. Write each post as {"text": "..."}, as pandas does '
            'with to_json(orient="records").'
        )
        raise BadRecord("wrong_shape", message)
    return records


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        inner = (v for item in level for v in (item.values() if isinstance(item, dict) else item))
        level = [item for item in inner if isinstance(item, dict | list)]
    return bool(level)


def checked_posts(platform: Platform, record: Record) -> list[Post]:
    if _misfit(platform, record):
        record = _without_empties(record) or {}
        if error := _misfit(platform, record):
            message = (
                f"the record is not as {platform.name} writes it ({error}). Mend or remove it."
            )
            raise BadRecord("wrong_shape", message)
    if (posts := platform.posts(record or {})) is None:
        message = f"the record is no post or notice from {platform.name}, unlike the others."
        raise BadRecord("wrong_shape", message)
    return posts


def _misfit(platform: Platform, record: Record) -> str:
    """The place and type of a value that the platform would not write. It quotes no value."""
    try:
        msgspec.convert(record, platform.schema)
    except msgspec.ValidationError as error:
        return str(error)
    return ""


def _without_empties(value: Any) -> Any:
    """R and PHP write `{}` or `[]` for anything that is absent, whatever its type."""
    if isinstance(value, dict):
        return {key: _without_empties(inner) for key, inner in value.items()} or None
    if isinstance(value, list):
        return list(map(_without_empties, value)) or None
    return value


def sample_records(data: bytes) -> list[Record]:
    """The readable records in a block of lines."""
    records = []
    for line in split_lines(data):
        try:
            records += parse_line(line) if line.strip() else []
        except BadRecord:
            continue
    return records


ASSIGNMENT = re.compile(rb"\s*(?:var )?[\w.]+\s*=\s*(?=\[)")
_BETWEEN = re.compile(r"[ \t\r\n,;\[\]]*")
_COMMA = re.compile(r"[ \t\r\n,]*")
_MAX_INDENT = 256
_MAX_CHAT_START = 1 << 15
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


def document_blocks(text: Stream) -> Iterator[tuple[list[int], bytes, Tally]]:
    """Yield the records, rewritten one to a line, with the line that each started on."""
    splitter = _Splitter(text)
    lines: list[int] = []
    records: list[str] = []
    size = 0
    for line, record in splitter.records():
        lines.append(line)
        records.append(record.replace("\n", " ") + "\n")
        size += len(record)
        if size >= BLOCK_BYTES or len(lines) >= BATCH_ROWS:
            yield lines, "".join(records).encode("latin-1"), splitter.tally
            lines, records, size, splitter.tally = [], [], 0, Tally()
    yield lines, "".join(records).encode("latin-1"), splitter.tally


class _Splitter:
    def __init__(self, text: Stream) -> None:
        self.text, self.tally = text, Tally()
        # Latin-1 keeps the bytes as they are, wherever a block ends.
        self.buffer, self.at, self.line = "", 0, 1
        if assignment := ASSIGNMENT.match(text.peek(256)):
            self.line += text.read(assignment.end()).count(b"\n")

    def records(self) -> Iterator[tuple[int, str]]:
        head = self.text.peek(_MAX_CHAT_START).decode("latin-1").lstrip()
        if ACCOUNT_START.match(head):
            return self._messages('{"chats":{"list":[', "]}}")
        return self._messages("", "") if CHAT_START.match(head) else self._values()

    def _messages(self, before: str, after: str) -> Iterator[tuple[int, str]]:
        """Telegram's export is one object of any size. Each message becomes an export of one."""
        while chat := self._next_chat():
            while (indent := self._next_message()) is not None:
                line = self.line
                if record := self._record(indent):
                    yield line, f"{before}{chat}{record}]}}{after}"

    def _next_chat(self) -> str:
        while not (found := CHAT_START.search(self.buffer, self.at)):
            self._take(max(self.at, len(self.buffer) - _MAX_CHAT_START))
            if not self._refill():
                return ""
        self._take(found.end())
        return found[0]

    def _next_message(self) -> str | None:
        """Move to the next message of a chat, and return its indentation. None at the end."""
        gap = ""
        while self.at < len(self.buffer) or self._refill():
            comma = _COMMA.match(self.buffer, self.at)
            gap = (gap + self._take(comma.end() if comma else self.at))[-_MAX_INDENT:]
            if self.at < len(self.buffer):
                return None if self.buffer[self.at] == "]" else gap.rpartition("\n")[2]
        self.text.cut_short = True
        return None

    def _values(self) -> Iterator[tuple[int, str]]:
        depth, gap, indent = 0, "", None
        while self.at < len(self.buffer) or self._refill():
            between = _BETWEEN.match(self.buffer, self.at)
            taken = self._take(between.end() if between else self.at)
            depth += taken.count("[") - taken.count("]")
            gap = (gap + taken)[-_MAX_INDENT:]
            if self.at < len(self.buffer):
                # What is left of an object that closed too soon lies deeper than the next one.
                if indent is None or self.buffer[self.at] == "{":
                    indent = gap.rpartition("\n")[2] if "\n" in gap else ""
                line = self.line
                if record := self._record(indent):
                    yield line, record
                gap = ""
        self.text.cut_short |= depth > 0

    def _record(self, indent: str) -> str | None:
        while True:
            try:
                return self._take(_DECODER.raw_decode(self.buffer, self.at)[1])
            except RecursionError:
                self._fail("the record is nested too deeply.")
            except json.JSONDecodeError as error:
                if error.pos < len(self.buffer) - 16 and not error.msg.startswith("Unterminated"):
                    self._skip(indent, error)
                    return None
                fault = None if error.msg.startswith("Unterminated") else error
                left = self.buffer[error.pos :].rstrip() if fault else ""
            if len(self.buffer) - self.at > MAX_RECORD_BYTES:
                self._fail(TOO_LARGE)
            if not self._refill():
                if fault and left.endswith(("}", "]")):
                    message = f"the record is not valid JSON ({fault.msg}, at its end). Mend it."
                    self._reject("bad_json", message, len(self.buffer))
                else:
                    self._reject("cut_off", "the file ends inside this record.", len(self.buffer))
                return None

    def _skip(self, indent: str, error: json.JSONDecodeError) -> None:
        """Reject a broken record, if the indentation shows where the next one starts."""
        line = self.line + self.buffer.count("\n", self.at, error.pos)
        problem = f"the record is not valid JSON ({error.msg}, on line {line})."
        boundary = re.compile(rf"\n(?:{re.escape(indent)}\{{|\])")
        while not (found := boundary.search(self.buffer, self.at)):
            if len(self.buffer) - self.at > MAX_RECORD_BYTES or not self._refill():
                self._fail(f"{problem} Mend it, or save the posts with one on each line.")
        self._reject("bad_json", f"{problem} Mend or remove it.", found.start())

    def _take(self, end: int) -> str:
        taken, self.at = self.buffer[self.at : end], end
        self.line += taken.count("\n")
        return taken

    def _refill(self) -> bool:
        rest = self.buffer[self.at :]
        more = self.text.read(max(BLOCK_BYTES, min(len(rest), MAX_RECORD_BYTES // 4)))
        self.buffer, self.at = rest + more.decode("latin-1"), 0
        return bool(more)

    def _reject(self, reason: str, message: str, end: int) -> None:
        line = self.line
        self.tally.reject(self.text.name, line, reason, message, self._take(end).encode("latin-1"))

    def _fail(self, message: str) -> NoReturn:
        raise ScmError(f"{self.text.name}, line {self.line}: {message}")
