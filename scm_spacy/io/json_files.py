"""Recognise a JSON file of posts, and cut it into shards."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from scm_spacy.errors import ScmError
from scm_spacy.io.columns import plain_name
from scm_spacy.io.json_documents import ASSIGNMENT, document_blocks
from scm_spacy.io.json_records import (
    BadRecord,
    checked_posts,
    column_paths,
    sample_records,
    wrapper_key,
)
from scm_spacy.io.json_shard import JsonShard
from scm_spacy.io.layout import FIELDS, Layout, Request, find_layout
from scm_spacy.io.lines import HEAD_BYTES, blocks
from scm_spacy.io.platforms import PLATFORMS, platform_of
from scm_spacy.io.platforms.base import Post, Record
from scm_spacy.io.stream import BLOCK_BYTES, Stream
from scm_spacy.io.tally import Tally

_START = re.compile(rb'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:')
_SAMPLE_BYTES = 1 << 16


def is_json(text: Stream) -> bool:
    head = text.peek(HEAD_BYTES)
    assignment = ASSIGNMENT.match(head)
    return (
        text.suffix in (".json", ".jsonl", ".ndjson", ".js")
        or bool(_START.match(head, assignment.end() if assignment else 0))
        or _is_json_lines(head)
    )


def _is_json_lines(head: bytes) -> bool:
    lines = [line.rstrip() for line in head.split(b"\n")[:50] if line.strip()]
    whole = sum(line.startswith((b'{"', b'{ "')) and line.endswith(b"}") for line in lines)
    return whole > 0 and whole >= (len(lines) - 1) / 2


def _is_document(text: Stream) -> bool:
    """Whether records span lines, or stand in an array. If in doubt, lines lose the least."""
    head = text.peek(HEAD_BYTES)
    lines = [line for line in head.split(b"\n") if line.strip()]
    if ASSIGNMENT.match(head) or re.match(rb"\s*\[\s*[\[\]{]|\s*\{\s*\n", head):
        return True
    opens = (
        bool(lines) and lines[0].lstrip().startswith(b"{") and not sample_records(lines[0] + b"\n")
    )
    return opens and len(lines) > 1 and not _is_json_lines(head)


def json_shards(text: Stream, request: Request) -> Iterator[JsonShard]:
    unknown = Layout("table", {"text": ["text"]}, {}, {})
    shard = JsonShard(text.name, unknown, {"text": ("text",)}, None, 1, 0, b"", Tally())
    parts: Iterator[tuple[list[int] | int, int, bytes, Tally]]
    if _is_document(text):
        parts = ((lines, len(lines), data, tally) for lines, data, tally in document_blocks(text))
    else:
        # Full records are mostly passed over, so it takes more of them to be worth a shard.
        wide = text.peek(HEAD_BYTES).count(b"\n") < HEAD_BYTES / 1000
        found = blocks(text, 8 * BLOCK_BYTES if wide else BLOCK_BYTES)
        parts = ((block.line, block.count, block.data, block.tally) for block in found)
    for lines, count, data, tally in parts:
        # Until a block has a readable record there is no layout, and only rejects come of it.
        if shard.layout is unknown:
            shard = _with_layout(shard, data, request)
        yield replace(shard, lines=lines, count=count, data=data, tally=tally)


def _with_layout(shard: JsonShard, data: bytes, request: Request) -> JsonShard:
    """Look at the start of the block, and at all of it only if something is not found there."""
    start = data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or len(data)]
    if len(start) < len(data):
        try:
            if (found := _recognise(shard, sample_records(start), request)) is not shard:
                return found
        except ScmError:
            pass
    return _recognise(shard, sample_records(data), request)


def _recognise(shard: JsonShard, records: list[Record], request: Request) -> JsonShard:
    if not records:
        return shard
    wrapper = None if platform_of(records[0]) else wrapper_key(records[0])
    if wrapper and not request.text_names & set(map(plain_name, column_paths(records))):
        lists = (record[wrapper] for record in records if wrapper_key(record) == wrapper)
        records = [item for items in lists for item in items]
    else:
        wrapper = None
    claims = Counter(platform.name for platform in map(platform_of, records) if platform)
    source = max(claims, key=claims.__getitem__, default="")
    posts = _platform_posts(source, records) if source else None
    if posts is not None:
        # Dotted paths start at the post, which for Twitter may be inside a page.
        paths = column_paths(post.record for post in posts if post.record)
        paths = {name: path for name, path in paths.items() if name not in FIELDS}
        layout = find_layout(shard.file, [*FIELDS, *paths], request, source)
    else:
        flat = [record for record in records if not platform_of(record)]
        paths = column_paths(flat or records)
        layout = find_layout(shard.file, list(paths), request)
    used = {name: paths[name] for name in layout.columns if name in paths}
    return replace(shard, layout=layout, paths=used, wrapper=wrapper)


def _platform_posts(source: str, records: list[Record]) -> list[Post] | None:
    """The posts in the records, or None if most are not that platform's."""
    posts: list[Post] = []
    foreign = 0
    for record in records:
        try:
            posts += checked_posts(platform_of(record) or PLATFORMS[source], record)
        except BadRecord:
            foreign += 1
    return posts if foreign <= len(records) / 2 else None
