"""Cut JSON into records, and parse each so that a bad one is rejected alone.

The rest of the package reads a record on each line. A *document* is JSON in any other form: an
array, indented objects, Twitter's `tweets.js` or Telegram's export. `document_blocks` rewrites one
as lines, and holds only a block of it at a time.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

import msgspec

from scm_spacy.errors import ScmError
from scm_spacy.io.cells import without_surrogates
from scm_spacy.io.platforms.base import Platform, Post, Record
from scm_spacy.io.platforms.telegram import ACCOUNT_START, CHAT_START
from scm_spacy.io.streams import BLOCK_BYTES, Stream
from scm_spacy.io.tables.base import BATCH_ROWS
from scm_spacy.io.tally import MAX_NESTING, MAX_RECORD_BYTES, TOO_LARGE, Tally
from scm_spacy.io.text import DAMAGED, Block, is_damaged, split_lines

_TOO_DEEP = f"the record is nested over {MAX_NESTING} levels deep. Remove it."
#: The JavaScript before the array in `tweets.js`.
ASSIGNMENT = re.compile(rb"\s*(?:var )?[\w.]+\s*=\s*(?=\[)")

_BETWEEN_RECORDS = re.compile(r"[ \t\r\n,;\[\]]+")
_BETWEEN_MESSAGES = re.compile(r"[ \t\r\n,]+")
_MAX_INDENT = 256
_MAX_CHAT_START = 1 << 15
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


class BadRecord(Exception):
    """A record to be rejected. The reason and the message are those of a `Reject`."""

    def __init__(self, reason: str, message: str) -> None:
        self.reason, self.message = reason, message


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
        raise BadRecord("too_deep", _TOO_DEEP) from None
    except ValueError as error:
        cause = str(error)
        if isinstance(error, json.JSONDecodeError):
            cause = f"{error.msg}, column {error.pos + 1}"
        message = f"the line is not valid JSON ({cause}). Mend or remove it."
        raise BadRecord("bad_json", message) from None
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(value):
        raise BadRecord("too_deep", _TOO_DEEP)
    records = value if isinstance(value, list) else [value]
    if not is_list_of(records, dict):
        message = (
            'the record is not a JSON object. Write each post as {"text": "..."}, as pandas does '
            'with to_json(orient="records").'
        )
        raise BadRecord("wrong_shape", message)
    return records


def sample_records(data: bytes) -> list[Record]:
    """The readable records in a block of lines."""
    records = []
    for line in filter(str.strip, split_lines(data)):
        with suppress(BadRecord):
            records += parse_line(line)
    return records


def is_list_of(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        inner = (v for item in level for v in (item.values() if isinstance(item, dict) else item))
        level = [item for item in inner if isinstance(item, dict | list)]
    return bool(level)


def checked_posts(platform: Platform, record: Record) -> list[Post]:
    """The posts in a record, which must have the types that the platform writes."""
    if _misfit(platform, record):
        record = _without_empties(record) or {}
        error = _misfit(platform, record)
        if error:
            message = f"the record is not as {platform.name} writes it ({error})."
            raise BadRecord("wrong_shape", f"{message} Mend or remove it.")
    posts = platform.posts(record)
    if posts is None:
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


def document_blocks(text: Stream) -> Iterator[Block]:
    """Yield the records of a document, rewritten one to a line."""
    splitter = _Splitter(text)
    origins, lines, size = list[int](), list[str](), 0

    def block() -> Block:
        tally, splitter.tally = splitter.tally, Tally()
        data = "".join(lines).encode("latin-1")
        return Block(min(origins, default=0), len(lines), data, tally, origins)

    for line, record in splitter.records():
        origins.append(line)
        lines.append(record.replace("\n", " ") + "\n")
        size += len(record)
        if size >= BLOCK_BYTES or len(lines) >= BATCH_ROWS:
            yield block()
            origins, lines, size = [], [], 0
    yield block()


class _Splitter:
    """Finds where each record ends with the `raw_decode` of `json`, in a window on the text.

    The streaming parsers fail on files that users have. ijson 3.6 stops at the `NaN` that Python
    writes, and at half an emoji it stops or swallows the next character. json-stream 2.5 stops at
    half an emoji. Neither goes on after a broken record or gives its line, and on full tweets
    they take two and ten times as long.
    """

    def __init__(self, text: Stream) -> None:
        self.text, self.tally = text, Tally()
        # The window is decoded as Latin-1, which keeps the bytes as they are wherever it ends.
        self.window, self.at, self.line = "", 0, 1
        self.open_arrays = 0
        assignment = ASSIGNMENT.match(text.peek(256))
        if assignment:
            self.line += text.read(assignment.end()).count(b"\n")

    def records(self) -> Iterator[tuple[int, str]]:
        """Yield the line that each record starts on, and its JSON."""
        head = self.text.peek(_MAX_CHAT_START).decode("latin-1").lstrip()
        if ACCOUNT_START.match(head):
            return self._messages('{"chats":{"list":[', "]}}")
        return self._messages("", "") if CHAT_START.match(head) else self._values()

    def _values(self) -> Iterator[tuple[int, str]]:
        indent = None
        while (found := self._pass_gap(_BETWEEN_RECORDS)) is not None:
            # What is left of an object that closed too soon lies deeper than the next one.
            if indent is None or self.window[self.at] == "{":
                indent = found
            line, record = self.line, self._record(indent)
            if record:
                yield line, record
        self.text.cut_short |= self.open_arrays > 0

    def _messages(self, before: str, after: str) -> Iterator[tuple[int, str]]:
        """Telegram's export is one object of any size. Each message becomes an export of one."""
        for chat in iter(self._next_chat, None):
            indent = self._pass_gap(_BETWEEN_MESSAGES)
            while indent is not None and self.window[self.at] != "]":
                line, record = self.line, self._record(indent)
                if record:
                    yield line, f"{before}{chat}{record}]}}{after}"
                indent = self._pass_gap(_BETWEEN_MESSAGES)
            self.text.cut_short |= indent is None

    def _next_chat(self) -> str | None:
        """Move to the first message of the next chat, and return the chat's JSON up to there."""
        while not (found := CHAT_START.search(self.window, self.at)):
            self._take(max(self.at, len(self.window) - _MAX_CHAT_START))
            if not self._refill():
                return None
        self._take(found.end())
        return found[0]

    def _pass_gap(self, separators: re.Pattern[str]) -> str | None:
        """Move past the separators, and return the indentation there. None at the file's end."""
        gap = ""
        while self.at < len(self.window) or self._refill():
            found = separators.match(self.window, self.at)
            if not found:
                return gap.rpartition("\n")[2] if "\n" in gap else ""
            self.open_arrays += found[0].count("[") - found[0].count("]")
            gap = (gap + self._take(found.end()))[-_MAX_INDENT:]
        return None

    def _record(self, indent: str) -> str | None:
        """Take the record that starts here, or reject it and return None."""
        while True:
            try:
                return self._take(_DECODER.raw_decode(self.window, self.at)[1])
            except RecursionError:
                self._fail("the record is nested too deeply.")
            except json.JSONDecodeError as caught:
                error = caught
            # An open string, or a fault in the last few characters, may be the window's doing.
            in_string = error.msg.startswith("Unterminated")
            if not in_string and error.pos < len(self.window) - 16:
                self._reject_broken(indent, error)
                return None
            if len(self.window) - self.at > MAX_RECORD_BYTES:
                self._fail(TOO_LARGE)
            is_closed = not in_string and self.window[error.pos :].rstrip().endswith(("}", "]"))
            if not self._refill():
                if is_closed:
                    message = f"the record is not valid JSON ({error.msg}, at its end). Mend it."
                    self._reject("bad_json", message, len(self.window))
                else:
                    self._reject("cut_off", "the file ends inside this record.", len(self.window))
                return None

    def _reject_broken(self, indent: str, error: json.JSONDecodeError) -> None:
        """Reject a record if the indentation shows where the next one starts, or else stop."""
        line = self.line + self.window.count("\n", self.at, error.pos)
        problem = f"the record is not valid JSON ({error.msg}, on line {line})."
        boundary = re.compile(rf"\n(?:{re.escape(indent)}\{{|\])")
        while not (found := boundary.search(self.window, self.at)):
            if len(self.window) - self.at > MAX_RECORD_BYTES or not self._refill():
                self._fail(f"{problem} Mend it, or save the posts with one on each line.")
        self._reject("bad_json", f"{problem} Mend or remove it.", found.start())

    def _take(self, end: int) -> str:
        taken, self.at = self.window[self.at : end], end
        self.line += taken.count("\n")
        return taken

    def _refill(self) -> bool:
        """Read on. The window doubles for a long record, so that it is parsed only a few times."""
        rest = self.window[self.at :]
        more = self.text.read(max(BLOCK_BYTES, min(len(rest), MAX_RECORD_BYTES // 4)))
        self.window, self.at = rest + more.decode("latin-1"), 0
        return bool(more)

    def _reject(self, reason: str, message: str, end: int) -> None:
        line = self.line
        self.tally.reject(self.text.name, line, reason, message, self._take(end).encode("latin-1"))

    def _fail(self, message: str) -> NoReturn:
        raise ScmError(f"{self.text.name}, line {self.line}: {message}")
