"""`scm portray` against bare ONNX Runtime, on the same encoder and the same tokens.

Run as a module, it prepares the files. That is done in a child process, whose memory the timed
ones do not inherit.
"""

import json
import re
import sys
from pathlib import Path
from random import Random

from benchmarks import corpus
from benchmarks.measure import Sheet, side_by_side, time_once

PASSAGES = 2000
#: In the corpus for `--target`, one post in this many mentions it.
RARITY = 50
TARGET = "beekeepers"

# Batches of 32 sorted by length, with the library's default settings.
_BARE = """
import os; os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import json, sys, numpy as np, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
inputs = sorted(json.load(open(sys.argv[2])), key=len)
for start in range(0, len(inputs), 32):
    batch = inputs[start : start + 32]
    ids = np.array([row + [1] * (len(batch[-1]) - len(row)) for row in batch])
    session.run(None, {"input_ids": ids, "attention_mask": (ids != 1).astype(np.int64)})
"""


def compare(folder: Path, texts: list[str], rounds: int, sheet: Sheet) -> None:
    _write_posts(folder, texts)
    time_once([sys.executable, "-m", __name__, folder])

    def portray(posts: str) -> list[object]:
        output = folder / "portrayed.parquet"
        return ["scm", "portray", folder / f"{posts}.jsonl", "--target", TARGET, "-o", output]

    commands: dict[str, list[object]] = {
        "scm portray": portray("passages"),
        f"the same, among {RARITY * PASSAGES:,} posts": portray("rare"),
        "bare ONNX Runtime": [sys.executable, "-c", _BARE, folder / "bare.onnx", folder / "ids"],
    }
    timings = side_by_side(commands, rounds)
    for name, timing in timings.items():
        sheet.row(name, timing, PASSAGES)
    ours, rare, bare = timings.values()
    sheet.target("speed, to bare ONNX Runtime's", bare.seconds / ours.seconds, least=0.7)
    sheet.target("the same where mentions are rare", bare.seconds / rare.seconds, least=0.7)
    more = time_once(portray("more"))
    sheet.row(f"scm portray, {5 * PASSAGES:,} passages", more, 5 * PASSAGES)
    sheet.target("growth in memory", more.mib / ours.mib, most=1.2)
    sheet.target("peak memory, GB", max(ours.mib, rare.mib, more.mib) * 2**20 / 1e9, most=1.5)


def _write_posts(folder: Path, texts: list[str]) -> None:
    """Speed does not depend on the sense, so the target is put at the start of a post."""
    plain = [text for text in texts if text.strip() and TARGET[:-1] not in text.lower()]
    drawn = Random(0).choices(plain, k=RARITY * PASSAGES)
    posts = [post["text"] for post in corpus.posts(drawn, len(drawn))]
    named = [f"{TARGET} {text}" for text in posts]
    files = {
        "passages": named[::RARITY],
        "rare": [(posts if n % RARITY else named)[n] for n in range(len(posts))],
        "more": named[: 5 * PASSAGES],
    }
    for name, lines in files.items():
        records = "".join(json.dumps({"text": text}) + "\n" for text in lines)
        (folder / f"{name}.jsonl").write_text(records)


def _prepare(folder: Path) -> None:
    """Write the passages' tokens, and the encoder as `transformers` and torch export it."""
    import torch
    from transformers import AutoModel

    from scm_spacy.pretrained.passages import Passage, PassageTokenizer
    from scm_spacy.pretrained.portrayal import PortrayalModel

    encoder = PortrayalModel().adapter.encoder
    tokenizer, ids = PassageTokenizer(encoder.files().tokenizer), []
    for line in (folder / "passages.jsonl").read_text().splitlines():
        text = json.loads(line)["text"]
        mentions = [match.span() for match in re.finditer(TARGET, text)]
        ids += [tokens.ids for tokens in tokenizer(Passage(text, mentions))]
    (folder / "ids").write_text(json.dumps(ids))

    class Bare(torch.nn.Module):
        """The exporter passes arguments by position, which `transformers` does not take."""

        def __init__(self) -> None:
            super().__init__()
            self.encoder = AutoModel.from_pretrained(encoder.name, revision=encoder.revision)

        def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
            return self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]

    sample = torch.tensor([[0, 5, 6, 2], [0, 5, 2, 1]])
    inputs = {"input_ids": sample, "attention_mask": (sample != 1).long()}
    torch.onnx.export(
        Bare().eval(),
        f=folder / "bare.onnx",
        kwargs=inputs,
        input_names=list(inputs),
        dynamic_axes={name: {0: "batch", 1: "length"} for name in inputs},
        dynamo=False,
    )


if __name__ == "__main__":
    _prepare(Path(sys.argv[1]))
