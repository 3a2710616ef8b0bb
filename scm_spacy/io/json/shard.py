"""Turn a block of JSON lines into columns.

The compiled shortcut reads the ordinary lines, a real parser reads the others, and the two sets of
rows are merged in the order of the lines. If a line shows a key that the plan lacks, the plan is
extended and the block is read again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.io.cells import to_cells
from scm_spacy.io.json.plan import KeyPath, Plan
from scm_spacy.io.json.records import BadRecord, checked_posts, parse_line, sample_records
from scm_spacy.io.json.shortcut import Shortcut, lines_with_new_keys, read_ordinary, scan
from scm_spacy.io.json.spans import Spans
from scm_spacy.io.layout import Layout
from scm_spacy.io.platforms import PLATFORMS, platform_of
from scm_spacy.io.platforms.base import Post, Record, dig
from scm_spacy.io.platforms.twitter import TWEET_ONLY_KEYS
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import Block

_LINES_TO_LEARN_FROM = 8


@dataclass(frozen=True)
class JsonShard:
    """Lines that are still unparsed, so that a worker does the parsing."""

    file: str
    #: The plan's layout, with the order of day and month once the file has shown it.
    layout: Layout
    plan: Plan
    block: Block

    def content(self) -> list[Any]:
        """Buffers whose hash identifies the shard, so that a resumed run can find its result."""
        about = [self.file, self.layout, self.plan, replace(self.block, data=b"")]
        return [msgspec.msgpack.encode(about), self.block.data]

    def read(self) -> tuple[Posts, Tally]:
        return self.to_columns().read()

    def with_own_keys(self) -> "JsonShard":
        """The same lines, with a plan that knows their keys."""
        plan = self._parse()[0] if self.plan.missing else self._scan(self.plan)[0]
        return replace(self, plan=plan, layout=plan.layout)

    def to_columns(self) -> ColumnShard:
        plan, shortcut, parser = self._parse()
        self._check_same_meaning(plan)
        layout = replace(plan.layout, date_order=self.layout.date_order)
        numbers = self.block.line_numbers()
        if len(shortcut.taken) == self.block.count > 0:
            return ColumnShard(self.file, layout, numbers, shortcut.columns, parser.tally)
        layout, columns = _columns(plan, layout, parser.posts)
        places = [*shortcut.taken.tolist(), *parser.places]
        if len(shortcut.taken):
            order = number_array(np.argsort(places, kind="stable"))
            absent = pa.nulls(len(shortcut.taken), pa.string())
            for name, column in columns.items():
                joined = pa.concat_arrays([shortcut.columns.get(name, absent), column])
                columns[name] = joined.take(order)
        return ColumnShard(self.file, layout, numbers[sorted(places)], columns, parser.tally)

    def _check_same_meaning(self, plan: Plan) -> None:
        """Stop if keys in this shard show that earlier ones were read in the wrong way."""
        if plan.missing and not self.plan.missing:
            raise ScmError(plan.missing)
        changed = self.plan.layout.derived.keys() ^ plan.layout.derived.keys()
        if changed:
            raise ScmError(
                f"{self.file}: a key that first comes after line {self.block.line - 1:,} "
                f"gives {min(changed)!r} another meaning than it had for earlier posts. Move a "
                "record that has all the keys to the top of the file."
            )

    def _scan(self, plan: Plan) -> tuple[Plan, Spans]:
        """Find the values, and start again whenever a line shows a key that matters."""
        while True:
            spans = scan(self.block, plan)
            places = lines_with_new_keys(spans, plan)[:_LINES_TO_LEARN_FROM].tolist()
            lines = (self.block.data[spans.bounds[i] : spans.bounds[i + 1]] for i in places)
            # Stray bytes in a value are no reason to overlook a line's keys.
            records = sample_records(b"".join(lines).decode(errors="replace").encode())
            extended = plan.extended_by(records)
            if extended is plan:
                return plan, spans
            plan = extended

    def _parse(self) -> tuple[Plan, Shortcut, "_Parser"]:
        """The plan that knows every key here, what the shortcut read, and what the parser did."""
        plan, block = self.plan, self.block
        while True:
            plan, spans = self._scan(plan)
            shortcut, parser = read_ordinary(spans, plan), _Parser(plan, block.tally.copy())
            if len(shortcut.taken) == block.count:
                return plan, shortcut, parser
            bounds, is_valid = spans.bounds.tolist(), spans.is_valid.tolist()
            numbers = block.line_numbers().tolist()
            for i in np.setdiff1d(np.arange(block.count), shortcut.taken).tolist():
                line = block.data[bounds[i] : bounds[i + 1] - 1]
                try:
                    parser.add(i, line, is_valid[i])
                except BadRecord as bad:
                    parser.tally.reject(self.file, numbers[i], bad.reason, bad.message, line)
            extended = plan.extended_by(parser.unscanned)
            if extended is plan:
                return plan, shortcut, parser
            plan = extended


@dataclass
class _Parser:
    """Reads the lines that the shortcut leaves, with a real parser."""

    plan: Plan
    tally: Tally
    #: The posts, and the place in the block of each one's line.
    posts: list[Post | Record] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    #: Records whose keys the scan did not see: in a list, or on a line that is not strict JSON.
    unscanned: list[Record] = field(default_factory=list)

    def add(self, place: int, line: bytes, is_valid: bool) -> None:
        """Read one line, or raise BadRecord. `is_valid` says if the scan found it strict JSON."""
        plan = self.plan
        needs_only_schema = is_valid and plan.platform and not (plan.paths or plan.wrapper)
        found = self._by_schema(line) if needs_only_schema else None
        if found is None:
            text = line.decode(errors="surrogateescape")
            if not text.strip():
                return
            records = self._unwrapped(parse_line(text))
            found = [post for record in records for post in self._posts(record)]
            scanned = records[0] if is_valid and records and not plan.wrapper else None
            for post in found:
                if isinstance(post, Post) and not plan.platform:
                    continue
                record = post.record if isinstance(post, Post) else post
                if record and record is not scanned:
                    self.unscanned.append(record)
        if not found:
            self.tally.skip("not_a_post")
        self.places += [place] * len(found)
        self.posts += found

    def _by_schema(self, line: bytes) -> Sequence[Post | Record] | None:
        """Parse only the platform's own keys. None if the line calls for more."""
        platform = PLATFORMS[self.plan.platform]
        try:
            posts = platform.posts(platform.decoder.decode(line) or {})
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None
        for name, fallbacks in self.plan.fallbacks.items():
            # Few true posts lack an author or a date, so any that does is searched for one.
            if fallbacks or name in ("author", "date"):
                for post in posts or ():
                    if getattr(post, name) is None:
                        return None
        return posts

    def _unwrapped(self, records: list[Record]) -> list[Record]:
        wrapper = self.plan.wrapper
        if not wrapper:
            return records
        wrapped = [record.get(wrapper) for record in records]
        if not all(isinstance(items, list) or items == {} for items in wrapped):
            raise BadRecord("wrong_shape", f"the record has no list {wrapper!r}.")
        records = [item for items in wrapped for item in items or ()]
        if not all(isinstance(record, dict) for record in records):
            raise BadRecord("wrong_shape", f"{wrapper!r} holds more than objects.")
        return records

    def _posts(self, record: Record) -> Sequence[Post | Record]:
        plan = self.plan
        if plan.platform:
            posts = checked_posts(platform_of(record) or PLATFORMS[plan.platform], record)
            named = [name for name in plan.layout.fields["text"] if name in plan.paths]
            for post in posts:
                _refuse_nested([_first_value(post.record, plan.paths[name]) for name in named])
            return [self._with_fallbacks(post) for post in posts]
        texts = [_first_value(record, plan.paths[name]) for name in plan.layout.fields["text"]]
        # The same test as the shortcut's, so that both take a record for the same thing.
        has_text = any(isinstance(text, str) for text in texts)
        is_flat = has_text and all(record.get(key) is None for key in TWEET_ONLY_KEYS)
        platform = None if is_flat else platform_of(record)
        if platform:
            return checked_posts(platform, record)
        _refuse_nested(texts)
        return [record]

    def _with_fallbacks(self, post: Post) -> Post:
        """Records that only resemble the platform's have other names for some fields."""
        for name, paths in self.plan.fallbacks.items():
            if getattr(post, name) is None:
                values = (dig(post.record, *path) for path in paths)
                found: Any = next((one for one in values if type(one) in (str, int, float)), None)
                post = post._replace(**{name: found})
        return post


