"""`scm_detector` against stock `transformer` and `textcat`, on the same encoder."""

import json
import sys
from pathlib import Path
from random import Random

from benchmarks.measure import Sheet, Timing, side_by_side, time_once

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STEPS, BATCH, POSTS, READY_POSTS = 60, 32, 10_000, 2_000
CONFIGS = {"scm_detector": "detector-cpu", "stock textcat": "textcat"}

_STOCK_PIPE = """
import json, sys, spacy
texts = (json.loads(line)["text"] for line in open(sys.argv[2], encoding="utf-8"))
scores = [doc.cats["stereotype"] for doc in spacy.load(sys.argv[1]).pipe(texts)]
"""


def compare(folder: Path, texts: list[str], rounds: int, sheet: Sheet) -> None:
    posts = _write_inputs(folder, texts, POSTS)
    _training(folder, rounds, sheet)
    ours, stock = (folder / config / "model-last" for config in CONFIGS.values())
    speed = _detection(posts, ["--model", ours], stock, POSTS, rounds, sheet)
    sheet.target("scm detect, times stock nlp.pipe", speed, least=1.5)


def compare_ready(folder: Path, texts: list[str], rounds: int, sheet: Sheet) -> None:
    """The stock pipeline is trained for one step, since its speed is that of its encoder."""
    from scm_spacy.pretrained.stereotype import StereotypeModel

    posts = _write_inputs(folder, texts, READY_POSTS)
    time_once(_train(folder, "textcat", 1, StereotypeModel().adapter.encoder.name))
    speed = _detection(posts, [], folder / "textcat" / "model-last", READY_POSTS, rounds, sheet)
    sheet.target("the ready detector, times stock nlp.pipe", speed, least=2.5)


def _write_inputs(folder: Path, texts: list[str], count: int) -> Path:
    """Write training data, and return a file of `count` posts."""
    random = Random(0)
    texts = random.choices([text for text in texts if text.strip()], k=POSTS)
    # Speed does not depend on the labels, so they are drawn. A small dev keeps evaluation short.
    splits = ["dev"] * BATCH + ["train"] * (STEPS + 1) * BATCH
    rows = [
        {"text": text, "label": random.randrange(2), "split": split}
        for text, split in zip(texts, splits, strict=False)
    ]
    labelled, posts = folder / "labelled.jsonl", folder / "detect.jsonl"
    labelled.write_text("".join(json.dumps(row) + "\n" for row in rows))
    # The ready detector would read a repeated text only once.
    distinct = (
        f"{text} {n}" if text in texts[:n] else text for n, text in enumerate(texts[:count])
    )
    posts.write_text("".join(json.dumps({"text": text}) + "\n" for text in distinct))
    time_once(["scm", "data", "convert", labelled, "-o", folder / "data"])
    return posts


def _training(folder: Path, rounds: int, sheet: Sheet) -> None:
    """A run of one step is subtracted, which takes out loading, evaluating and saving."""
    time_once(_train(folder, "detector-cpu", 1))  # Downloads the encoder.
    commands = {
        f"{config} {steps}": _train(folder, config, steps)
        for config in CONFIGS.values()
        for steps in (1, STEPS + 1)
    }
    timings, seconds = side_by_side(commands, rounds), []
    for name, config in CONFIGS.items():
        start, whole = (timings[f"{config} {steps}"] for steps in (1, STEPS + 1))
        seconds.append(whole.seconds - start.seconds)
        sheet.row(f"training, {name}", Timing(seconds[-1], whole.mib), STEPS * BATCH)
    sheet.target("training, times the stock config", seconds[1] / seconds[0], least=1.5)


def _train(folder: Path, config: str, steps: int, encoder: str = ENCODER) -> list[object]:
    path = time_once(["scm", "configs", config]).output.strip()
    settings = {
        "paths.train": folder / "data" / "train.spacy",
        "paths.dev": folder / "data" / "dev.spacy",
        "vars.encoder": encoder,
        "training.batcher.size": BATCH,
        "training.max_steps": steps,
        "training.eval_frequency": 10 * STEPS,
    }
    options = [f"--{key}={value}" for key, value in settings.items()]
    return ["spacy", "train", path, "-o", folder / config, *options]


def _detection(
    posts: Path, options: list[object], stock: Path, count: int, rounds: int, sheet: Sheet
) -> float:
    """How many times as fast as the stock pipeline `scm detect` is."""
    commands: dict[str, list[object]] = {
        "scm detect": ["scm", "detect", posts, *options, "-o", posts.with_name("found.parquet")],
        "stock nlp.pipe": [sys.executable, "-c", _STOCK_PIPE, stock, posts],
    }
    timings = side_by_side(commands, rounds)
    for name, timing in timings.items():
        sheet.row(name, timing, count)
    return timings["stock nlp.pipe"].seconds / timings["scm detect"].seconds
