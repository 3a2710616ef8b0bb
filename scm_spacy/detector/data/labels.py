"""From answers to labels: what kind of head they make, and what each text's votes come to.

A head is binary if it is plain, or the user says, which labels mean yes. Otherwise each label is a
class. A text's soft label is each class's share of the votes, and its hard label is the majority.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import fsum, isclose

from scm_spacy.detector.data.annotations import UNNAMED, Answer, head_name, label_key
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import to_number
from scm_spacy.ratings.answers import truths_among

_STEREOTYPE = "stereotype"
_MOST_CLASSES = 100
#: Beside yes and no, other labels that are rarer than this are taken for slips.
_STRAY_SHARE = 0.05
Cats = dict[str, float]


@dataclass(frozen=True)
class LabelScheme:
    """The kind and labels of a head, as a corpus has them."""

    name: str
    #: `binary`, `exclusive` or `multi-label`.
    kind: str
    labels: list[str]
    #: Of a binary head: how far each label means yes, from 0 to 1.
    meanings: dict[str, float] = field(default_factory=dict)

    @property
    def cats(self) -> list[str]:
        """The keys of `doc.cats`, from which the detector tells the kind of head again."""
        if self.kind == "binary":
            return [self.name, f"not_{self.name}"]
        return [f"{self.name}{'=' if self.kind == 'exclusive' else ':'}{x}" for x in self.labels]

    def cats_of(self, answer: Answer) -> dict[str, float]:
        if self.kind == "binary":
            label = answer.labels[0]
            share = float(label) if answer.kind == "soft" else self.meanings[label]
            return {self.name: share, f"not_{self.name}": 1 - share}
        asked = (self.kind == "multi-label" and answer.asked) or self.labels
        pairs = zip(self.cats, self.labels, strict=True)
        return {cat: float(label in answer.labels) for cat, label in pairs if label in asked}


@dataclass(frozen=True)
class AggregatedLabel:
    """What the answers on one text come to, for one head."""

    #: The majority. A cat on which the votes are tied is absent.
    hard: Cats
    #: Each cat's share of the votes.
    soft: Cats
    #: Whether the rows of the text disagree.
    conflict: bool

    @property
    def outvoted(self) -> bool:
        """Whether the corpus's own hard label goes against its votes or its soft label."""
        return any(not value and self.soft.get(cat, 0) > 0.5 for cat, value in self.hard.items())

    @property
    def tied(self) -> bool:
        return len(self.hard) < len(self.soft)


def make_heads(
    answers: dict[str, list[Answer]],
    multi: set[str],
    positive: list[str],
    place: Callable[[int], str],
) -> dict[str, LabelScheme]:
    """The head for each key of `answers`. `place` gives the file and line of a row."""
    chosen = _positives(positive, {h: found for h, found in answers.items() if h not in multi})
    heads = {}
    for name, found in answers.items():
        if not found:
            warn(f"No row has a label for {name!r}, so it is left out.")
            continue
        stated = [answer for answer in found if answer.kind != "soft"]
        labels = sorted({label for answer in stated for label in (*answer.labels, *answer.asked)})
        # Plain `label` is taken for the stereotype, unless another column is.
        binary_name = _STEREOTYPE if name == UNNAMED and _STEREOTYPE not in answers else name
        meanings = None if name in multi else _meanings(binary_name, labels, chosen.get(name))
        if name in multi:
            heads[name] = LabelScheme(name, "multi-label", labels)
        elif meanings is not None:
            heads[name] = LabelScheme(binary_name, "binary", labels, meanings)
        else:
            _refuse_total(name, stated, place)
            _check_classes(name, binary_name, stated, place)
            heads[name] = LabelScheme(name, "exclusive", labels)
        if heads[name].kind != "binary" and len(labels) > _MOST_CLASSES:
            raise ScmError(
                f"{name!r} has {len(labels):,} different labels, such as {listing(labels, 3)}. "
                "Name the right column with --label-column."
            )
        for answer in found:
            if answer.kind == "soft" and (meanings is None or not _is_share(*answer.labels)):
                raise ScmError(
                    f"{place(answer.row)}: the soft label of {name!r} is {answer.labels[0]!r}. It "
                    "has to be the share of yes, from 0 to 1, of a binary label."
                )
    return heads


def _positives(given: list[str], answers: dict[str, list[Answer]]) -> dict[str, set[str]]:
    """The labels that `--positive` names, by head."""
    present = {
        head: {label_key(x) for answer in found for x in (*answer.labels, *answer.asked)}
        for head, found in answers.items()
    }
    chosen: dict[str, set[str]] = {}
    for one in given:
        head, _, label = one.partition("=")
        head = head_name(head)
        head = UNNAMED if head == _STEREOTYPE and head not in present else head
        heads, label = ([head], label) if label and head in present else (list(present), one)
        having = [head for head in heads if label_key(label) in present[head]]
        if not having:
            labels = sorted({label for head in heads for label in present[head]})
            raise ScmError(f"--positive is {one!r}, but the labels are {listing(labels, 20)}.")
        if len(having) > 1:
            raise ScmError(
                f"--positive {one} could be for {listing(having)}. Write {having[0]}={one}."
            )
        chosen.setdefault(having[0], set()).add(label_key(label))
    return chosen