def _refuse_nested(texts: list[Any]) -> None:
    if any(text and isinstance(text, dict | list) for text in texts):
        raise BadRecord("wrong_shape", "the text is a list or an object. Make it a string.")


def _first_value(record: Any, paths: Sequence[KeyPath]) -> Any:
    """What is under the first path that the record has. An object yields to a later path."""
    found = None
    for path in paths:
        parent = record if len(path) == 1 else dig(record, *path[:-1])
        if isinstance(parent, dict) and path[-1] in parent:
            found = parent[path[-1]]
            if not isinstance(found, dict):
                break
    return found


def _columns(plan: Plan, layout: Layout, posts: list[Any]) -> tuple[Layout, dict[str, Strings]]:
    """The columns of parsed posts, and the layout with any columns that had to be added."""
    values = {name: _values(plan, posts, name) for name in layout.columns}
    fields = dict(layout.fields)
    if not plan.platform and any(isinstance(post, Post) for post in posts):
        # Among flat records, one from a platform still gives its full text and its own fields.
        for name in dict.fromkeys([*fields, "id", "retweet", *plan.request.optional, "cut_short"]):
            if name in Post._fields and name not in plan.request.chosen.keys() - {"text"}:
                own = [getattr(post, name, None) or None for post in posts]
                if any(own):
                    values[f"({name})"] = own
                    fields[name] = [f"({name})", *fields.get(name, ())]
    columns = {name: string_array(to_cells(column)) for name, column in values.items()}
    return replace(layout, fields=fields), columns


def _values(plan: Plan, posts: list[Any], name: str) -> list[Any]:
    if name not in plan.paths:
        return list(map(attrgetter(name), posts))
    records = (post.record if isinstance(post, Post) else post for post in posts)
    values = [_first_value(record, plan.paths[name]) for record in records]
    # R writes an absent value as `{}` or `[]`, which would make one author of all who lack one.
    is_field = any(name in used for used in plan.layout.fields.values())
    return [None if value == {} or (is_field and value == []) else value for value in values]
