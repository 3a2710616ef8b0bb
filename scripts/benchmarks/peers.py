"""What users would run in place of `scm score`: `peers.py NAME POSTS LEXICON COUNT`.

Each finds one score per post and writes nothing, where `scm score` writes 22 columns.
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

POSTS, LEXICON, COUNT = Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])


def texts() -> Iterator[str]:
    with POSTS.open(encoding="utf-8") as file:
        for line in islice(file, COUNT):
            yield json.loads(line)["text"]


def poles() -> dict[str, int]:
    rows = (line.split("\t") for line in LEXICON.read_text("utf-8").splitlines()[1:])
    return {row[0]: (float(row[1]) >= 0.5) - (float(row[1]) <= -0.5) for row in rows}


def plain() -> None:
    word, pole = re.compile(r"[\w']+"), poles()
    scores = []
    for text in texts():
        found = [pole[w] for w in word.findall(text.lower()) if w in pole]
        scores.append(sum(found) / len(found) if found else None)


def spacy_dict() -> None:
    import spacy

    pole = poles()
    scores = []
    for doc in spacy.blank("en").pipe(texts()):
        found = [pole[token.lower_] for token in doc if token.lower_ in pole]
        scores.append(sum(found) / len(found) if found else None)


def vader() -> None:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    for text in texts():
        analyser.polarity_scores(text)


def read_only() -> None:
    """Parse the id and the text with pyarrow, on all cores."""
    import pyarrow as pa
    import pyarrow.json as pj

    schema = pa.schema([("id", pa.string()), ("text", pa.string())])
    options = pj.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    pj.read_json(POSTS, parse_options=options)


def json_loads() -> None:
    for _ in texts():
        pass


def component() -> None:
    """Print the seconds in `nlp.pipe` without and with scm_lexicon, taking turns on new texts."""
    import spacy

    blank, scoring = spacy.blank("en"), spacy.blank("en")
    scoring.add_pipe("scm_lexicon", config={"lexicon": str(LEXICON)})
    scoring("Loading the lexicon is not timed.")
    seconds, source = [0.0, 0.0], texts()
    while part := list(islice(source, 1000)):
        for i, nlp in enumerate((blank, scoring)):
            start = time.perf_counter()
            for _ in nlp.pipe(part):
                pass
            seconds[i] += time.perf_counter() - start
    print(*seconds)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
