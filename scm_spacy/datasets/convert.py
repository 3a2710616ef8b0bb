"""A labelled corpus to the files that `spacy train` reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from scm_spacy.datasets import checks
from scm_spacy.datasets.context import context_of, joined, parse_levels
from scm_spacy.datasets.corpus import Corpus, Example, read_corpus
from scm_spacy.datasets.docbins import DOCBINS, Labelled, outputs, write_folder
from scm_spacy.datasets.folds import hold_out
from scm_spacy.datasets.options import Reading
from scm_spacy.datasets.splits import SPLITS, connect
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.record import new_record
from scm_spacy.io.sources import TablesInput
from scm_spacy.keywords import takes
from scm_spacy.ratings.outputs import check_outputs, short_paths

COMMAND = "data convert"


@dataclass(frozen=True, eq=False)
class Conversion:
    """The result of `convert_corpus`."""

    #: A row per cat, with its examples in each split.
    labels: pd.DataFrame
    #: A row per input row: the split and the Doc that it went to, or the reason that it did not.
    rows: pd.DataFrame
    #: What was read, the settings, the counts and the warnings.
    record: dict[str, Any]


@takes(Reading)
def convert_corpus(
    corpus: TablesInput,
    output: PathInput,
    *,
    context: str | Sequence[str] | None = None,
    fill: bool = True,
    titles: PathInput | None = None,
    soft: bool = False,
    dev_share: float = 0.1,
    seed: int = 0,
    language: str = "en",
    **reading: Any,
) -> Conversion:
    """Write `train.spacy`, `dev.spacy` and, if the corpus has a test split, `test.spacy`.

    `corpus` is paths or DataFrames: tables, or exports of Label Studio or Prodigy. `context` is
    some of `previous`, `parent`, `root` and `title`; with `fill`, a missing level is taken from
    the next one up. With `soft`, train holds the shares of the votes. Unless the corpus has a dev
    split, `dev_share` of train is drawn, in whole threads.
    """
    if not 0 < dev_share < 1:
        raise ScmError(f"--dev-share is {dev_share}. Give a share between 0 and 1, such as 0.1.")
    levels = None if context is None else parse_levels(context)
    options = Reading(**reading)
    if levels and options.context_column:
        raise ScmError("--context and --context-column both say what the context is. Give one.")
    folder = check_outputs(output, COMMAND, [*DOCBINS, "rows.csv"], corpus, titles)
    with logged_warnings() as warnings:
        loaded = read_corpus(corpus, options, titles)
        problems = checks.check_links(loaded, followed=bool(levels)) | checks.check_labels(loaded)
        drawn = _draw_dev(loaded, dev_share, seed)
        sides, reasons = _sides(loaded, soft)
        contexts, sources = _contexts(sides, levels, fill)
        problems |= checks.check_overlap(sides)
        labels = checks.count_labels(loaded, sides)
    rows = _rows(loaded, sides, reasons)
    settings: dict[str, Any] = {"context": levels, "fill": fill, "titles": titles, "soft": soft}
    settings |= {"dev_share": dev_share, "seed": seed, "language": language, **asdict(options)}
    record = new_record(
        COMMAND,
        warnings,
        inputs=loaded.files,
        settings=settings,
        heads=[asdict(head) | {"cats": head.cats} for head in loaded.heads],
        counts={
            "rows": len(rows),
            "examples": {split: len(examples) for split, examples in sides.items()},
            "further_rows": sum(len(example.rows) - 1 for example in contexts),
            "left_out": dict(Counter(filter(None, rows["reason"]))),
            "with_context": sum(map(bool, contexts.values())),
        },
        dev_drawn=drawn,
        context_sources=sources,
        problems={name: count for name, count in problems.items() if count},
        outputs=outputs(sides, "rows"),
    )
    docs = {
        split: [
            Labelled(x.post.text, contexts[x], x.cats(soft=soft and split == "train")) for x in side
        ]
        for split, side in sides.items()
    }
    write_folder(folder, docs, {"rows": rows}, record, language)
    return Conversion(labels, rows, record)


def _draw_dev(corpus: Corpus, share: float, seed: int) -> bool:
    """Move some of train to dev, unless there is a dev split.

    Neither `soft` nor the context has a say, so that models trained with and without them are
    scored on the same texts.
    """
    usable = [example for example in corpus.examples if example.post.text and example.cats()]
    if any(example.split == "dev" for example in usable):
        return False
    train = [x for x in corpus.examples if x.split == "train" and x.post.text and x.verdicts]
    sizes = Counter(example.thread for example in train)
    # Copies of a text stay together too, except in threads, which every "Yes" would chain up.
    groups = connect([[x.thread if sizes[x.thread] > 1 else checks.same_text(x)] for x in train])
    single = {cat for head in corpus.heads if head.kind != "multi-label" for cat in head.cats}
    classes = [next((c for c, v in x.cats().items() if v and c in single), "") for x in train]
    chosen = hold_out(groups, list(map(checks.same_text, train)), classes, share, seed)
    for example, group in zip(train, groups, strict=True):
        if group in chosen:
            example.split = "dev"
    taken, wanted = sum(group in chosen for group in groups), share * len(train)
    if taken and abs(taken - wanted) > max(wanted / 2, len(set(classes))):
        warn(f"dev has {taken:,} of {len(train):,} examples: the threads allow no nearer share.")
    return True


def _sides(corpus: Corpus, soft: bool) -> tuple[dict[str, list[Example]], dict[Example, str]]:
    """The examples of each split, and why the others are left out."""
    sides: dict[str, list[Example]] = {split: [] for split in SPLITS}
    reasons = {}
    for example in corpus.examples:
        if not example.post.text:
            reasons[example] = "no text"
        elif not example.cats(soft=soft and example.split == "train"):
            reasons[example] = "tied votes" if example.verdicts else "no label"
        else:
            sides[example.split].append(example)
    for reason in ("no text", "no label"):
        rows = [row for x, why in reasons.items() if why == reason for row in x.rows]
        checks.report(f"Rows left out with {reason}", [corpus.rows[row] for row in rows])
    files = listing(file["file"] for file in corpus.files)
    if not sides["train"]:
        raise ScmError(
            f"{files}: no row for train has both a text and a label. Check --label-column, or give "
            "--ignore-split if all the rows are marked dev or test."
        )
    if not sides["dev"]:
        raise ScmError(
            f"{files}: there are too few separate texts or threads to set any aside for dev. Add "
            "more, or mark some rows as dev in a column 'split'."
        )
    if soft and all(x.cats() == x.cats(soft=True) for x in sides["train"]):
        warn("--soft changes nothing: no text in train has votes that differ.")
    return {split: examples for split, examples in sides.items() if examples}, reasons


def _contexts(
    sides: dict[str, list[Example]], levels: list[str] | None, fill: bool
) -> tuple[dict[Example, str], dict[str, dict[str, int]]]:
    """Each example's context, and how often each level was taken from which."""
    examples = [example for side in sides.values() for example in side]
    if levels is None:
        return {example: joined(example.given) for example in examples}, {}
    found = {x: context_of(x.post, x.message, levels, fill=fill) for x in examples}
    sources = {
        level: dict(Counter(taken[at] for _, taken in found.values()).most_common())
        for at, level in enumerate(levels)
    }
    for level, counts in sources.items():
        if level not in counts:
            raise ScmError(
                f"--context asks for {level!r}, but no text has one. "
                + {
                    "previous": "It needs the columns 'comment_id' and 'sentence_pos'.",
                    "title": "It needs a column 'title' or 'hoax', or --titles for DETESTS-Dis.",
                }.get(level, "Name the reply links with --id-column and --parent-column.")
            )
    return {example: text for example, (text, _) in found.items()}, sources


def _rows(
    corpus: Corpus, sides: dict[str, list[Example]], reasons: dict[Example, str]
) -> pd.DataFrame:
    docs = {x: (split, at) for split, side in sides.items() for at, x in enumerate(side)}
    owners = {row: example for example in corpus.examples for row in example.rows}
    rows, files = [], short_paths([file["file"] for file in corpus.files])
    for row, post in enumerate(corpus.rows):
        x = owners[row]
        place = docs.get(x, ("", None))
        rows.append((files[post.file], post.line, post.id, x.thread, *place, reasons.get(x, "")))
    columns = ["file", "line", "id", "thread", "split", "doc", "reason"]
    return pd.DataFrame(rows, columns=columns).astype({"doc": "Int64"})