def _meanings(name: str, labels: list[str], positive: set[str] | None) -> dict[str, float] | None:
    """How far each label means yes, or None if the head is not binary."""
    if positive:
        return {label: float(label_key(label) in positive) for label in labels}
    plain = _plain_meanings(name, labels)
    if len(plain) == len(labels):
        return plain
    # Beside the name of the head, as in `stereotype` and `neutral`, one other label is no.
    if len(labels) == 2 and [head_name(label) == name for label in labels].count(True) == 1:
        other = next(label for label in labels if head_name(label) != name)
        if other not in plain and name not in label_key(other).replace("anti-stereotype", ""):
            return plain | {other: 0.0}
    return None


def _plain_meanings(name: str, labels: list[str]) -> dict[str, float]:
    """How far each label means yes, for those that say so themselves."""
    meanings = {label: _meaning(name, label) for label in labels}
    found = {label: meaning for label, meaning in meanings.items() if meaning is not None}
    return found | {label: float(meant) for label, meant in truths_among(labels).items()}


def _meaning(name: str, label: str) -> float | None:
    word = label_key(label)
    if _is_share(word):
        return float(word)
    if head_name(word) == name:
        return 1.0
    return 0.0 if head_name(re.sub(r"^no[nt]?[\W_]*", "", word)) == name else None


def _is_share(label: str) -> bool:
    number = to_number(label)
    return number is not None and 0 <= number <= 1


def _refuse_total(name: str, answers: list[Answer], place: Callable[[int], str]) -> None:
    """Refuse a lone count among yes and no, or among words: it is likely a row of totals."""
    numbers = {label: to_number(label) for label in {answer.labels[0] for answer in answers}}
    counts = [one for one in answers if (numbers[one.labels[0]] or 0) > 1]
    if len({one.row for one in counts}) != 1:
        return
    label, others = counts[0].labels[0], [one.labels[0] for one in answers if one not in counts]
    # A 2 may well be a class, unless it is the number of ones.
    could_be_class = label == "2" and not ("0" in others and others.count("1") == 2)
    if others and not could_be_class:
        raise ScmError(
            f"{place(counts[0].row)}: {name!r} is {label}, though no other row has a number above "
            f"1. If this is a row of totals, delete it. Otherwise mend it, or give --missing "
            f"{label}."
        )


def _check_classes(
    name: str, binary_name: str, answers: list[Answer], place: Callable[[int], str]
) -> None:
    """Refuse an exclusive head that looks like a binary one with slips or unclear labels."""
    counts = Counter(answer.labels[0] for answer in answers)
    plain = _plain_meanings(binary_name, list(counts))
    others = [label for label in counts if label not in plain]
    strays = sum(counts[label] for label in others)
    numbers = all(to_number(label) is not None for label in counts)
    digits = {"0", "1"} <= set(counts) and not numbers
    if others and len(others) < len(counts) and (digits or strays < _STRAY_SHARE * len(answers)):
        first = next(answer for answer in answers if answer.labels[0] in others)
        message = (
            f"{place(first.row)}: {name!r} is {listing(first.labels)}, but most rows say yes or "
            f"no. Mend the {strays:,} with {listing(others)}, or give --missing for each."
        )
        if binary_name != _STEREOTYPE:
            warn(f"{message} For now, each label is a class.")
            return
        raise ScmError(f"{message} To keep each as a class, give --label-column kind=COLUMN.")
    if name == _STEREOTYPE or (binary_name == _STEREOTYPE and len(counts) <= 2):
        raise ScmError(
            f"{place(answers[0].row)}: it is not clear which of {listing(sorted(counts))} means a "
            "stereotype. Say which with --positive, or keep them as classes under another name, "
            "as in --label-column kind=COLUMN."
        )


def aggregate(head: LabelScheme, answers: list[Answer]) -> AggregatedLabel:
    """Aggregate a text's answers. The corpus's own hard or soft label wins over the votes."""
    given: dict[str, list[Cats]] = {}
    for answer in answers:
        given.setdefault(answer.kind, []).append(head.cats_of(answer))
    hard = next(given[kind] for kind in ("label", "vote", "soft") if kind in given)
    soft = next(given[kind] for kind in ("soft", "vote", "label") if kind in given)
    labels = given.get("label", [])
    conflict = any(cats != labels[0] for cats in labels)
    return AggregatedLabel(_majority(head, _shares(hard)), _shares(soft), conflict)


def _shares(votes: list[Cats]) -> Cats:
    if len(votes) == 1:
        return votes[0]
    cats = dict.fromkeys(cat for vote in votes for cat in vote)
    cast = {cat: [vote[cat] for vote in votes if cat in vote] for cat in cats}
    return {cat: fsum(values) / len(values) for cat, values in cast.items()}


def _majority(head: LabelScheme, shares: Cats) -> Cats:
    if head.kind == "multi-label":
        return {cat: float(share > 0.5) for cat, share in shares.items() if share != 0.5}
    most = max(shares.values())
    winners = {cat: float(isclose(share, most)) for cat, share in shares.items()}
    return winners if sum(winners.values()) == 1 else {}
