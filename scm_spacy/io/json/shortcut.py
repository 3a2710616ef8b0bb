"""Read the ordinary lines of a block straight into columns, and say which lines those were.

Tests hold the result equal to that of the careful reader, which takes all other lines.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.io.arrow import Strings, strings_from
from scm_spacy.io.json.plan import EMPTY, FILLED, Path, Plan, plain_path
from scm_spacy.io.json.spans import ABSENT, FALSE, INTEGER, OBJECT, STRING, TRUE, Spans, is_among
from scm_spacy.io.platforms.twitter import NOTES, REFERENCES, TELLTALES


def _paths(names: str) -> list[Path]:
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
#: Not read, but the careful reader checks their type.
_OTHER_IDS = _paths(f"place.id geo.id geo.place_id {_ORIGINAL}.id {_ORIGINAL}.id_str")
_TWEET_FIELDS = [path for paths in _TWEET.values() for path in paths] + _OTHER_IDS
_TELLTALES: list[Path] = [(key,) for key in TELLTALES]
_TWEET_PARTS = _paths(f"user place geo extended_tweet {_ORIGINAL} {_ORIGINAL}.extended_tweet")
_TRUNCATED = _paths(f"truncated {_ORIGINAL}.truncated")
_UNUSUAL = _paths("geo.full_name geo.country_code tweet data statuses includes")
_UNUSUAL += [(key,) for key in (*REFERENCES, *NOTES)] + [(_ORIGINAL, key) for key in NOTES]


@dataclass(frozen=True)
class Shortcut:
    #: The places in the block of the lines that were read.
    taken: Array
    columns: dict[str, Strings]


def scan(data: bytes, count: int, plan: Plan) -> Spans:
    """Find the values that `read_ordinary` and `new_keys` look at."""
    paths = [path for paths in plan.paths.values() for path in paths] + list(plan.watched)
    if plan.platform == "twitter":
        paths += [*_TWEET_FIELDS, *_TRUNCATED, *_UNUSUAL]
    elif not plan.platform:
        paths += _TELLTALES
    return Spans(data, count, paths, () if plan.wrapper else plan.names)


def new_keys(spans: Spans, plan: Plan) -> Array:
    """The places of the sound lines that have a key, or a kind of value, that `plan` lacks."""
    new = spans.strange.copy()
    for path in () if plan.wrapper else spans.paths:
        kind = plan.watched.get(path)
        if kind is None and plain_path(path) in plan.names:
            new |= spans.kinds(path) != ABSENT
        elif kind not in (None, FILLED):
            new |= ~(spans.is_among(path) if kind == EMPTY else spans.is_among(path, OBJECT))
    return np.flatnonzero(new & spans.sound)


def read_ordinary(spans: Spans, plan: Plan) -> Shortcut:
    if plan.platform:
        ordinary = _ordinary_tweets(spans, plan)
    else:
        # A record with no text may be a notice, or of another layout.
        texts = [spans.first_kinds(plan.paths[name]) for name in plan.layout.fields["text"]]
        ordinary = spans.sound & np.any(np.equal(texts, STRING), axis=0)
        for path in _TELLTALES:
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
            else:  # No ordinary tweet is cut short.
                flags = (spans.kinds((_ORIGINAL,))[taken] == OBJECT) & (name == "retweet")
                offsets = np.cumsum(np.append(False, flags), dtype=np.int32) * 4
                columns[name] = strings_from(offsets, b"true" * int(flags.sum()), None)
        return columns

    taken = np.flatnonzero(ordinary)
    columns = columns_of(taken)
    if unreadable := [row for column in columns.values() for row in _not_utf8(column)]:
        taken = np.delete(taken, unreadable)
        columns = columns_of(taken)
    return Shortcut(taken, columns)


def _not_utf8(column: Strings) -> list[int]:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        cells = enumerate(column.view(pa.binary()).to_pylist())
        return [
            row for row, cell in cells if cell and cell.decode(errors="ignore").encode() != cell
        ]
    return []


def _ordinary_tweets(spans: Spans, plan: Plan) -> Array:
    ordinary = spans.sound.copy()
    for name, spares in plan.spares.items():
        if spares:
            has = [spans.has_text(path) | (spans.kinds(path) == INTEGER) for path in _TWEET[name]]
            no_spare = [spans.is_among(path, OBJECT) for path in spares]
            ordinary &= np.any(has, axis=0) | np.all(no_spare, axis=0)
    for path in _TWEET_FIELDS:
        is_id = path[-1].endswith("id")
        ordinary &= spans.is_among(path, STRING, INTEGER) if is_id else spans.is_among(path, STRING)
    for paths, kinds in ((_TWEET_PARTS, [OBJECT]), (_TRUNCATED, [TRUE, FALSE]), (_UNUSUAL, [])):
        for path in paths:
            ordinary &= spans.is_among(path, *kinds)

    def is_whole(texts: list[Path], truncated: Path) -> Array:
        extended, full, short = map(spans.has_text, texts)
        return np.asarray(extended | full | (short & (spans.kinds(truncated) != TRUE)))

    retweets = spans.kinds((_ORIGINAL,)) == OBJECT
    own, original = is_whole(_OWN_TEXTS, _TRUNCATED[0]), is_whole(_ORIGINAL_TEXTS, _TRUNCATED[1])
    is_tweet = spans.has_text(("text",)) | spans.has_text(("full_text",))
    return np.asarray(ordinary & is_tweet & np.where(retweets, original, own))
