"""Bluesky's Jetstream. A post's id is its `at://` URI, which is what replies point to."""

from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, schema

_POST = "app.bsky.feed.post"
_LINK = schema(uri=Text)
_SCHEMA = schema(
    did=Text,
    time_us=Id,
    kind=Text,
    commit=schema(
        operation=Text,
        collection=Text,
        rkey=Text,
        record=schema(
            text=Text,
            createdAt=Text,
            langs=list[str] | None,
            reply=schema(parent=_LINK, root=_LINK),
        ),
    ),
)


def _claims(record: Record) -> bool:
    return "did" in record and ("commit" in record or "kind" in record)


def _posts(record: Record) -> list[Post] | None:
    if not _claims(record):
        return None
    commit = record.get("commit") or {}
    if commit.get("collection", _POST) != _POST or commit.get("operation", "create") != "create":
        return []
    if not (content := commit.get("record")):
        return None if commit else []
    post = Post(
        text=content.get("text"),
        id=f"at://{record['did']}/{_POST}/{commit.get('rkey')}",
        author=record["did"],
        date=content.get("createdAt") or record.get("time_us"),
        language=next(iter(content.get("langs") or ()), None),
        reply_to=dig(content, "reply", "parent", "uri"),
        conversation=dig(content, "reply", "root", "uri"),
        record=record,
    )
    return [post]


PLATFORM = Platform("bluesky", _claims, _SCHEMA, _posts)
