"""Mastodon statuses, whose text is HTML. A boost counts as a retweet."""

import re

from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, schema

_SCHEMA = schema(
    id=Id,
    content=Text,
    created_at=Text,
    language=Text,
    in_reply_to_id=Id,
    account=schema(id=Id),
    reblog=schema(content=Text, language=Text),
)
# Servers send a small, sanitised subset of HTML, in which `<` always opens a tag.
_BREAK = re.compile(r"<(?:br|/?(?:p|li|blockquote|pre|h\d))\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def _claims(record: Record) -> bool:
    return "content" in record and isinstance(record.get("account"), dict)


def _posts(record: Record) -> list[Post] | None:
    if "content" not in record:
        return None
    shown = record.get("reblog") or record
    # Entities stay, for the scan reads them as their characters.
    text = _TAG.sub("", _BREAK.sub("\n", shown.get("content") or "")).strip()
    post = Post(
        text=text,
        id=record.get("id"),
        author=dig(record, "account", "id"),
        date=record.get("created_at"),
        language=shown.get("language"),
        reply_to=record.get("in_reply_to_id"),
        retweet=shown is not record,
        record=record,
    )
    return [post]


PLATFORM = Platform("mastodon", _claims, _SCHEMA, _posts)
