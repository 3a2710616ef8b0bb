"""Turn a block of JSON lines into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from scm_spacy.errors import ScmError
from scm_spacy.io.arrow import Strings, number_array, string_array
from scm_spacy.io.cells import to_cells
from scm_spacy.io.json.plan import Path, Plan
from scm_spacy.io.json.records import (
    NOT_ACCEPTED,
    BadRecord,
    checked_posts,
    parse_line,
    sample_records,
)
from scm_spacy.io.json.shortcut import Shortcut, new_keys, read_ordinary, scan
from scm_spacy.io.json.spans import Spans
from scm_spacy.io.layout import Layout
from scm_spacy.io.platforms import PLATFORMS, platform_of
from scm_spacy.io.platforms.base import Post, Record, dig
from scm_spacy.io.platforms.twitter import TELLTALES
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.tally import Tally

_LINES_TO_LEARN_FROM = 8


@dataclass(frozen=True)
class JsonShard:
    """Lines that are still unparsed, so that a worker does the parsing."""

    file: str
    #: That of the plan, with the order of dates once the file has shown it.
    layout: Layout
    plan: Plan
    #: The number of each line, or of the first if they follow on.
    lines: list[int] | int
    count: int
    data: bytes
    tally: Tally

    def content(self) -> list[Any]:
        """Buffers that differ between any two shards that could read differently."""
        return [msgspec.msgpack.encode(replace(self, data=b"")), self.data]

    def read(self) -> tuple[Posts, Tally]:
        return self.to_columns().read()

    def with_own_keys(self) -> "JsonShard":
        """The same lines, with a plan that knows their keys."""
        plan = self._parse()[0] if self.plan.missing else self._scan(self.plan)[0]
        return replace(self, plan=plan, layout=plan.layout)

    def to_columns(self) -> ColumnShard:
        plan, quick, careful = self._parse()
        self._check(plan)
        layout, numbers = replace(plan.layout, date_order=self.layout.date_order), self._numbers()
        if quick and len(quick.taken) == self.count:
            return ColumnShard(self.file, layout, numbers, quick.columns, self.tally)
        layout, columns = _columns(plan, layout, careful.posts)
        places = careful.places
        if quick:
            places = [*quick.taken.tolist(), *places]
            order = number_array(np.argsort(places, kind="stable"))
            absent = pa.nulls(len(quick.taken), pa.string())
            for name, column in columns.items():
                joined = pa.concat_arrays([quick.columns.get(name, absent), column])
                columns[name] = joined.take(order)
        return ColumnShard(self.file, layout, numbers[sorted(places)], columns, careful.tally)

    def _numbers(self) -> Any:
        if isinstance(self.lines, int):
            return self.lines + np.arange(self.count)
        return np.array(self.lines, int)

    def _check(self, plan: Plan) -> None:
        """Stop if keys in this shard show that earlier ones were read in the wrong way."""
        if plan.missing and not self.plan.missing:
            raise ScmError(plan.missing)
        for name in sorted(self.plan.layout.derived.keys() ^ plan.layout.derived.keys()):
            raise ScmError(
                f"{self.file}: a key that first comes after line {self._numbers()[0] - 1:,} gives "
                f"{name!r} another meaning than it had for earlier posts. Move a record that has "
                "all the keys to the top of the file."
            )

    def _scan(self, plan: Plan) -> tuple[Plan, Spans]:
        """Find the values, and start again whenever a line shows a key that matters."""
        while True:
            spans = scan(self.data, self.count, plan)
            places = new_keys(spans, plan)[:_LINES_TO_LEARN_FROM].tolist()
            lines = (self.data[spans.bounds[i] : spans.bounds[i + 1]] for i in places)
            # Stray bytes in a value are no reason to overlook a line's keys.
            records = sample_records(b"".join(lines).decode(errors="replace").encode())
            if (wiser := plan.learning(records)) is plan:
                return plan, spans
            plan = wiser

    def _parse(self) -> tuple[Plan, Shortcut | None, "_Careful"]:
        plan = self.plan
        while True:
            plan, spans = self._scan(plan)
            quick, careful = _shortcut(spans, plan), _Careful(plan, self.tally.copy())
            if quick and len(quick.taken) == self.count:
                return plan, quick, careful
            rest = np.setdiff1d(np.arange(self.count), quick.taken if quick else []).tolist()
            bounds, numbers = list(pairwise(spans.bounds.tolist())), self._numbers().tolist()
            sound = spans.sound.tolist()
            for i in rest:
                line = self.data[bounds[i][0] : bounds[i][1] - 1]
                try:
                    careful.add(i, line, sound[i])
                except BadRecord as bad:
                    careful.tally.reject(self.file, numbers[i], bad.args[0], bad.args[1], line)
            if (wiser := plan.learning(careful.unscanned)) is plan:
                return plan, quick, careful
            plan = wiser


def _shortcut(spans: Spans, plan: Plan) -> Shortcut | None:
    has_one = plan.names and not plan.wrapper and plan.platform in ("", "twitter")
    return read_ordinary(spans, plan) if has_one else None


@dataclass
class _Careful:
    """Reads the lines that the shortcut leaves, with a real parser."""

    plan: Plan
    tally: Tally
    #: The posts, and the place in the block of each one's line.
    posts: list[Post | Record] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    #: Records whose keys the scan did not see: in a list, or on a line that is not strict JSON.
    unscanned: list[Record] = field(default_factory=list)

    def add(self, place: int, line: bytes, sound: bool) -> None:
        plan = self.plan
        found = self._by_schema(line) if sound and plan.platform and not plan.paths else None
        if found is None:
            if not (text := line.decode(errors="surrogateescape")).strip():
                return
            records = self._unwrapped(parse_line(text))
            found = [post for record in records for post in self._posts(record)]
            scanned = records[0] if sound and records and not plan.wrapper else None
            for post in found:
                if isinstance(post, Post) and not plan.platform:
                    continue
                record = post.record if isinstance(post, Post) else post
                self.unscanned += [record] if record and record is not scanned else []
        if not found:
            self.tally.skip("not_a_post")
        self.places += [place] * len(found)
        self.posts += found

    def _by_schema(self, line: bytes) -> Sequence[Post | Record] | None:
        """Parse only the platform's own keys. None if the line calls for more."""
        if self.plan.wrapper:
            return None
        try:
            posts = PLATFORMS[self.plan.platform].posts(_decoder(self.plan.platform)(line) or {})
        except NOT_ACCEPTED:
            return None
        for name, spares in self.plan.spares.items():
            # Few true posts lack an author or a date, so any that does is searched for one.
            if spares or name in ("author", "date"):
                for post in posts or ():
                    if getattr(post, name) is None:
                        return None
        return posts

    def _unwrapped(self, records: list[Record]) -> list[Record]:
        if not (wrapper := self.plan.wrapper):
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
                _refuse_nested([_value(post.record, plan.paths[name]) for name in named])
            return [self._with_spares(post) for post in posts]
        texts = [_value(record, plan.paths[name]) for name in plan.layout.fields["text"]]
        # The same test as the shortcut's, so that both take a record for the same thing.
        is_flat = any(isinstance(text, str) for text in texts) and all(
            record.get(key) is None for key in TELLTALES
        )
        if not is_flat and (platform := platform_of(record)):
            return checked_posts(platform, record)
        _refuse_nested(texts)
        return [record]

    def _with_spares(self, post: Post) -> Post:
        """Records that only resemble the platform's have other names for some fields."""
        for name, paths in self.plan.spares.items():
            if getattr(post, name) is None:
                values = (dig(post.record, *path) for path in paths)
                spare: Any = next((one for one in values if type(one) in (str, int, float)), None)
                post = post._replace(**{name: spare})
        return post


