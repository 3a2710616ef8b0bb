"""Bluesky: Jetstream, and the posts and feeds of its API.

A post's id is its `at://` URI, which is what replies point to. Version 1 of Jetstream keeps a
commit under `commit`, and version 2 wraps every event in `payload`.
"""

from collections.abc import Iterator

from scm_spacy.io.cells import whole_number
from scm_spacy.io.platforms import base
from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, list_of, schema

_POST = "app.bsky.feed.post"
_EVENTS = "network.bsky.jetstream.subscribeEvents#"
_LINK = schema(uri=Text)
# The Python SDK saves the same keys in snake case.
_FACET = schema(
    index=schema(**dict.fromkeys(("byteStart", "byteEnd", "byte_start", "byte_end"), object)),
    features=list_of(schema(uri=object, did=object)),
)
_OWN = {
    "text": Text,
    "createdAt": Text,
    "created_at": Text,
    "langs": list[str] | None,
    "reply": schema(parent=_LINK, root=_LINK),
    "facets": list_of(_FACET),
}
_CONTENT = schema(**_OWN)
_COMMIT = {"operation": Text, "collection": Text, "rkey": Text, "record": _CONTENT}
_VIEW = {"uri": Text, "author": schema(did=Text), "record": _CONTENT}
_SCHEMA = schema(
    did=Text,
    time_us=Id,
    kind=Text,
    commit=schema(**_COMMIT),
    payload=schema(did=Text, time=Text, **_COMMIT, **{"$type": Text}),
    **_VIEW,
    **_OWN,
    **{"$type": Text},
    value=_CONTENT,
    post=schema(**_VIEW),
    reason=schema(by=schema(did=Text), uri=Text, indexedAt=Text, indexed_at=Text),
)


def _claims(record: Record) -> bool:
    return _is_version_1(record) or _is_version_2(record) or _view(record) is not None


def _is_version_1(record: Record) -> bool:
    return "did" in record and ("commit" in record or "kind" in record)


def _is_version_2(record: Record) -> bool:
    return "payload" in record and str(dig(record, "payload", "$type")).startswith(_EVENTS)


def _view(record: Record) -> Record | None:
    """A post as the API gives it: alone, in a feed, listed from a repository, or bare."""
    if record.get("$type") == _POST:
        return record | {"record": record}
    view = record.get("post") or record
    content = dig(view, "record") or dig(view, "value")
    is_view = isinstance(content, dict) and f"/{_POST}/" in str(view.get("uri"))
    return view | {"record": content} if is_view else None


def _posts(record: Record) -> list[Post] | None:
    if _is_version_1(record):
        author, time, commit = record["did"], record.get("time_us"), record.get("commit") or {}
    elif _is_version_2(record):
        event = record["payload"]
        author, time = event.get("did"), event.get("time")
        commit = event if event["$type"] == f"{_EVENTS}commit" else {}
    else:
        view = _view(record)
        return [_from_view(view, record)] if view else None
    if commit.get("collection", _POST) != _POST or commit.get("operation", "create") != "create":
        return []
    content = commit.get("record")
    if not content:
        return None if commit else []
    return [_post(content, f"at://{author}/{_POST}/{commit.get('rkey')}", author, time, record)]


def _from_view(view: Record, record: Record) -> Post:
    uri = view.get("uri")
    owner = uri and uri.removeprefix("at://").partition("/")[0]
    author = dig(view, "author", "did") or view.get("did") or owner
    post = _post(view["record"], uri, author, None, record)
    reason = record.get("reason") or {}
    reposter = dig(reason, "by", "did")
    if not reposter:
        return post
    return post._replace(
        id=reason.get("uri") or f"{post.id}#{reposter}",
        author=reposter,
        date=reason.get("indexedAt") or reason.get("indexed_at") or post.date,
        retweet=True,
    )


def _post(content: Record, uri: Text, author: Text, time: Id, record: Record) -> Post:
    text = content.get("text")
    if text and content.get("facets"):
        text = base.joined(_pieces(text.encode(), content["facets"]))
    return Post(
        text=text and base.with_plain_handles(text),
        id=uri,
        author=author,
        date=content.get("createdAt") or content.get("created_at") or time,
        language=next(iter(content.get("langs") or ()), None),
        reply_to=dig(content, "reply", "parent", "uri"),
        conversation=dig(content, "reply", "root", "uri"),
        record=record,
    )


def _pieces(data: bytes, facets: list[Record | None]) -> Iterator[tuple[str, bool]]:
    """Facets mark links, which the app shortens, and mentions. They count bytes of UTF-8."""
    marked = []
    for facet in filter(None, facets):
        index = facet.get("index") or {}
        start = _offset(index.get("byteStart", index.get("byte_start")))
        end = _offset(index.get("byteEnd", index.get("byte_end")))
        for feature in filter(None, facet.get("features") or ()):
            if feature.get("uri") or feature.get("did"):
                marked.append((start, end, bool(feature.get("did"))))
    done = 0
    for start, end, is_mention in sorted(marked):
        # Any app may write facets, and some count wrongly, even into the middle of a character.
        cuts = data[start : start + 1] + data[end : end + 1]
        if done <= start < end and all(byte >> 6 != 2 for byte in cuts):
            shown = data[start:end].decode()
            is_handle = is_mention and shown[:1] == "@"
            written = base.as_handle(shown) if is_handle else base.link_text(shown)
            yield data[done:start].decode(), False
            yield written, written.startswith(("@", "http"))
            done = end
    yield data[done:].decode(), False


def _offset(value: object) -> int:
    """A number, also after pandas or a database has made it a float or a string. Else -1."""
    digits = whole_number(str(value))
    return int(digits) if digits.isdecimal() and len(digits) < 10 else -1


_TEXT_KEYS = ("recordtext", "postrecordtext", "valuetext", "commitrecordtext", "payloadrecordtext")
PLATFORM = Platform("bluesky", _claims, _SCHEMA, _posts, _TEXT_KEYS)
