"""Learn from the first JSON records where a file keeps each field."""

from collections import Counter
from dataclasses import replace

from scm_spacy.errors import ScmError
from scm_spacy.io.columns import plain_name
from scm_spacy.io.json_records import (
    BadRecord,
    checked_posts,
    column_paths,
    sample_records,
    wrapper_key,
)
from scm_spacy.io.json_shard import JsonShard
from scm_spacy.io.json_spans import Path
from scm_spacy.io.layout import FIELDS, Layout, Request, find_layout
from scm_spacy.io.platforms import PLATFORMS, platform_of
from scm_spacy.io.platforms.base import Post, Record, dig

_SAMPLE_BYTES = 1 << 16


def with_layout(shard: JsonShard, data: bytes, request: Request) -> JsonShard:
    """Look at the start of the block, and at all of it only if something is not found there."""
    start = data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or len(data)]
    if len(start) < len(data):
        try:
            if records := sample_records(start, shard.utf8):
                return _recognise(shard, records, request)
        except ScmError:
            pass
    records = sample_records(data, shard.utf8)
    return _recognise(shard, records, request) if records else shard


def _recognise(shard: JsonShard, records: list[Record], request: Request) -> JsonShard:
    wrapper = None if _platform_posts(records[:1]) else wrapper_key(records[0])
    if wrapper and not request.text_names & set(map(plain_name, column_paths(records))):
        lists = (record[wrapper] for record in records if wrapper_key(record) == wrapper)
        records = [item for items in lists for item in items]
    else:
        wrapper = None
    rivals: set[str] = set()
    if found := _platform_posts(records):
        layout, paths = _platform_layout(shard.file, *found, request)
    else:
        paths = column_paths([record for record in records if not platform_of(record)] or records)
        layout = find_layout(shard.file, list(paths), request)
        if layout.source == "reddit":
            # Submissions may follow the comments, or the reverse.
            absent = ["body"] if "title" in paths else ["body", "selftext", "title"]
            known = set(map(plain_name, paths))
            paths |= {key: (key,) for key in absent if key not in known}
            layout = find_layout(shard.file, list(paths), request)
        if "text" not in request.chosen:
            rivals = request.text_names - set(map(plain_name, paths))
    used = {name: paths[name] for name in layout.columns if name in paths}
    return replace(shard, layout=layout, paths=used, wrapper=wrapper, rivals=tuple(sorted(rivals)))


def _platform_posts(records: list[Record]) -> tuple[str, list[Post]] | None:
    """The platform and the posts in the records, or None if most are not one platform's."""
    claims = Counter(platform.name for platform in map(platform_of, records) if platform)
    if not claims:
        return None
    source = max(claims, key=claims.__getitem__)
    posts: list[Post] = []
    foreign = 0
    for record in records:
        try:
            posts += checked_posts(platform_of(record) or PLATFORMS[source], record)
        except BadRecord:
            foreign += 1
    return (source, posts) if foreign <= len(records) / 2 else None


def _platform_layout(
    file: str, source: str, posts: list[Post], request: Request
) -> tuple[Layout, dict[str, Path]]:
    # Dotted paths start at the post, which for Twitter may be inside a page.
    every = column_paths(post.record for post in posts if post.record)
    paths = {name: path for name, path in every.items() if name not in FIELDS}
    layout = find_layout(file, [*FIELDS, *paths], request, source)
    fields = dict(layout.fields)
    # Records that only resemble the platform's, or were trimmed, keep fields under other names.
    for field in fields:
        if field in ("text", "retweet", "cut_short") or fields[field] != [field]:
            continue
        lacking = [post.record for post in posts if getattr(post, field) is None]
        by_plain_name = {plain_name(name): name for name in every}
        for name in (by_plain_name[usual] for usual in FIELDS[field] if usual in by_plain_name):
            if any(isinstance(dig(record, *every[name]), str | int) for record in lacking):
                paths[f"record.{name}"] = every[name]
                fields[field] = [field, f"record.{name}"]
                break
    return replace(layout, fields=fields), paths
