"""Draw a study's figures in a second process, while the first works out the tables.

Matplotlib holds the GIL, so a thread would not do; and `multiprocessing` would run the top level
of a user's script again. This module imports little, so that the process can start early.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

#: For each figure's name, the content of its file in each format.
Files = dict[str, dict[str, bytes]]


@dataclass(frozen=True)
class Exhibit:
    """A figure that is yet to be drawn."""

    name: str
    caption: str
    #: The name of a public plotting function, its table, and its other arguments.
    plot: str
    table: Any
    arguments: dict[str, Any]


#: Hands over the figures, and returns a function that waits for them.
Paint = Callable[[list[Exhibit]], Callable[[], Files]]


@contextmanager
def painter() -> Iterator[Paint]:
    """If the second process fails, the figures are drawn in this one, where any error shows."""
    process = None
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def paint(exhibits: list[Exhibit]) -> Callable[[], Files]:
        if process and process.stdin:
            with suppress(OSError), process.stdin:
                pickle.dump(exhibits, process.stdin)

        def wait() -> Files:
            with suppress(EOFError, pickle.UnpicklingError):
                if process and process.stdout:
                    return dict(pickle.load(process.stdout))
            return _draw(exhibits)

        return wait

    try:
        yield paint
    finally:
        if process:
            with suppress(OSError), process:
                process.kill()


def _draw(exhibits: list[Exhibit]) -> Files:
    import scm_spacy
    from scm_spacy.report.style import FORMATS, render

    files = {}
    for exhibit in exhibits:
        figure = getattr(scm_spacy, exhibit.plot)(exhibit.table, **exhibit.arguments)
        files[exhibit.name] = {kind: render(figure, kind) for kind in FORMATS}
    return files


def _serve() -> None:
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()  # The process is short-lived, and collections would slow its imports by a fifth.
    # Load the code and the fonts now, while the first process is starting up too.
    from matplotlib.figure import Figure

    from scm_spacy.report import plane, style, time_series, word_shifts  # noqa: F401

    for kind in style.FORMATS:
        with style.styled():
            figure = Figure((0.1, 0.1))
            figure.text(0, 0, "a")
        style.render(figure, kind)
    pickle.dump(_draw(pickle.load(sys.stdin.buffer)), results)
    results.flush()
