"""Show progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_BAR_AFTER_SECONDS = 0.3
_LOG_EVERY_SECONDS = 30

#: Takes the number of posts done, and the share of the input read if that is known.
Report = Callable[[int, float | None], None]


@contextmanager
def show_progress(enabled: bool) -> Iterator[Report]:
    interactive = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    due = time.monotonic() + (_BAR_AFTER_SECONDS if interactive else _LOG_EVERY_SECONDS)
    bar: Report | None = None

    def report(posts: int, share: float | None) -> None:
        nonlocal bar, due
        if not enabled or time.monotonic() < due:
            return
        if interactive:
            bar = bar or stack.enter_context(_bar())
            bar(posts, share)
        else:
            due = time.monotonic() + _LOG_EVERY_SECONDS
            done = "" if share is None else f" ({share:.0%})"
            print(f"{posts:,} posts scored{done}", file=sys.stderr, flush=True)

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda posts, share: bar.update(
            task,
            description=f"{posts:,} posts",
            completed=share,
            total=None if share is None else 1,
        )
