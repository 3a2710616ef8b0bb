"""Time a whole process, and print figures beside their targets."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile


@dataclass(frozen=True)
class Timing:
    seconds: float
    #: Peak resident memory.
    mib: float
    output: str = ""
    #: Processor time, on all cores together.
    cpu_seconds: float = 0


def time_once(command: list[object]) -> Timing:
    # Replacing a large file waits for the disk, which is no part of a first run on some posts.
    for option, path in pairwise(command):
        if option == "-o" and Path(str(path)).is_file():
            Path(str(path)).unlink()
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Timing(seconds, usage.ru_maxrss / unit, output.read(), cpu_seconds)


def side_by_side(commands: dict[str, list[object]], rounds: int) -> dict[str, Timing]:
    """Run the commands in turn. Return the median time and the highest memory of each."""
    os.sync()  # Or the files that were just made would be written out during the first round.
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(time_once(command))
    return {
        name: Timing(
            median(run.seconds for run in timed),
            max(run.mib for run in timed),
            cpu_seconds=median(run.cpu_seconds for run in timed),
        )
        for name, timed in runs.items()
    }


class Sheet:
    def __init__(self) -> None:
        self.missed = 0

    def row(self, name: str, timing: Timing, posts: int | None = None) -> None:
        rate = f"{posts / timing.seconds:>12,.0f} posts/s" if posts else ""
        print(f"  {name:<46}{timing.seconds:>8.2f} s{timing.mib:>7.0f} MiB{rate}", flush=True)

    def target(self, name: str, value: float, *, least: float = 0, most: float = 0) -> None:
        met = value >= least if least else value <= most
        self.missed += not met
        bound = f"at least {least:g}" if least else f"at most {most:g}"
        print(f"  {name}: {value:.2f} ({bound}: {'met' if met else 'MISSED'})", flush=True)
