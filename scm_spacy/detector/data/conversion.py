"""Count and report what would make a model's scores mislead.

A labelled corpus to the files that `spacy train` reads.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from scm_spacy.detector.data.corpus import Corpus, Example, read_corpus
from scm_spacy.detector.data.docbins import DOCBINS, Labelled, outputs, write_folder
from scm_spacy.detector.data.folds import hold_out
from scm_spacy.detector.data.sheets import SPLITS, Reading, rounded_id_message
from scm_spacy.detector.data.threads import (
    Post,
    connect,
    context_of,
    joined,
    parse_levels,
    text_key,
)
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput, short_paths
from scm_spacy.io.outputs import check_outputs, new_record
from scm_spacy.io.tables.sources import TablesInput
from scm_spacy.keywords import takes

_LINKS = {
    "missing_parent": "Posts whose parent is not in the input",
    "ambiguous_parent": "Posts whose parent's id is that of several posts, so that none is taken",
    "missing_root": "Posts whose root is not in the input",
    "cycle": "Posts whose replies go round in a cycle, so that their links are cut",
}


def same_text(example: Example) -> str:
    return text_key(example.post.text)


def report(what: str, posts: Sequence[Post], cure: str = "") -> int:
    if posts:
        warn(f"{what}: {len(posts):,}, the first in {posts[0].place}. {cure}".strip())
    return len(posts)


def check_links(corpus: Corpus, *, followed: bool) -> dict[str, int]:
    """Broken links are always counted, and warned of if the context is `followed` along them."""
    if message := rounded_id_message(corpus.rows):
        if followed and any(post.parent_id and not post.parent_text for post in corpus.rows):
            raise ScmError(message)
        warn(message)
    counts = {}
    messages = dict.fromkeys(one.message for one in corpus.examples if not one.post.parent_text)
    for fault, what in _LINKS.items():
        posts = [one.first for one in messages if one.fault == fault]
        counts[fault] = report(what, posts) if followed or fault == "cycle" else len(posts)
    return counts


def check_labels(corpus: Corpus) -> dict[str, int]:
    examples = [example for example in corpus.examples if example.post.text]
    repeats = [corpus.rows[row] for row in corpus.repeats]
    counts = {
        "repeated_answers": report(
            "Rows in which a rater labels a text again", repeats, "The first label counts."
        )
    }
    for head in corpus.heads:
        name = head.name
        labelled = [example for example in examples if name in example.verdicts]
        # Raters are expected to disagree.
        if not corpus.has_raters:
            counts[f"{name}: conflicting_rows"] = report(
                f"Posts whose rows have conflicting labels for {name!r}",
                [one.post for one in labelled if one.verdicts[name].conflict],
                "Each row counts as a vote.",
            )
        counts[f"{name}: ties"] = report(
            f"Texts whose votes on {name!r} are tied",
            [one.post for one in labelled if one.verdicts[name].tied],
            "They have no hard label there.",
        )
        counts[f"{name}: outvoted"] = report(
            f"Texts whose label for {name!r} goes against their votes or soft label",
            [one.post for one in labelled if one.verdicts[name].outvoted],
            "The label stands, unless you give --soft.",
        )
        twins = defaultdict(list)
        for one in labelled:
            post = one.post
            setting = (post.thread, post.parent_id, post.parent_text, post.root_text, post.title)
            if one.verdicts[name].hard:
                twins[same_text(one), one.given, setting].append(one)
        counts[f"{name}: conflicting_copies"] = report(
            f"Texts that occur again with a conflicting label for {name!r}",
            [
                first.post
                for first, *rest in twins.values()
                if any(one.verdicts[name].hard != first.verdicts[name].hard for one in rest)
            ],
            "Each copy keeps its own label. If they are votes on one text, name the column that "
            "they share with --id-column.",
        )
    return counts


def check_overlap(sides: dict[str, list[Example]]) -> dict[str, int]:
    """The threads and texts that two splits share."""
    counts = {}
    for ours, theirs in combinations(sides, 2):
        threads, texts = (
            len(set(map(key, sides[ours])) & set(map(key, sides[theirs])))
            for key in (lambda example: example.thread, same_text)
        )
        counts[f"{ours} and {theirs}: shared_threads"] = threads
        counts[f"{ours} and {theirs}: shared_texts"] = texts
        if ours == "train" and (threads or texts):
            shared = {"threads": threads, "texts": texts}
            parts = " and ".join(f"{n:,} of their {what}" for what, n in shared.items() if n)
            warn(f"train and {theirs} share {parts}, so scores on {theirs} may be too high.")
    return counts


def count_labels(corpus: Corpus, sides: dict[str, list[Example]]) -> pd.DataFrame:
    """A row per cat, with the examples of each split that have it as their hard label."""
    rows = []
    for head in corpus.heads:
        hard = {
            split: [one.verdicts[head.name].hard for one in examples if head.name in one.verdicts]
            for split, examples in sides.items()
        }
        counts = {
            cat: {
                split: int(sum(one.get(cat, 0) for one in hard.get(split, []))) for split in SPLITS
            }
            for cat in head.cats
        }
        rows += [{"head": head.name, "kind": head.kind, "label": c, **n} for c, n in counts.items()]
        for split in sides:
            if empty := [cat for cat in head.cats if not counts[cat][split]]:
                verb = "learnt" if split == "train" else "scored there"
                warn(f"{split} has no example of {listing(empty)}, which cannot be {verb}.")
        always = [cat for cat in head.cats if all(one.get(cat, 1) for one in hard["train"])]
        if head.kind == "multi-label" and always:
            warn(f"train has no example without {listing(always)}. Write 0, not nothing, for no.")
    return pd.DataFrame(rows)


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
        problems = check_links(loaded, followed=bool(levels)) | check_labels(loaded)
        drawn = _draw_dev(loaded, dev_share, seed)
        sides, reasons = _sides(loaded, soft)
        contexts, sources = _contexts(sides, levels, fill)
        problems |= check_overlap(sides)
        labels = count_labels(loaded, sides)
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
    groups = connect([[x.thread if sizes[x.thread] > 1 else same_text(x)] for x in train])
    single = {cat for head in corpus.heads if head.kind != "multi-label" for cat in head.cats}
    classes = [next((c for c, v in x.cats().items() if v and c in single), "") for x in train]
    chosen = hold_out(groups, list(map(same_text, train)), classes, share, seed)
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
        report(f"Rows left out with {reason}", [corpus.rows[row] for row in rows])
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