def _refuse_nested(texts: list[Any]) -> None:
    if any(text and isinstance(text, dict | list) for text in texts):
        raise BadRecord("wrong_shape", "the text is a list or an object. Make it a string.")


def _value(record: Any, paths: Sequence[Path]) -> Any:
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
    values = {name: _values(plan, posts, name) for name in layout.columns}
    if not plan.platform and any(isinstance(post, Post) for post in posts):
        # Among flat records, one from a platform still gives its full text and its own fields.
        for name in dict.fromkeys([*layout.fields, "id", "retweet", *plan.request.optional]):
            if name in Post._fields and name not in plan.request.chosen.keys() - {"text"}:
                layout = _with_own_field(layout, values, posts, name)
        layout = _with_own_field(layout, values, posts, "cut_short")
    return layout, {name: string_array(to_cells(column)) for name, column in values.items()}


def _with_own_field(
    layout: Layout, values: dict[str, list[Any]], posts: list[Any], name: str
) -> Layout:
    own = [getattr(post, name, None) or None for post in posts]
    if not any(own):
        return layout
    values[f"({name})"] = own
    return replace(
        layout, fields=layout.fields | {name: [f"({name})", *layout.fields.get(name, ())]}
    )


def _values(plan: Plan, posts: list[Any], name: str) -> list[Any]:
    if (paths := plan.paths.get(name)) is None:
        return list(map(attrgetter(name), posts))
    values = [_value(post.record if isinstance(post, Post) else post, paths) for post in posts]
    # R writes an absent value as `{}` or `[]`, which would make one author of all who lack one.
    is_field = any(name in used for used in plan.layout.fields.values())
    return [None if value == {} or (is_field and value == []) else value for value in values]


@cache
def _decoder(platform: str) -> Any:
    return msgspec.json.Decoder(PLATFORMS[platform].schema).decode
