"""Measure speed and memory as ratios within one run. Exits with 1 if a target is missed."""

import argparse
import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import clusters, corpus, detector, documents, languages, portrayal, ratings
from benchmarks.measure import Sheet, Timing, side_by_side, time_once

ROOT = Path(__file__).parents[2]
RELEASE = "ee2db2c"
SAMPLE = ROOT / "examples" / "invented_posts.csv"
GIB = 1024


@dataclass
class Bench:
    folder: Path
    texts: list[str]
    size: int
    rounds: int
    sheet: Sheet

    @property
    def lexicon(self) -> Path:
        return self.folder / "lexicon.tsv"

    def posts(self, count: int) -> Path:
        path = self.folder / f"posts-{count}.jsonl"
        if not path.exists():
            corpus.write_posts(path, self.texts, count)
        return path

    def score(self, posts: Path, *options: str) -> list[object]:
        output = self.folder / "scores.parquet"
        return ["scm", "score", posts, "--lexicon", self.lexicon, "-o", output, *options]

    def coterms(self, posts: Path) -> list[object]:
        targets = [f"--target={word}" for word in corpus.targets(self.texts, 20)]
        options = ["--by=year", "--by=country", "--lexicon", self.lexicon]
        return ["scm", "coterms", posts, *targets, *options, "-o", self.folder / "study"]

    def peer(self, name: str, posts: Path, count: int) -> list[object]:
        script = Path(__file__).with_name("peers.py")
        return [sys.executable, script, name, posts, self.lexicon, count]


