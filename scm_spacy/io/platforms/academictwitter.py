"""The folders of the R package academictwitteR, which saves each page of API v2 as two files.

`data_ID.json` holds the tweets, and `users_ID.json` the page's `includes`. Beside them are the
`query` and, from later versions, `errors_ID.json`.
"""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from scm_spacy.io.platforms.base import Record, dig
from scm_spacy.io.tally import MAX_RECORD_BYTES

TWEETS = re.compile(r"data_(\d*)\.json")
COMPANIONS = re.compile(r"query|(users|errors)_\d*\.json")
_UNREADABLE = (OSError, ValueError, RecursionError, msgspec.MsgspecError)


def includes_beside(path: Path) -> Record:
    """The tweets and places that a file of tweets refers to, by key and id. Empty if none."""
    if found := TWEETS.fullmatch(path.name):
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
