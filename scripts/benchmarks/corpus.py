"""Make the benchmark's files from a sample of posts. All that is added to the posts is seeded."""

import csv
import gzip
import json
import random
import re
import shutil
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import scm_spacy

COUNTRIES = ("US", "CA", "GB", "AU", "IE", "NZ", "IN", "ZA")
LEXICON_TERMS, LEXICON_PHRASES = 30_000, 5_000
# Of the commonest words, those that are not rated are function words and names.
_COMMON_WORDS = 1000

_START, _SPAN = datetime(2015, 1, 1, tzinfo=UTC), timedelta(days=7 * 365)


def posts(texts: list[str], count: int) -> Iterator[dict[str, str]]:
    """Cycle the texts. A number at the end makes each distinct; a few authors write a lot."""
    draw = random.Random(0)
    for i in range(count):
        yield {
            "id": str(1_300_000_000_000_000_000 + i),
            "author_id": str(int(count // 5 * draw.random() ** 3)),
            "created_at": f"{(_START + _SPAN * (i / count)).isoformat()[:19]}Z",
            "country": draw.choice(COUNTRIES),
            "text": f"{texts[i % len(texts)]} {i}",
        }


def write_copied_posts(path: Path, texts: list[str], count: int) -> None:
    """Four posts in ten retweet a recent one, and one record in a hundred comes twice."""
    draw, recent = random.Random(1), deque(texts[:1], maxlen=1000)
    with path.open("w", encoding="utf-8") as file:
        for post in posts(texts, count):
            if draw.random() < 0.4:
                post["text"] = f"RT @someone: {recent[-1 - int(len(recent) * draw.random() ** 3)]}"
            else:
                recent.append(post["text"])
            file.write((json.dumps(post) + "\n") * (1 + (draw.random() < 0.01)))


def write_posts(path: Path, texts: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(post) + "\n" for post in posts(texts, count))


def write_csv_posts(path: Path, texts: list[str], count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(next(posts(texts, 1)))
        writer.writerows(post.values() for post in posts(texts, count))


def compress_with_long_window(path: Path, packed: Path) -> None:
    """As Reddit's archives are. In a child process, whose memory later ones do not inherit."""
    script = """
import shutil, sys
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd
options = {zstd.CompressionParameter.window_log: 31, zstd.CompressionParameter.compression_level: 1}
with open(sys.argv[1], "rb") as plain, zstd.open(sys.argv[2], "wb", options=options) as packed:
    shutil.copyfileobj(plain, packed)
"""
    subprocess.run([sys.executable, "-c", script, path, packed], check=True)


def write_lexicon(path: Path, texts: list[str]) -> None:
    """Pad the rated words of open-v1 with the sample's rarer words and pairs, at random values."""
    draw, bundled = random.Random(0), scm_spacy.load_lexicon("open-v1-rated")
    rated = dict(zip(bundled.terms, bundled.values.round(3).tolist(), strict=True))
    split = [re.findall(r"[a-z]+", text.lower()) for text in texts]
    words = Counter(word for text in split for word in text).most_common()[_COMMON_WORDS:]
    pairs = Counter(" ".join(pair) for text in split for pair in pairwise(text))
    repeated = [pair for pair, count in pairs.items() if count > 1]
    phrases = draw.sample(repeated, min(len(repeated), LEXICON_PHRASES))
    fillers = (f"filler{i}" for i in range(LEXICON_TERMS))
    terms = list(dict.fromkeys([*rated, *phrases, *(word for word, _ in words), *fillers]))
    with path.open("w", encoding="utf-8") as file:
        file.write("term\twarmth\tcompetence\ttrust\tsociability\n")
        for term in terms[:LEXICON_TERMS]:
            values = rated.get(term) or [f"{draw.uniform(-1, 1):.3f}" for _ in range(4)]
            print(term, *values, sep="\t", file=file)


def targets(texts: list[str], count: int) -> list[str]:
    """Frequent words, each in about one post in a hundred of a real sample."""
    words = Counter(word for text in texts for word in re.findall(r"[a-z]{5,}", text.lower()))
    return [word for word, _ in words.most_common(count)]


def write_full_tweets(path: Path, texts: list[str], count: int) -> None:
    """Twitter v1.1 records of about 5 KB, half of them retweets; and a gzipped copy."""
    with path.open("w", encoding="utf-8") as file:
        for i, post in enumerate(posts(texts, count)):
            tweet = _tweet(post)
            if i % 2:
                short = f"RT @someone: {post['text']}"[:139] + "…"
                tweet = _tweet(post | {"text": short}) | {"retweeted_status": tweet}
            file.write(json.dumps(tweet, separators=(",", ":")) + "\n")
    with path.open("rb") as plain, gzip.open(f"{path}.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)


def _tweet(post: dict[str, str]) -> dict[str, Any]:
    text, link = post["text"], f"https://example.com/{post['id']}/{post['author_id']}"
    date = f"{datetime.fromisoformat(post['created_at']):%a %b %d %H:%M:%S +0000 %Y}"
    size = {"w": 1200, "h": 675, "resize": "fit"}
    entities = {
        "hashtags": [{"text": "tag", "indices": [0, 4]}] * 2,
        "urls": [
            dict.fromkeys(("url", "expanded_url", "display_url"), link) | {"indices": [5, 28]}
        ],
        "user_mentions": [{"screen_name": "someone", "id": 12, "id_str": "12", "indices": [3, 11]}],
        "media": [{"media_url": link, "sizes": dict.fromkeys(("thumb", "small", "large"), size)}],
    }
    user = {
        "id": int(post["author_id"]),
        "id_str": post["author_id"],
        "description": text[::-1],
        "created_at": date,
        **{f"{name}_count": len(text) for name in ("followers", "friends", "listed", "statuses")},
        **{f"profile_image_url_{i}": link for i in range(6)},
        **{f"profile_sidebar_color_{i}": "C0DEED" for i in range(8)},
        **{f"profile_setting_{i}": bool(i % 2) or None for i in range(18)},
    }
    long = len(text) > 100
    return {
        "created_at": date,
        "id": int(post["id"]),
        "id_str": post["id"],
        "text": text[:100] + "…" if long else text,
        "source": f'<a href="{link}" rel="nofollow">Twitter for Android</a>',
        "truncated": long,
        **{f"in_reply_to_{name}": None for name in ("status_id", "status_id_str", "user_id")},
        "user": user,
        **dict.fromkeys(("geo", "coordinates", "place", "contributors")),
        **({"extended_tweet": {"full_text": text, "entities": entities}} if long else {}),
        **{f"{name}_count": 0 for name in ("quote", "reply", "retweet", "favorite")},
        "entities": entities,
        "extended_entities": {"media": entities["media"]},
        "lang": "en",
    }
