"""Spanish, French and Italian against English, on invented posts of the same number of words."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks import corpus
from benchmarks.measure import Sheet, side_by_side, time_once

LEXICONS = {"en": "open-v1", "es": "open-es", "fr": "open-fr", "it": "open-it"}
_TEXTS, _WORDS = 50_000, 18
# wordfreq lists these without their apostrophes.
_ELIDED = {"fr": "l d j c n s qu m t", "it": "l d c dell all nell dall sull"}


def invented_texts(code: str) -> list[str]:
    import wordfreq

    frequencies, draw = wordfreq.get_frequency_dict(code, "large"), random.Random(0)
    elided = _ELIDED.get(code, "").split()
    spelt = [f"{word}'" if word in elided else f"{word} " for word in frequencies]
    words = draw.choices(spelt, list(frequencies.values()), k=_TEXTS * _WORDS)
    return ["".join(words[at : at + _WORDS]).strip() for at in range(0, len(words), _WORDS)]


def compare(folder: Path, size: int, rounds: int, sheet: Sheet) -> None:
    commands: dict[str, list[object]] = {}
    for code, lexicon in LEXICONS.items():
        # In a child process, because each timed process inherits this one's peak memory.
        made = subprocess.check_output([sys.executable, "-m", __name__, code])
        for count in (100, size):
            posts = folder / f"{code}-{count}.jsonl"
            corpus.write_posts(posts, json.loads(made), count)
            options = ["--lexicon", lexicon, "-o", folder / "scores.parquet"]
            commands[f"{lexicon}, {count:,} posts"] = ["scm", "score", posts, *options]
        time_once(commands[f"{lexicon}, 100 posts"])  # Finds the language's forms, once.
    timings = side_by_side(commands, rounds)
    for name, timing in timings.items():
        sheet.row(name, timing)
        sheet.row("  in processor time", replace(timing, seconds=timing.cpu_seconds))
    english, *others = (timings[f"{lexicon}, {size:,} posts"] for lexicon in LEXICONS.values())
    for code, timing in zip(list(LEXICONS)[1:], others, strict=True):
        sheet.target(f"{code}, speed / English", english.seconds / timing.seconds, least=0.8)
        ratio = english.cpu_seconds / timing.cpu_seconds
        sheet.target(f"{code}, the same in processor time", ratio, least=0.8)


if __name__ == "__main__":
    json.dump(invented_texts(sys.argv[1]), sys.stdout)
