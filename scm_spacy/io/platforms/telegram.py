"""What Telegram Desktop exports: one chat, or every chat of an account.

A forwarded message counts as a retweet. A service message, such as that someone joined, is no post.
"""

import re
from typing import Any

from scm_spacy.io.platforms import base
from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, list_of, schema

_CHAT_TYPES = "saved_messages|replies|verification_codes|(?:personal|bot)_chat|private_group"
_CHAT_TYPES += "|(?:private|public)_(?:supergroup|channel)"
#: A chat up to its first message. Quotes in a string are escaped, so no message can hold this.
CHAT_START = re.compile(
    r'\{\s*(?:"name":\s*(?:null|"(?:[^"\\\n]|\\.){0,4000}"),\s*)?'
    rf'"type":\s*"(?:{_CHAT_TYPES})",\s*"id":\s*-?\d+,\s*"messages":\s*\['
)
ACCOUNT_START = re.compile(
    r'\{\s*\n\s*"about":\s*"(?:[^"\\\n]|\\.)*",\s*'
    r'"(?:personal_information|profile_pictures|stories|contacts|frequent_contacts|sessions'
    r'|other_data|chats|left_chats)":'
)
_SECTIONS = ("chats", "left_chats")
_NO_WORDS = ("mention", "mention_name", "bot_command", "email", "phone", "bank_card")

_MESSAGE = {
    "id": Id,
    "type": Text,
    "date": Id,
    "date_unixtime": Id,
    "from": Text,
    "from_id": Id,
    "actor_id": Id,
    "forwarded_from": Text,
    "reply_to_message_id": Id,
    "reply_to_peer_id": Id,
    "text": list_of(schema(type=Text, text=Text) | str) | str,
}
_CHAT = _MESSAGE | {"messages": list_of(schema(**_MESSAGE))}
_SCHEMA = schema(**_CHAT, **dict.fromkeys(_SECTIONS, schema(list=list_of(schema(**_CHAT)))))


def _claims(record: Record) -> bool:
    is_account = any(isinstance(dig(record, key, "list"), list) for key in _SECTIONS)
    return is_account or _is_chat(record) or _is_message(record)


def _is_chat(record: Record) -> bool:
    messages = record.get("messages")
    return isinstance(messages, list) and (
        bool(re.fullmatch(_CHAT_TYPES, str(record.get("type"))))
        or any(isinstance(message, dict) and _is_message(message) for message in messages[:5])
    )


def _is_message(record: Record) -> bool:
    keys = ("date_unixtime", "from_id", "actor_id")
    return record.get("type") in ("message", "service") and any(key in record for key in keys)


def _posts(record: Record) -> list[Post] | None:
    if "messages" in record:
        return _chat_posts(record, "")
    if any(key in record for key in _SECTIONS):
        chats = (chat for key in _SECTIONS for chat in dig(record, key, "list") or () if chat)
        # Each channel and group numbers its messages from 1.
        return [post for chat in chats for post in _chat_posts(chat, f"{chat.get('id')}/")]
    return _chat_posts({"messages": [record]}, "") if "type" in record else None


def _chat_posts(chat: Record, prefix: str) -> list[Post]:
    def numbered(number: Id) -> Id:
        return f"{prefix}{number}" if prefix and number is not None else number

    about = {key: chat[key] for key in ("name", "type", "id") if key in chat}
    return [
        Post(
            text=_text(message.get("text")),
            id=numbered(message.get("id")),
            author=message.get("from_id") or message.get("from"),
            # `date` is in the time zone of the computer that made the export.
            date=message.get("date_unixtime") or message.get("date"),
            reply_to=(
                None
                if message.get("reply_to_peer_id")  # The parent is in another chat.
                else numbered(message.get("reply_to_message_id"))
            ),
            # The name is null where the source's account is deleted.
            retweet="forwarded_from" in message,
            record=message | {"chat": about} if about else message,
        )
        for message in chat.get("messages") or ()
        if message and message.get("type") not in ("service", "unsupported")
    ]


def _text(text: Any) -> Text:
    """A text with any formatting is a list of strings and entities."""
    return base.joined(map(_entity, filter(None, text))) if isinstance(text, list) else text


def _entity(part: Record | str) -> tuple[str, bool]:
    if isinstance(part, str):
        return part, False
    kind, shown = part.get("type"), part.get("text") or ""
    if shown and kind in _NO_WORDS:
        return base.as_handle(shown), True
    if shown and kind == "link":
        return base.as_url(shown), True
    written = base.link_text(shown) if kind == "text_link" else shown
    return written, "://" in written and kind == "text_link"


PLATFORM = Platform("telegram", _claims, _SCHEMA, _posts, ("text",))