def speed(bench: Bench) -> None:
    """Whole processes on the same file."""
    size, posts, sheet = bench.size, bench.posts(bench.size), bench.sheet
    table = posts.with_suffix(".csv")
    corpus.write_csv_posts(table, bench.texts, size)
    commands = {
        "scm score, to Parquet": bench.score(posts),
        "scm score, the same posts as CSV": bench.score(table),
        "scm coterms, 20 targets by year and country": bench.coterms(posts),
        "plain loop": bench.peer("plain", posts, size),
        "only reading (pyarrow, all cores)": bench.peer("read_only", posts, size),
    }
    timings = side_by_side(commands, bench.rounds)
    for name, timing in timings.items():
        sheet.row(name, timing, size)
    for name, label in (("spacy_dict", "spacy.blank and a dict"), ("vader", "VADER")):
        start, part = (time_once(bench.peer(name, posts, count)) for count in (1, size // 30))
        whole = Timing(start.seconds + 30 * (part.seconds - start.seconds), part.mib)
        sheet.row(f"{label} (from 1/30 of the posts)", whole, size)
    ours, from_csv, coterms, plain, _ = timings.values()
    sheet.target("scm score, times the plain loop", plain.seconds / ours.seconds, least=9)
    sheet.target("CSV time / JSON lines time", from_csv.seconds / ours.seconds, most=1.3)
    sheet.target("coterms time / score time", coterms.seconds / ours.seconds, most=2)
    sheet.target("peak memory, GiB", max(ours.mib, from_csv.mib, coterms.mib) / GIB, most=1)
    table.unlink()


def memory(bench: Bench) -> None:
    """Peak memory at a tenth of the size and at the full size."""
    for name, command in (("score", bench.score), ("coterms", bench.coterms)):
        small, large = (time_once(command(bench.posts(bench.size // part))) for part in (10, 1))
        bench.sheet.row(f"scm {name}, {bench.size // 10:,} posts", small)
        bench.sheet.row(f"scm {name}, {bench.size:,} posts", large)
        bench.sheet.target("growth in memory", large.mib / small.mib, most=1.5)
    posts, packed = bench.posts(bench.size), bench.folder / "posts.jsonl.zst"
    corpus.compress_with_long_window(posts, packed)
    others = {
        "scm score --drop-duplicate-texts": bench.score(posts, "--drop-duplicate-texts"),
        "scm score --polar": bench.score(posts, "--polar"),
        "scm score, zstd with a 2 GiB window": bench.score(packed),
    }
    for name, timing in side_by_side(others, 1).items():
        bench.sheet.row(name, timing, bench.size)


def copies(bench: Bench) -> None:
    """A study against release 0.1.0, which did not look for copies. It needs the git history."""
    old = bench.folder / "release"
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(old, filter="data")
    (old / "lexicons").rename(old / "scm_spacy" / "lexicons")
    compileall.compile_dir(old / "scm_spacy", quiet=1)
    released = ["env", f"PYTHONPATH={old}", sys.executable, "-P", "-m", "scm_spacy"]
    own_folder = ["-o", bench.folder / "released-study"]
    time_once([*released, *bench.coterms(bench.posts(100))[1:-2], *own_folder])
    tenth, copied = (bench.folder / f"copied-{part}.jsonl" for part in (10, 1))
    corpus.write_copied_posts(tenth, bench.texts, bench.size // 10)
    corpus.write_copied_posts(copied, bench.texts, bench.size)
    for name, posts in (("distinct posts", bench.posts(bench.size)), ("40% retweets", copied)):
        command = bench.coterms(posts)
        earlier = [*released, *command[1:-2], *own_folder]
        commands = {name: command, f"{name}, release 0.1.0": earlier}
        timings = side_by_side(commands, bench.rounds)
        for label, timing in timings.items():
            bench.sheet.row(label, timing, bench.size)
        ours, theirs = timings.values()
        bench.sheet.target("time / that of 0.1.0", ours.seconds / theirs.seconds, most=1.3)
    small = time_once(bench.coterms(tenth))
    bench.sheet.row(f"40% retweets, {bench.size // 10:,} posts", small)
    bench.sheet.target("growth in memory", ours.mib / small.mib, most=1.5)


def cluster(bench: Bench) -> None:
    """A Dask cluster of two workers with a thread each, all on this machine."""
    clusters.compare(bench, bench.posts(bench.size))


def full_tweets(bench: Bench) -> None:
    """Full Twitter v1.1 records."""
    path, count = bench.folder / "tweets.jsonl", bench.size // 3
    corpus.write_full_tweets(path, bench.texts, count)
    print(f"  {count:,} records of {path.stat().st_size / count:,.0f} bytes on average")
    commands = {
        "scm score": bench.score(path),
        "scm score, gzipped": bench.score(Path(f"{path}.gz")),
        "json.loads loop, with no scoring": bench.peer("json_loads", path, count),
    }
    timings = side_by_side(commands, bench.rounds)
    for name, timing in timings.items():
        bench.sheet.row(name, timing, count)
    ours, _, loop = timings.values()
    bench.sheet.target("scm score, times the loop", loop.seconds / ours.seconds, least=5)
    path.unlink()


def component(bench: Bench) -> None:
    """Time in nlp.pipe, on posts that the tokenizer has not seen."""
    count = min(len(bench.texts), bench.size) if len(bench.texts) > 10_000 else 50_000
    command = bench.peer("component", bench.posts(count), count)
    runs = [time_once(command) for _ in range(bench.rounds)]
    pairs = sorted(
        (tuple(map(float, run.output.split())) for run in runs), key=lambda x: x[1] / x[0]
    )
    (blank, scoring), timed = pairs[len(pairs) // 2], runs[0]
    bench.sheet.row("blank pipeline", Timing(blank, timed.mib), count)
    bench.sheet.row("with scm_lexicon", Timing(scoring, timed.mib), count)
    bench.sheet.target("added time, %", 100 * (scoring / blank - 1), most=25)


def startup(bench: Bench) -> None:
    """A hundred posts, against spaCy's start with spacy-transformers installed."""
    commands: dict[str, list[object]] = {
        "scm score": bench.score(bench.posts(100)),
        'spacy.blank("en")': [sys.executable, "-c", "import spacy; spacy.blank('en')"],
    }
    timings = side_by_side(commands, 2 * bench.rounds + 1)
    for name, timing in timings.items():
        bench.sheet.row(name, timing)
    ours, theirs = timings.values()
    bench.sheet.target("share of spaCy's start", ours.seconds / theirs.seconds, most=1 / 3)


def first_run(bench: Bench) -> None:
    """With no compiled code, no tables and no list of fonts in any cache, and then again."""
    targets = SAMPLE.with_name("targets.txt")
    study = ["scm", "coterms", SAMPLE, "--targets", targets, "-o", bench.folder / "first"]
    commands = {"the README's study": study, "scm score": bench.score(bench.posts(bench.size))}
    for name, command in commands.items():
        pairs = []
        for _ in range(bench.rounds):
            with TemporaryDirectory(dir=bench.folder) as cache:
                names = ("NUMBA_CACHE_DIR", "SCM_SPACY_CACHE", "MPLCONFIGDIR")
                fresh = ["env", *(f"{variable}={cache}" for variable in names), *command]
                pairs.append((time_once(fresh), time_once(fresh)))
        first, later = sorted(pairs, key=lambda x: x[0].seconds / x[1].seconds)[len(pairs) // 2]
        bench.sheet.row(f"{name}, first run", first)
        bench.sheet.row(f"{name}, second run", later)
        bench.sheet.target("first / second", first.seconds / later.seconds, most=4)


def linear(bench: Bench) -> None:
    """Time at three sizes, the largest ten times the full size."""
    sizes = [bench.size, 3 * bench.size, 10 * bench.size]
    for name, command in (("score", bench.score), ("coterms", bench.coterms)):
        timings = [time_once(command(bench.posts(size))) for size in sizes]
        for size, timing in zip(sizes, timings, strict=True):
            bench.sheet.row(f"scm {name}, {size:,} posts", timing, size)
        growth = timings[-1].seconds / timings[0].seconds / 10
        bench.sheet.target("time per post, largest / smallest", growth, most=1.2)


def long_texts(bench: Bench) -> None:
    """Studies by sentence, of 16 bytes for each post of the full size: 50 MB by default."""
    targets = [f"--target={word}" for word in corpus.targets(bench.texts, 3)]
    options: list[object] = [*targets, "--lexicon", bench.lexicon]
    documents.compare(bench.folder, bench.texts, 16 * bench.size, options, bench.sheet)


def other_languages(bench: Bench) -> None:
    """The bundled lexicons, each on posts of words drawn by their frequency in its language."""
    languages.compare(bench.folder, bench.size, bench.rounds, bench.sheet)


def reliability(bench: Bench) -> None:
    """1,000 split-half trials on 26,000 items and 300,000 invented ratings."""
    ratings.ratings(bench.folder, bench.rounds, bench.sheet)


def detection(bench: Bench) -> None:
    """Training and detection with all-MiniLM-L6-v2."""
    detector.compare(bench.folder, bench.texts, bench.rounds, bench.sheet)


def ready_detection(bench: Bench) -> None:
    """The ready-trained detector, against stock spaCy on the same encoder."""
    detector.compare_ready(bench.folder, bench.texts, bench.rounds, bench.sheet)


def portray(bench: Bench) -> None:
    """The ready-trained portrayal model, as whole processes."""
    portrayal.compare(bench.folder, bench.texts, bench.rounds, bench.sheet)


PARTS = {
    part.__name__: part
    for part in (
        speed,
        memory,
        copies,
        cluster,
        full_tweets,
        long_texts,
        other_languages,
        component,
        startup,
        first_run,
        reliability,
        detection,
        ready_detection,
        portray,
        linear,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("tweets", nargs="*", help="real posts to cycle, in any format scm reads")
    parser.add_argument("--posts", type=int, default=3_100_000, help="the full size")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="default: all but linear")
    parser.add_argument("--folder", help="where to make the files (7 GB; 25 GB with linear)")
    arguments = parser.parse_args()
    if not arguments.tweets:
        print("No tweets were given, so the invented sample is used. It flatters every tool.")
    # As pip does for a plain install. An editable one may otherwise compile at every start.
    compileall.compile_dir(ROOT / "scm_spacy", quiet=1)
    with TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)
        # In a child process, because each timed process inherits this one's peak memory.
        time_once(
            [
                "scm",
                "score",
                *(arguments.tweets or [SAMPLE]),
                "--keep=text",
                "-o",
                folder / "texts.jsonl",
            ]
        )
        with (folder / "texts.jsonl").open(encoding="utf-8") as file:
            texts = [json.loads(line)["text"] or "" for line in file]
        bench = Bench(folder, texts, arguments.posts, arguments.rounds, Sheet())
        corpus.write_lexicon(bench.lexicon, texts)
        time_once(bench.coterms(bench.posts(100)))  # Compiles the kernels, which is done once.
        print(f"{len(texts):,} texts, {arguments.posts:,} posts, {os.cpu_count()} cores")
        for part in arguments.only or [part for part in PARTS if part != "linear"]:
            print(f"\n{part}. {PARTS[part].__doc__}", flush=True)
            PARTS[part](bench)
    sys.exit(bench.sheet.missed > 0)


main()
