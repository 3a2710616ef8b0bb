"""Read the ordinary lines of a block straight into columns, and say which lines those were.

A line is ordinary if it is a flat record or a lone tweet, in strict JSON, and its wanted values are
plain strings, integers or booleans. Nearly all lines of a large dump are. `shard` gives the others
to a real parser, and the tests check that both ways give the same posts.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.io.arrow import Strings, strings_from
from scm_spacy.io.json.plan import EMPTY, FILLED, KeyPath, Plan, plain_path
from scm_spacy.io.json.spans import ABSENT, FALSE, INTEGER, OBJECT, STRING, TRUE, Spans, is_among
from scm_spacy.io.platforms.twitter import NOTES, REFERENCES, TWEET_ONLY_KEYS
from scm_spacy.io.text import Block


def _paths(names: str) -> list[KeyPath]:
    return [tuple(name.split(".")) for name in names.split()]


_ORIGINAL = "retweeted_status"
_OWN_TEXTS = _paths("extended_tweet.full_text full_text text")
_ORIGINAL_TEXTS = [(_ORIGINAL, *path) for path in _OWN_TEXTS]
#: Where a tweet that is on a line by itself keeps each field.
_TWEET = {
    "text": _ORIGINAL_TEXTS + _OWN_TEXTS,
    "id": _paths("id_str id"),
    "author": _paths("user.id_str user.id author_id"),
    "date": _paths("created_at"),
    "language": _paths("lang"),
    "place": _paths("place.full_name"),
    "country": _paths("place.country_code"),
    "reply_to": _paths("in_reply_to_status_id_str in_reply_to_status_id"),
    "conversation": _paths("conversation_id"),
}
#: Not read, but the parser checks their type.
_OTHER_IDS = _paths(f"place.id geo.id geo.place_id {_ORIGINAL}.id {_ORIGINAL}.id_str")
_TWEET_FIELDS = [path for paths in _TWEET.values() for path in paths] + _OTHER_IDS
_TWEET_ONLY_PATHS: list[KeyPath] = [(key,) for key in TWEET_ONLY_KEYS]
_TWEET_PARTS = _paths(f"user place geo extended_tweet {_ORIGINAL} {_ORIGINAL}.extended_tweet")
_TRUNCATED = _paths(f"truncated {_ORIGINAL}.truncated")
_UNUSUAL = _paths("geo.full_name geo.country_code tweet data statuses includes")
_UNUSUAL += [(key,) for key in (*REFERENCES, *NOTES)] + [(_ORIGINAL, key) for key in NOTES]


@dataclass(frozen=True)
class Shortcut:
    #: The places in the block of the lines that were read.
    taken: Array
    columns: dict[str, Strings]


def scan(block: Block, plan: Plan) -> Spans:
    """Find the values that `read_ordinary` and `lines_with_new_keys` look at."""
    paths = [path for paths in plan.paths.values() for path in paths] + list(plan.watched)
    if plan.platform == "twitter":
        paths += [*_TWEET_FIELDS, *_TRUNCATED, *_UNUSUAL]
    elif not plan.platform:
        paths += _TWEET_ONLY_PATHS
    return Spans(block.data, block.count, paths, () if plan.wrapper else plan.names)


def lines_with_new_keys(spans: Spans, plan: Plan) -> Array:
    """The places of the valid lines that have a key, or a kind of value, that `plan` lacks."""
    new = spans.has_other_key.copy()
    for path in () if plan.wrapper else spans.paths:
        kind = plan.watched.get(path)
        if kind is None and plain_path(path) in plan.names:
            new |= spans.kinds(path) != ABSENT
        elif kind not in (None, FILLED):
            new |= ~(spans.is_among(path) if kind == EMPTY else spans.is_among(path, OBJECT))
    return np.flatnonzero(new & spans.is_valid)


def read_ordinary(spans: Spans, plan: Plan) -> Shortcut:
    """The columns of the plan's layout, for the ordinary lines."""
    if not plan.names or plan.wrapper or plan.platform not in ("", "twitter"):
        return Shortcut(np.empty(0, int), {})
    if plan.platform:
        ordinary = _ordinary_tweets(spans, plan)
    else:
        # A record with no text may be a notice, or of another layout.
        texts = [spans.first_kinds(plan.paths[name]) for name in plan.layout.fields["text"]]
        ordinary = spans.is_valid & np.any(np.equal(texts, STRING), axis=0)
        for path in _TWEET_ONLY_PATHS:
            ordinary &= spans.is_among(path)
    for paths in plan.paths.values():
        ordinary &= is_among(spans.first_kinds(paths), STRING, INTEGER, TRUE, FALSE)

    def columns_of(taken: Array) -> dict[str, Strings]:
        columns = {}
        for name in plan.layout.columns:
            if name in plan.paths:
                columns[name] = spans.first(plan.paths[name], taken, filled=False)
            elif name in _TWEET:
                columns[name] = spans.first(_TWEET[name], taken)
            elif name == "retweet":
                columns[name] = _true_or_empty(spans.kinds((_ORIGINAL,))[taken] == OBJECT)
            else:  # No ordinary tweet is cut short.
                columns[name] = _true_or_empty(np.zeros(len(taken), np.bool_))
        return columns

    taken = np.flatnonzero(ordinary)
    columns = columns_of(taken)
    unsure = () if spans.is_ascii else columns.values()  # An escape always gives sound UTF-8.
    unreadable = [row for column in unsure for row in _not_utf8(column)]
    if unreadable:
        taken = np.delete(taken, unreadable)
        columns = columns_of(taken)
    return Shortcut(taken, columns)


def _true_or_empty(flags: Array) -> Strings:
    offsets = np.cumsum(np.append(False, flags), dtype=np.int32) * len(b"true")
    return strings_from(offsets, b"true" * int(flags.sum()), None)


def _not_utf8(column: Strings) -> list[int]:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        cells = enumerate(column.view(pa.binary()).to_pylist())
        return [i for i, cell in cells if cell and cell.decode(errors="ignore").encode() != cell]
    return []


def _ordinary_tweets(spans: Spans, plan: Plan) -> Array:
    """Which lines hold a lone tweet with its whole text, and the usual type under each key."""
    ordinary = spans.is_valid.copy()
    for name, fallbacks in plan.fallbacks.items():
        if fallbacks:
            has = [spans.has_text(path) | (spans.kinds(path) == INTEGER) for path in _TWEET[name]]
            no_fallback = [spans.is_among(path, OBJECT) for path in fallbacks]
            ordinary &= np.any(has, axis=0) | np.all(no_fallback, axis=0)
    for path in _TWEET_FIELDS:
        is_id = path[-1].endswith("id")
        ordinary &= spans.is_among(path, STRING, INTEGER) if is_id else spans.is_among(path, STRING)
    for paths, kinds in ((_TWEET_PARTS, [OBJECT]), (_TRUNCATED, [TRUE, FALSE]), (_UNUSUAL, [])):
        for path in paths:
            ordinary &= spans.is_among(path, *kinds)

    def is_whole(texts: list[KeyPath], truncated: KeyPath) -> Array:
        extended, full, short = map(spans.has_text, texts)
        return np.asarray(extended | full | (short & (spans.kinds(truncated) != TRUE)))

    retweets = spans.kinds((_ORIGINAL,)) == OBJECT
    own, original = is_whole(_OWN_TEXTS, _TRUNCATED[0]), is_whole(_ORIGINAL_TEXTS, _TRUNCATED[1])
    is_tweet = spans.has_text(("text",)) | spans.has_text(("full_text",))
    return np.asarray(ordinary & is_tweet & np.where(retweets, original, own))
