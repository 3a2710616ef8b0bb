"""Studies by sentence: of many documents, and of one large one."""

import textwrap
from itertools import cycle
from pathlib import Path

from benchmarks.measure import Sheet, time_once

#: The usual size of a State of the Union address.
SPEECH_BYTES = 40_000


def write_document(path: Path, paragraphs: list[str], size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, paragraph in enumerate(cycle(paragraphs)):
            # The number keeps some sentences from being copies of others.
            size -= file.write(f"Item {number} {paragraph}")
            if size <= 0:
                break


def compare(folder: Path, texts: list[str], size: int, options: list[object], sheet: Sheet) -> None:
    """Study `size` bytes, and a tenth as many, in each shape."""
    groups = [texts[start : start + 5] for start in range(0, len(texts), 5)]
    prose = [textwrap.fill(" ".join(f"{x.rstrip('.')}." for x in xs)) + "\n\n" for xs in groups]
    endless = ["".join(x if x.isalpha() else " " for x in paragraph) for paragraph in prose]

    def speeches(path: Path, size: int) -> list[object]:
        rows = ["file,party,year"]
        for n in range(max(size // SPEECH_BYTES, 2)):
            first = 61 * n % len(prose)
            write_document(path / f"{n}.txt", prose[first:] + prose[:first], SPEECH_BYTES)
            rows.append(f"{n}.txt,{'ab'[n % 2]},{1920 + n % 100}")
        (path / "metadata.csv").write_text("\n".join(rows), "utf-8")
        return ["--metadata", path / "metadata.csv", "--by=party", "--by=decade"]

    def one(paragraphs: list[str], path: Path, size: int) -> list[object]:
        write_document(path / "one.txt", paragraphs, size)
        return ["--documents"]

    shapes = {
        "speeches with metadata": speeches,
        "one document": lambda path, size: one(prose, path, size),
        "one with no sentence ends": lambda path, size: one(endless, path, size),
    }
    for name, write in shapes.items():
        timings = []
        for part in (size // 10, size):
            path = folder / f"{name} {part}"
            path.mkdir()
            timings.append(time_once(["scm", "coterms", path, *write(path, part), *options]))
            sheet.row(f"{name}, {part / 1e6:g} MB", timings[-1])
        small, large = timings
        sheet.target("growth in memory", large.mib / small.mib, most=1.5)
        sheet.target("growth in time", large.seconds / small.seconds, most=10)
