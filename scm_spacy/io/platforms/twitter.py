"""Twitter: API v1.1, API v2 (pages, stream and flattened), and personal archives.

One reader takes them all, since collections often mix them. API v2 has two names for some keys,
such as `note_tweet` and `note_post`.

Two tools save tweets in forms of their own. The R package academictwitteR saves each page of API v2
as two files: the tweets in `data_ID.json`, and the page's `includes` in `users_ID.json`. twarc-csv
writes tables, and escapes the text so that each tweet stays on one line.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from scm_spacy.io.arrow import Strings, contains_any, string_array
from scm_spacy.io.cells import without_surrogates
from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, list_of, schema
from scm_spacy.io.tally import MAX_RECORD_BYTES
from scm_spacy.io.urls import Url

NOTES = ("note_tweet", "note_post")
REFERENCES = ("referenced_tweets", "referenced_posts")
#: Keys that show a record to be more than a flat row, so that its `text` may be cut short.
TWEET_ONLY_KEYS = ("extended_tweet", "retweeted_status", *REFERENCES, *NOTES)
#: The names of academictwitteR's files of tweets, and of those beside them.
TWEET_FILE = re.compile(r"data_(\d*)\.json")
COMPANION_FILE = re.compile(r"query|(users|errors)_\d*\.json")

_UNREADABLE = (OSError, ValueError, RecursionError, msgspec.MsgspecError)
_NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect"}
_NOTICES |= {"warning", "errors", "meta", "data", "statuses"}

_PLACE = {"id": Id, "full_name": Text, "country_code": Text}
_TEXTS = {
    "id": Id,
    "id_str": Id,
    "text": Text,
    "full_text": Text,
    "truncated": bool | None,
    "extended_tweet": schema(full_text=Text),
    **dict.fromkeys(NOTES, schema(text=Text)),
}
_TWEET = _TEXTS | {
    "created_at": Id,
    "lang": Text,
    "user": schema(id=Id, id_str=Id),
    "author_id": Id,
    "place": schema(**_PLACE),
    "geo": schema(place_id=Id, **_PLACE),
    "in_reply_to_status_id": Id,
    "in_reply_to_status_id_str": Id,
    "conversation_id": Id,
    "retweeted_status": schema(**_TEXTS),
    **dict.fromkeys(REFERENCES, list_of(schema(type=Text, **_TEXTS))),
}
_ONE = schema(**_TWEET)
_SCHEMA = schema(
    **_TWEET,
    **dict.fromkeys(_NOTICES - {"data", "statuses"}, object),
    tweet=_ONE,
    data=list_of(_ONE) | _ONE,
    statuses=list_of(_ONE),
    includes=schema(
        tweets=list_of(schema(**_TEXTS)),
        posts=list_of(schema(**_TEXTS)),
        places=list_of(schema(**_PLACE)),
    ),
)


def _claims(record: Record) -> bool:
    inner = record.get("data") or record.get("statuses") or record.get("tweet")
    inner = inner[0] if inner and isinstance(inner, list) else inner
    return (
        (isinstance(inner, dict) and _is_tweet(inner) and ("id" in inner or "id_str" in inner))
        or ("id_str" in record and isinstance(record.get("user"), dict))
        or any(isinstance(record.get(key), dict | list) for key in TWEET_ONLY_KEYS)
        or any(
            key in record for key in ("__twarc", "edit_history_tweet_ids", "edit_history_post_ids")
        )
        or (len(record) == 1 and isinstance(record.get("delete", record.get("limit")), dict))
    )


def _is_tweet(record: Record) -> bool:
    return "text" in record or "full_text" in record


def _posts(record: Record) -> list[Post] | None:
    if _is_tweet(record):
        return [_post(record, {}, {})]
    found = record.get("data") or record.get("statuses") or record.get("tweet")
    if not found:
        return [] if _NOTICES.intersection(record) else None
    tweets = found if isinstance(found, list) else [found]
    if not all(tweet and _is_tweet(tweet) for tweet in tweets):
        return None
    old, new, places = (
        {item.get("id"): item for item in dig(record, "includes", key) or () if item}
        for key in ("tweets", "posts", "places")
    )
    return [_post(tweet, old or new, places) for tweet in tweets]


def _post(tweet: Record, originals: dict[Id, Record], places: dict[Id, Record]) -> Post:
    get = tweet.get
    original = get("retweeted_status")
    # R gives every tweet the empty objects of a retweet.
    if original and not (original.get("id") or original.get("id_str") or _full_text(original)[0]):
        original = None
    reply_to = get("in_reply_to_status_id_str") or get("in_reply_to_status_id")
    for reference in filter(None, get("referenced_tweets") or get("referenced_posts") or ()):
        if reference.get("type") == "retweeted":
            original = originals.get(reference.get("id"), reference)
        elif reference.get("type") == "replied_to":
            reply_to = reference.get("id")
    text, cut_short = _full_text(original) if original else (None, False)
    if not text:
        text, cut_short = _full_text(tweet)
        cut_short |= bool(original and text and text.endswith("…"))
    user, place = get("user") or {}, get("place") or get("geo") or {}
    place = places.get(place.get("place_id")) or place
    author = user.get("id_str") or user.get("id")
    return Post(
        text,
        get("id_str") or get("id"),
        get("author_id") if author in (None, "") else author,
        get("created_at"),
        get("lang"),
        place.get("full_name"),
        place.get("country_code"),
        reply_to,
        get("conversation_id"),
        bool(original),
        cut_short,
        tweet,
    )


def _full_text(tweet: Record) -> tuple[Text, bool]:
    """The longest text that a tweet holds, and whether even that is cut short."""
    extended = tweet.get("extended_tweet") or {}
    note = tweet.get("note_tweet") or tweet.get("note_post") or {}
    text = extended.get("full_text") or note.get("text") or tweet.get("full_text")
    return (text, False) if text else (tweet.get("text"), bool(tweet.get("truncated")))


def includes_beside(path: Path | Url) -> Record:
    """The tweets and places that a file of tweets refers to, by key and id. Empty if none."""
    found = TWEET_FILE.fullmatch(path.name)
    if found:
        with suppress(*_UNREADABLE), path.with_name(f"users_{found[1]}.json").open("rb") as file:
            includes = msgspec.json.decode(file.read(MAX_RECORD_BYTES))
            return {
                key: {str(dig(item, "id")): item for item in items}
                for key in ("tweets", "places")
                if isinstance(items := dig(includes, key), list)
            }
    return {}


def as_page(line: bytes, includes: Record) -> bytes:
    """A tweet with what it refers to, as the API's stream gives it."""
    with suppress(*_UNREADABLE):
        tweet = msgspec.json.decode(line)
        found = dig(tweet, "referenced_tweets")
        references = found if isinstance(found, list) else []
        ids = {
            "tweets": [dig(one, "id") for one in references],
            "places": [dig(tweet, "geo", "place_id")],
        }
        used = {
            key: [known[id_] for id_ in map(str, ids[key]) if id_ in known]
            for key, known in includes.items()
        }
        return b'{"data":%b,"includes":%b}' % (line, msgspec.json.encode(used))
    return line


def mend_twarc_csv(fields: dict[str, Strings]) -> None:
    """Undo the escapes of twarc-csv."""
    # With --json-encode-text or --json-encode-all, every string is JSON, even an id.
    if "id" in fields and contains_any(fields["id"], b'"'):
        for name, column in fields.items():
            fields[name] = string_array(list(map(_from_json, column.to_pylist())))
    else:
        texts = fields["text"].to_pylist()
        fields["text"] = string_array([text and text.replace("\\n", "\n") for text in texts])


def _from_json(cell: str | None) -> str | None:
    if cell and cell.startswith('"'):
        with suppress(ValueError):
            return without_surrogates(json.loads(cell))
    return cell


PLATFORM = Platform("twitter", _claims, _SCHEMA, _posts, ("fulltext", "tweetfulltext", "datatext"))
