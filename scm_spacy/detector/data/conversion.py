"""Turn the examples of a corpus into train, dev and test, for `scm data convert`.

Nothing is dropped in silence. Each input row is accounted for, and whatever would make a model's
scores mislead is counted: broken links, conflicting labels, and threads or texts in two splits.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from scm_spacy.detector.data.corpus import Corpus, Example
from scm_spacy.detector.data.folds import hold_out
from scm_spacy.detector.data.sheets import SPLITS, check_ids
from scm_spacy.detector.data.threads import Post, connected_groups, context_of, joined, text_key
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import short_paths

_LINK_FAULTS = {
    "missing_parent": "Posts whose parent is not in the input",
    "ambiguous_parent": "Posts whose parent's id is that of several posts, so that none is taken",
    "missing_root": "Posts whose root is not in the input",
    "cycle": "Posts whose replies go round in a cycle, so that their links are cut",
}
#: The examples of each split.
Splits = dict[str, list[Example]]


@dataclass(frozen=True, eq=False)
class Conversion:
    """The result of `convert_corpus`.

    Attributes:
        labels: A row for each label, with its `head`, `kind` and examples in each split.
        rows: A row for each input row: its `file`, `line`, `id` and `thread`, and the `split` and
            `doc` that it went to, or the `reason` that it was left out.
        record: What `run.json` holds: the columns read, the settings, counts and warnings.
    """

    labels: pd.DataFrame
    rows: pd.DataFrame
    record: dict[str, Any]


def draw_dev(corpus: Corpus, share: float, seed: int) -> bool:
    """Move some of train to dev, unless there is a dev split.

    The draw does not depend on `soft` or the context, so that models trained with and without
    them are scored on the same texts.
    """
    usable = [example for example in corpus.examples if example.post.text and example.cats()]
    if any(example.split == "dev" for example in usable):
        return False
    train = [x for x in corpus.examples if x.split == "train" and x.post.text and x.labels]
    sizes = Counter(example.thread for example in train)
    # Copies of a text stay together too, but not in threads: a common "Yes" would join them all.
    groups = connected_groups([[x.thread if sizes[x.thread] > 1 else _text_key(x)] for x in train])
    single = {cat for head in corpus.heads if head.kind != "multi-label" for cat in head.cats}
    classes = [next((c for c, v in x.cats().items() if v and c in single), "") for x in train]
    chosen = hold_out(groups, list(map(_text_key, train)), classes, share, seed)
    for example, group in zip(train, groups, strict=True):
        if group in chosen:
            example.split = "dev"
    taken, wanted = sum(group in chosen for group in groups), share * len(train)
    if taken and abs(taken - wanted) > max(wanted / 2, len(set(classes))):
        warn(f"dev has {taken:,} of {len(train):,} examples: the threads allow no nearer share.")
    return True


def usable_examples(corpus: Corpus, soft: bool) -> tuple[Splits, dict[Example, str]]:
    """The examples of each split, and why the others are left out."""
    splits: Splits = {split: [] for split in SPLITS}
    reasons = {}
    for example in corpus.examples:
        if not example.post.text:
            reasons[example] = "no text"
        elif not example.targets(soft):
            reasons[example] = "tied votes" if example.labels else "no label"
        else:
            splits[example.split].append(example)
    for reason in ("no text", "no label"):
        rows = [row for x, why in reasons.items() if why == reason for row in x.rows]
        _report(f"Rows left out with {reason}", [corpus.rows[row] for row in rows])
    files = listing(file["file"] for file in corpus.files)
    if not splits["train"]:
        raise ScmError(
            f"{files}: no row for train has both a text and a label. Check --label-column, or give "
            "--ignore-split if all the rows are marked dev or test."
        )
    if not splits["dev"]:
        raise ScmError(
            f"{files}: there are too few separate texts or threads to set any aside for dev. Add "
            "more, or mark some rows as dev in a column 'split'."
        )
    if soft and all(x.cats() == x.cats(soft=True) for x in splits["train"]):
        warn("--soft changes nothing: no text in train has votes that differ.")
    return {split: examples for split, examples in splits.items() if examples}, reasons


def find_contexts(
    splits: Splits, levels: list[str] | None, fill: bool
) -> tuple[dict[Example, str], dict[str, dict[str, int]]]:
    """Each example's context, and how often each level was taken from which."""
    examples = [example for split in splits for example in splits[split]]
    if levels is None:
        return {example: joined(example.given_contexts) for example in examples}, {}
    found = {x: context_of(x.post, x.message, levels, fill=fill) for x in examples}
    sources = {
        level: dict(Counter(taken[at] for _, taken in found.values()).most_common())
        for at, level in enumerate(levels)
    }
    for level, counts in sources.items():
        if level not in counts:
            advice = {
                "previous": "It needs the columns 'comment_id' and 'sentence_pos'.",
                "title": "It needs a column 'title' or 'hoax', or --titles for DETESTS-Dis.",
            }.get(level, "Name the reply links with --id-column and --parent-column.")
            raise ScmError(f"--context asks for {level!r}, but no text has one. {advice}")
    return {example: text for example, (text, _) in found.items()}, sources


