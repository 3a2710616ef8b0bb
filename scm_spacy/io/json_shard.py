"""Turn a block of JSON lines into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec

from scm_spacy.io.columns import Cells, to_cells
from scm_spacy.io.json_records import NOT_ACCEPTED, TOO_DEEP, BadRecord, parse_line
from scm_spacy.io.layout import Layout
from scm_spacy.io.lines import decode_lines
from scm_spacy.io.platforms import PLATFORMS, platform_of, twitter
from scm_spacy.io.platforms.base import Platform, Post, Record, dig
from scm_spacy.io.posts import ColumnShard, Posts
from scm_spacy.io.tally import Tally

_Scalar = str | int | float | bool | None


@dataclass(frozen=True)
class JsonShard:
    """Lines that are still unparsed, so that a worker does the parsing."""

    file: str
    layout: Layout
    #: The keys that lead to each column, but for a platform's own fields.
    paths: dict[str, list[str]]
    #: The key of the list of posts, where each record wraps several.
    wrapper: str | None
    #: The number of each line, or of the first if they follow on.
    lines: list[int] | int
    count: int
    data: bytes
    tally: Tally

    def read(self) -> tuple[Posts, Tally]:
        return self.to_columns().read()

    def to_columns(self) -> ColumnShard:
        first = self.lines
        lines: Sequence[int] = range(first, first + self.count) if isinstance(first, int) else first
        tally = self.tally.copy()
        platform = PLATFORMS.get(self.layout.source)
        layout = self.layout
        columns = None if platform or self.wrapper else self._uniform_columns()
        if columns is None:
            lines, posts = self._posts(lines, platform, tally)
            columns = {name: to_cells(self._column(posts, name)) for name in layout.columns}
            if not platform and any(isinstance(post, Post) for post in posts):
                for flag in ("retweet", "cut_short"):
                    columns[f"({flag})"] = ["true" * getattr(post, flag, False) for post in posts]
                    used = [f"({flag})", *layout.fields.get(flag, ())]
                    layout = replace(layout, fields=layout.fields | {flag: used})
        return ColumnShard(self.file, layout, lines, columns, tally)

    def _uniform_columns(self) -> dict[str, Cells] | None:
        """The fast path: every line is a flat record with values of the expected types."""
        texts = {self.paths[column][0] for column in self.layout.fields["text"]}
        keys = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        nested = frozenset(path[0] for path in self.paths.values() if len(path) > 1)
        if texts & nested:
            return None
        for scalar in (str | None, _Scalar):
            try:
                rows = _row_decoder(keys, nested, scalar).decode_lines(self.data)
            except NOT_ACCEPTED:
                continue
            if len(rows) != self.count:
                return None
            columns = {}
            for name, (key, *inner) in self.paths.items():
                values = list(map(attrgetter(f"_{keys.index(key)}"), rows))
                values = [dig(value, *inner) for value in values] if inner else values
                columns[name] = to_cells(values) if inner or scalar is _Scalar else values
            # A record with no text may be a notice, or of another layout.
            texts_found = [columns[column] for column in self.layout.fields["text"]]
            return columns if len(texts_found) > 1 or None not in texts_found[0] else None
        return None

    def _posts(
        self, numbers: Sequence[int], platform: Platform | None, tally: Tally
    ) -> tuple[list[int], list[Post | Record]]:
        decode = _platform_decoder(platform.name).decode if platform and not self.paths else None
        decoded: list[str] = []
        lines: list[int] = []
        posts: list[Post | Record] = []
        for i, line in enumerate(self.data.split(b"\n")[:-1]):
            found: Sequence[Post | Record] | None = None
            if decode and platform:
                try:
                    found = platform.posts(decode(line) or {})
                except NOT_ACCEPTED:
                    found = None
            if found is None:
                decoded = decoded or decode_lines(self.file, self.data, tally)
                if not decoded[i].strip():
                    continue
                try:
                    found = self._parse_with_care(decoded[i], platform)
                except BadRecord as bad:
                    tally.reject(self.file, numbers[i], bad.args[0], bad.args[1], line)
                    continue
            if not found:
                tally.skip("not_a_post")
            lines += [numbers[i]] * len(found)
            posts += found
        return lines, posts

    def _parse_with_care(self, line: str, platform: Platform | None) -> list[Post | Record]:
        records = parse_line(line)
        if self.wrapper:
            wrapped = [record.get(self.wrapper) for record in records]
            if not all(isinstance(items, list) for items in wrapped):
                raise BadRecord("wrong_shape", f"the record has no list {self.wrapper!r}.")
            records = [item for items in wrapped for item in items or ()]
        posts: list[Post | Record] = []
        for record in records:
            reader = (platform_of(record) if isinstance(record, dict) else None) or platform
            if reader:
                posts += checked_posts(reader, record)
            elif not isinstance(record, dict) or any(
                isinstance(dig(record, *self.paths[column]), dict | list)
                for column in self.layout.fields["text"]
            ):
                raise BadRecord("wrong_shape", "the text is a list or an object, not a string.")
            else:
                posts.append(record)
        return posts

    def _column(self, posts: list[Any], name: str) -> list[Any]:
        path = self.paths.get(name)
        if self.layout.source in PLATFORMS:
            if path is None:
                return list(map(attrgetter(name), posts))
            return [dig(post.record, *path) for post in posts]
        # Among flat records, one from a platform still gives its full text and its own fields.
        field = next((key for key, used in self.layout.fields.items() if name in used), "")
        return [
            (getattr(post, field, None) or dig(post.record, *self.paths[name]))
            if isinstance(post, Post)
            else dig(post, *self.paths[name])
            for post in posts
        ]


def checked_posts(platform: Platform, record: Record) -> list[Post]:
    try:
        msgspec.convert(record, platform.schema)
    except msgspec.ValidationError as error:
        message = f"the record is not as {platform.name} writes it ({error}). Mend or remove it."
        raise BadRecord("wrong_shape", message) from None
    except RecursionError:
        raise BadRecord("too_deep", TOO_DEEP) from None
    if (posts := platform.posts(record or {})) is None:
        message = f"the record is no post or notice from {platform.name}, unlike the others."
        raise BadRecord("wrong_shape", message)
    return posts


@cache
def _platform_decoder(name: str) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(PLATFORMS[name].schema)


@cache
def _row_decoder(
    keys: tuple[str, ...], nested: frozenset[str], scalar: Any
) -> msgspec.json.Decoder[Any]:
    # A tweet's telltale keys may only be null, so that one leaves the fast path.
    types = {key: Any if key in nested else scalar for key in keys}
    types |= {key: None for key in twitter.TELLTALES if key not in keys}
    row = msgspec.defstruct(
        "Row",
        [(f"_{i}", kind, None) for i, kind in enumerate(types.values())],
        rename={f"_{i}": key for i, key in enumerate(types)},
        gc=False,
    )
    return msgspec.json.Decoder(row)
