"""The public texts that the labels refer to, each found by a hash of its words."""

import csv
import hashlib
import html
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import spacy


def text_id(text: str) -> str:
    """The id that stands for a public text in the labels."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_source(data: Path, source: str) -> dict[str, str]:
    """The texts of one source in the folder of public data, by id, with spaces tidied."""
    return {text_id(text): text for text in map(tidied, SOURCES[source](data)) if text}


def tidied(text: str) -> str:
    return " ".join(html.unescape(text).split())


def news_records(data: Path, *parts: str) -> Iterator[dict]:
    """NewsMTSC's sentences, with their marked targets and people's polarity toward each."""
    for part in parts:
        yield from map(json.loads, _lines(data / "newsmtsc" / f"{part}.jsonl"))


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def _column(path: Path, name: str) -> Iterator[str]:
    # Some of RedditBias is not UTF-8.
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        yield from (row[name] or "" for row in csv.DictReader(file))


def _redditbias(data: Path) -> Iterator[str]:
    for path in sorted((data / "redditbias").glob("*.csv")):
        yield from _column(path, "comment")


def _mlma(data: Path) -> Iterator[str]:
    with zipfile.ZipFile(data / "mlma" / "hate_speech_mlma.zip") as archive:
        table = archive.read("hate_speech_mlma/en_dataset_with_stop_words.csv").decode()
    return (row["tweet"] for row in csv.DictReader(io.StringIO(table)))


def _toxigen(data: Path) -> Iterator[str]:
    return (row["text"] for row in json.loads((data / "toxigen" / "toxiGen.json").read_bytes()))


def _edos(data: Path) -> Iterator[str]:
    return _column(data / "edos" / "edos_labelled_aggregated.csv", "text")


def _emgsd(data: Path) -> Iterator[str]:
    return (json.loads(line)["text"] for line in _lines(data / "emgsd" / "train.jsonl"))


def _threads(data: Path) -> Iterator[str]:
    return _column(data / "threads" / "online_misogyny.csv", "body")


def _speeches(data: Path) -> Iterator[str]:
    paths = sorted((data / "sotu" / "speeches").glob("*.txt"))
    return _sentences(path.read_text(encoding="utf-8") for path in paths)


def _sentences(texts: Iterable[str]) -> Iterator[str]:
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    for paragraph in nlp.pipe(part for text in texts for part in re.split(r"\n\s*\n", text)):
        yield from (sentence.text for sentence in paragraph.sents)


def _news(*parts: str) -> Callable[[Path], Iterable[str]]:
    return lambda data: (record["sentence_normalized"] for record in news_records(data, *parts))


SOURCES: dict[str, Callable[[Path], Iterable[str]]] = {
    "tweets": lambda data: _lines(data / "tweets" / "tweeteval_sentiment_test.txt"),
    "emoji-tweets": lambda data: _lines(data / "tweets" / "tweeteval_emoji_train.txt"),
    "edos": _edos,
    "edos-sentences": lambda data: _sentences(_edos(data)),
    "hatexplain": lambda data: _column(data / "hatexplain" / "preprocessed.csv", "text"),
    "redditbias": _redditbias,
    "mlma": _mlma,
    "toxigen": _toxigen,
    "news": _news("train"),
    "news-test": _news("devtest_mt", "devtest_rw"),
    "speeches": _speeches,
    "emgsd": _emgsd,
    "threads": _threads,
    "thread-sentences": lambda data: _sentences(_threads(data)),
}
