"""Hold a real `scm` process in the middle of a run, by feeding it through a pipe."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

TARGETS = {"nurse": ["nurse"], "doctor": ["doctor"]}
TARGET_OPTIONS = ("--target", "nurse=nurse", "--target", "doctor=doctor")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "The awaited state never came."
        time.sleep(0.02)
    return result


@contextmanager
def running(*arguments, **options):
    """Run Python with these arguments, and see that it is gone afterwards."""
    # Tests that a shell starts in the background ignore Ctrl-C, and would pass that on.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **options)
    signal.signal(signal.SIGINT, earlier)
    try:
        yield process
    finally:
        process.kill()
        with suppress(BrokenPipeError), process:
            pass


@contextmanager
def half_fed(data, folder, *arguments, shards=2):
    """Yield a run that has saved some shards under `folder`, and the input that it still lacks."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with running("-m", "scm_spacy", *arguments, **pipes) as process:
        process.stdin.write(data[: len(data) * 2 // 3])
        process.stdin.flush()
        wait_for(lambda: len(list(folder.rglob("*.shard"))) >= shards)
        yield process, data[len(data) * 2 // 3 :]
