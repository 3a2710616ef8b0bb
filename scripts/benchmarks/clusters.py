"""A real Dask cluster on this machine: the client's share of a run, and where the rest goes."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from isal import igzip

from benchmarks import corpus
from benchmarks.measure import Timing, side_by_side, time_once

FILES, WORKERS = 8, 2
#: The estimate is for so many posts and workers. Such a study merges its sums in three rounds.
POSTS_AT_SCALE, WORKERS_AT_SCALE, MERGES_IN_A_ROW = 1_000_000_000, 100, 3 * 8
_IDLE_SECONDS = 3
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_SPREAD = {
    "Read and score": ("settle_unit", "division", "survey", "read"),
    "Find the copies": ("send_hashes", "compare"),
    "Add up, and count the authors": ("add_up", "count_authors"),
}


class Parts(NamedTuple):
    client: Timing
    scheduler_seconds: float
    #: By the name of the task: the seconds that all of that name took, and how many there were.
    seconds: Counter[str]
    tasks: Counter[str]


def compare(bench: Any, posts: Path) -> None:
    size, sheet = bench.size, bench.sheet
    packed = _compressed(posts, size, bench.folder / "compressed")
    with _cluster(bench.folder) as client:
        on = ["--scheduler", client.scheduler.address]
        _memory(bench, client, on)
        study, score = bench.coterms(packed), bench.score(packed)
        local = side_by_side({"study": study, "score": score}, bench.rounds)
        expected = _outputs(bench.folder)
        small = _parts(client, [*bench.coterms(bench.posts(100)), *on], bench.rounds)
        small_score = _parts(client, [*bench.score(bench.posts(100)), *on], bench.rounds)
        whole = _parts(client, [*study, *on], bench.rounds)
        scored = _parts(client, [*score, *on], bench.rounds)
        if _outputs(bench.folder) != expected:
            sys.exit("The cluster wrote other bytes than a local run.")
        divided = _parts(client, [*bench.coterms(posts), *on], 1)

    print(f"  Processor seconds for {size:,} posts in {FILES} gzip files; the same bytes came out")
    _line("A local study", local["study"].cpu_seconds)
    _line("The client of that study", whole.client.cpu_seconds)
    _line("The client of a study of 100 posts", small.client.cpu_seconds)
    _line("The client of a study of one plain file", divided.client.cpu_seconds)
    _line("A local scm score", local["score"].cpu_seconds)
    _line("The client of that scm score", scored.client.cpu_seconds)
    share = 100 * whole.client.cpu_seconds / local["study"].cpu_seconds
    sheet.target("the client's share of a study, %", share, most=10)
    surveys = divided.seconds["survey"] + divided.seconds["division"]
    _line(f"Dividing the plain file into {divided.tasks['read']} pieces", surveys)
    _estimate(size, whole, small, scored, small_score)


def _estimate(size: int, whole: Parts, small: Parts, scored: Parts, small_score: Parts) -> None:
    """Each part as it was measured, and as it would be at scale if it grew in proportion."""
    times = POSTS_AT_SCALE / size
    rows = {}
    for name, tasks in _SPREAD.items():
        seconds = sum(whole.seconds[task] for task in tasks)
        rows[f"{name} (spread)"] = seconds, seconds * times / WORKERS_AT_SCALE
    merging, report = whole.seconds["finish"], whole.seconds["write_elsewhere"]
    rows["Merge the sums"] = merging, merging / whole.tasks["add_up"] * MERGES_IN_A_ROW
    rows["Tables, figures and report (one worker)"] = report, report
    rows["The client's start"] = small.client.cpu_seconds, small.client.cpu_seconds
    rest = max(whole.client.cpu_seconds - small.client.cpu_seconds, 0)
    rows["The rest of the client's work"] = rest, rest * times
    rest = max(whole.scheduler_seconds - small.scheduler_seconds, 0)
    rows["The scheduler"] = rest, rest * times
    print(f"  Measured, and ESTIMATED for {POSTS_AT_SCALE:,} posts on {WORKERS_AT_SCALE} workers")
    for name, seconds in rows.items():
        _line(name, *seconds)
    _line("A study, if no two parts overlap", *map(sum, zip(*rows.values(), strict=True)))
    reading = sum(scored.seconds.values())
    writing = scored.client.cpu_seconds - small_score.client.cpu_seconds
    _line("scm score: read and score (spread)", reading, reading * times / WORKERS_AT_SCALE)
    _line("scm score: write the one file (the client)", writing, writing * times)


def _memory(bench: Any, client: Any, on: list[str]) -> None:
    """With 40% retweets. A worker's peak is of its whole life, so the smaller run goes first."""
    import resource

    def peak() -> float:
        unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit

    peaks = []
    for count in (bench.size // 10, bench.size):
        plain = bench.folder / "copied.jsonl"
        corpus.write_copied_posts(plain, bench.texts, count)
        packed = _compressed(plain, count, bench.folder / f"copied-{count}")
        timing = time_once([*bench.coterms(packed), *on])
        peaks.append((timing.mib, max(client.run(peak).values())))
        print(f"  {count:,} posts: the client {peaks[-1][0]:.0f} MiB, a worker {peaks[-1][1]:.0f}")
    for name, (small, large) in zip(("client", "worker"), zip(*peaks, strict=True), strict=True):
        bench.sheet.target(f"growth in a {name}'s memory", large / small, most=1.5)


def _parts(client: Any, command: list[object], rounds: int) -> Parts:
    """The median of each. The workers' processor time is shared out by the tasks' durations."""
    from distributed import get_task_stream

    def used() -> tuple[float, float]:
        workers = sum(client.run(time.process_time).values())
        return client.run_on_scheduler(time.process_time), workers

    # A scheduler ticks over even while it has nothing to do.
    before = used()
    time.sleep(_IDLE_SECONDS)
    idle, runs = (used()[0] - before[0]) / _IDLE_SECONDS, []
    for _ in range(rounds):
        before = used()
        with get_task_stream(client) as stream:
            timing = time_once(command)
            scheduler, workers = (x - y for x, y in zip(used(), before, strict=True))
        seconds, tasks = Counter[str](), Counter[str]()
        for task in stream.data:
            name = task["key"].partition("-")[0]
            seconds[name] += sum(x["stop"] - x["start"] for x in task["startstops"])
            tasks[name] += 1
        seconds = Counter({name: x * workers / seconds.total() for name, x in seconds.items()})
        runs.append(Parts(timing, scheduler - idle * timing.seconds, seconds, tasks))
    return Parts(
        sorted((run.client for run in runs), key=lambda x: x.cpu_seconds)[rounds // 2],
        median(run.scheduler_seconds for run in runs),
        Counter({name: median(run.seconds[name] for run in runs) for name in tasks}),
        tasks,
    )


@contextmanager
def _cluster(folder: Path) -> Iterator[Any]:
    from distributed import Client

    with ExitStack() as stack:

        def start(*arguments: object) -> None:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)

        file = folder / "scheduler.json"
        start("scheduler", "--port", 0, "--scheduler-file", file)
        for _ in range(WORKERS):
            options = ("--nthreads", 1, "--no-nanny", "--local-directory", folder)
            start("worker", "--scheduler-file", file, *options)
        client = stack.enter_context(Client(scheduler_file=str(file), set_as_default=False))
        client.wait_for_workers(WORKERS)
        yield client


def _compressed(posts: Path, count: int, folder: Path) -> Path:
    folder.mkdir()
    with posts.open("rb") as lines:
        for number in range(FILES):
            with igzip.open(folder / f"{number}.jsonl.gz", "wb") as file:
                file.writelines(islice(lines, count // FILES if number < FILES - 1 else None))
    return folder


def _outputs(folder: Path) -> dict[str, object]:
    from hashlib import file_digest

    found: dict[str, object] = {}
    for path in (folder / "scores.parquet", *(folder / "study").iterdir()):
        with path.open("rb") as file:
            is_record = path.name == "run.json"
            own = json.load(file) | {"finished": None} if is_record else None
            found[path.name] = own or file_digest(file, "sha256").digest()
    return found


def _line(name: str, *seconds: float) -> None:
    print(f"  {name:<46}" + "".join(f"{x:>8.2f} s" for x in seconds), flush=True)
