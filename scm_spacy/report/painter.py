"""Draw a study's figures in a second process, while the first works out the tables.

Matplotlib holds the GIL, so a thread would not do; and `multiprocessing` would run the top level
of a user's script again. This module imports little, so that the process can start early.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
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


#: Hands over each figure as it comes. Returns them, and a function that waits for their files.
Paint = Callable[[Iterable[Exhibit]], tuple[list[Exhibit], Callable[[], Files]]]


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

    def send(exhibit: Exhibit | None) -> None:
        if process and process.stdin:
            with suppress(OSError):
                pickle.dump(exhibit, process.stdin)
                process.stdin.flush()

    def paint(coming: Iterable[Exhibit]) -> tuple[list[Exhibit], Callable[[], Files]]:
        exhibits = []
        for exhibit in coming:
            exhibits.append(exhibit)
            send(exhibit)
        send(None)

        def wait() -> Files:
            with suppress(EOFError, pickle.UnpicklingError):
                if process and process.stdout:
                    return dict(pickle.load(process.stdout))
            return _draw(exhibits)

        return exhibits, wait

    try:
        yield paint
    finally:
        if process:
            with suppress(OSError), process:
                process.kill()


def _draw(exhibits: Iterable[Exhibit]) -> Files:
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

    from scm_spacy.report import style
    from scm_spacy.report.figures import words as word_shifts  # noqa: F401

    for kind in style.FORMATS:
        with style.styled():
            figure = Figure((0.1, 0.1))
            figure.text(0, 0, "a")
        style.render(figure, kind)
    waiting: SimpleQueue[Exhibit | None] = SimpleQueue()

    def receive() -> None:
        """A thread empties the pipe, so that the first process never waits for a drawing."""
        try:
            while exhibit := pickle.load(sys.stdin.buffer):
                waiting.put(exhibit)
        except Exception:
            os._exit(1)
        waiting.put(None)

    Thread(target=receive).start()
    pickle.dump(_draw(iter(waiting.get, None)), results)
    results.flush()