def account_for_rows(corpus: Corpus, splits: Splits, reasons: dict[Example, str]) -> pd.DataFrame:
    """A row for each input row, with the Doc that it became or the reason that it did not."""
    docs = {x: (split, at) for split in splits for at, x in enumerate(splits[split])}
    owners = {row: example for example in corpus.examples for row in example.rows}
    rows, files = [], short_paths([file["file"] for file in corpus.files])
    for row, post in enumerate(corpus.rows):
        x = owners[row]
        place = docs.get(x, ("", None))
        rows.append((files[post.file], post.line, post.id, x.thread, *place, reasons.get(x, "")))
    columns = ["file", "line", "id", "thread", "split", "doc", "reason"]
    return pd.DataFrame(rows, columns=columns).astype({"doc": "Int64"})


def count_labels(corpus: Corpus, splits: Splits) -> pd.DataFrame:
    """A row for each cat, with the examples of each split that have it as their hard label."""
    rows = []
    for head in corpus.heads:
        hard = {
            split: [
                x.labels[head.name].hard for x in splits.get(split, []) if head.name in x.labels
            ]
            for split in SPLITS
        }
        for cat in head.cats:
            counts = [int(sum(cats.get(cat, 0) for cats in hard[split])) for split in SPLITS]
            rows.append((head.name, head.kind, cat, *counts))
        for split in splits:
            empty = [cat for cat in head.cats if not any(x.get(cat) for x in hard[split])]
            if empty:
                verb = "learnt" if split == "train" else "scored there"
                warn(f"{split} has no example of {listing(empty)}, which cannot be {verb}.")
        always = [cat for cat in head.cats if all(cats.get(cat, 1) for cats in hard["train"])]
        if head.kind == "multi-label" and always:
            warn(f"train has no example without {listing(always)}. Write 0, not nothing, for no.")
    return pd.DataFrame(rows, columns=["head", "kind", "label", *SPLITS])


def check_links(corpus: Corpus, *, followed: bool) -> dict[str, int]:
    """Count the broken links, and warn of them if they are `followed` to find the context."""
    has_links = any(post.parent_id and not post.parent_text for post in corpus.rows)
    check_ids(corpus.rows, strict=followed and has_links)
    counts = {}
    messages = dict.fromkeys(one.message for one in corpus.examples if not one.post.parent_text)
    for fault, what in _LINK_FAULTS.items():
        posts = [one.first for one in messages if one.fault == fault]
        counts[fault] = _report(what, posts) if followed or fault == "cycle" else len(posts)
    return counts


def check_labels(corpus: Corpus) -> dict[str, int]:
    """Count, and warn of, labels that are repeated, tied or in conflict."""
    examples = [example for example in corpus.examples if example.post.text]
    repeats = [corpus.rows[row] for row in corpus.repeats]
    counts = {
        "repeated_answers": _report(
            "Rows in which a rater labels a text again", repeats, "The first label counts."
        )
    }
    for head in corpus.heads:
        name = head.name
        labelled = [example for example in examples if name in example.labels]
        # Raters are expected to disagree.
        if not corpus.has_raters:
            counts[f"{name}: conflicting_rows"] = _report(
                f"Posts whose rows have conflicting labels for {name!r}",
                [one.post for one in labelled if one.labels[name].conflict],
                "Each row counts as a vote.",
            )
        counts[f"{name}: ties"] = _report(
            f"Texts whose votes on {name!r} are tied",
            [one.post for one in labelled if one.labels[name].tied],
            "They have no hard label there.",
        )
        counts[f"{name}: outvoted"] = _report(
            f"Texts whose label for {name!r} goes against their votes or soft label",
            [one.post for one in labelled if one.labels[name].outvoted],
            "The label stands, unless you give --soft.",
        )
        copies = defaultdict(list)
        for one in labelled:
            post = one.post
            setting = (post.thread, post.parent_id, post.parent_text, post.root_text, post.title)
            if one.labels[name].hard:
                copies[_text_key(one), one.given_contexts, setting].append(one)
        counts[f"{name}: conflicting_copies"] = _report(
            f"Texts that occur again with a conflicting label for {name!r}",
            [
                first.post
                for first, *rest in copies.values()
                if any(one.labels[name].hard != first.labels[name].hard for one in rest)
            ],
            "Each copy keeps its own label. If they are votes on one text, name the column that "
            "they share with --id-column.",
        )
    return counts


def check_overlap(splits: Splits) -> dict[str, int]:
    """Count the threads and texts that each two splits share."""
    counts: dict[str, int] = {}
    for first, second in combinations(splits, 2):
        threads = {x.thread for x in splits[first]} & {x.thread for x in splits[second]}
        texts = set(map(_text_key, splits[first])) & set(map(_text_key, splits[second]))
        shared = {"threads": len(threads), "texts": len(texts)}
        counts |= {f"{first} and {second}: shared_{what}": n for what, n in shared.items()}
        if first == "train" and (threads or texts):
            parts = " and ".join(f"{n:,} of their {what}" for what, n in shared.items() if n)
            warn(f"train and {second} share {parts}, so scores on {second} may be too high.")
    return counts


def _report(what: str, posts: Sequence[Post], advice: str = "") -> int:
    """Warn of the posts, if there are any, and return their number."""
    if posts:
        warn(f"{what}: {len(posts):,}, the first in {posts[0].place}. {advice}".strip())
    return len(posts)


def _text_key(example: Example) -> str:
    return text_key(example.post.text)
