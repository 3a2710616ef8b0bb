"""Decide what kind of head a set of labels makes, and what its cats are called.

From the answers on one text to its hard and its soft label.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import fsum, isclose

from scm_spacy.detector.data.annotations import UNNAMED, Answer, folded, head_name
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import to_number
from scm_spacy.ratings.answers import truths_among

STEREOTYPE = "stereotype"
_MOST_CLASSES = 100
# Beside yes and no, other labels that are this rare are slips.
_STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Head:
    name: str
    #: `binary`, `exclusive` or `multi-label`.
    kind: str
    labels: list[str]
    #: Of a binary head: how far each label means yes, from 0 to 1.
    meanings: dict[str, float] = field(default_factory=dict)

    @property
    def cats(self) -> list[str]:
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


def make_heads(
    answers: dict[str, list[Answer]],
    multi: set[str],
    positive: list[str],
    place: Callable[[int], str],
) -> dict[str, Head]:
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
        own = STEREOTYPE if name == UNNAMED and STEREOTYPE not in answers else name
        if name in multi:
            heads[name] = Head(name, "multi-label", labels)
        elif (meanings := _meanings(own, labels, chosen.get(name))) is not None:
            heads[name] = Head(own, "binary", labels, meanings)
        else:
            _refuse_total(name, stated, place)
            _check_classes(name, own, stated, place)
            heads[name] = Head(name, "exclusive", labels)
        if heads[name].kind != "binary" and len(labels) > _MOST_CLASSES:
            raise ScmError(
                f"{name!r} has {len(labels):,} different labels, such as {listing(labels, 3)}. "
                "Name the right column with --label-column."
            )
        for answer in found:
            if answer.kind == "soft" and not (
                heads[name].kind == "binary" and _is_share(*answer.labels)
            ):
                raise ScmError(
                    f"{place(answer.row)}: the soft label of {name!r} is {answer.labels[0]!r}. It "
                    "has to be the share of yes, from 0 to 1, of a binary label."
                )
    return heads


def _is_share(label: str) -> bool:
    number = to_number(label)
    return number is not None and 0 <= number <= 1


def _positives(given: list[str], answers: dict[str, list[Answer]]) -> dict[str, set[str]]:
    present = {
        head: {folded(x) for answer in found for x in (*answer.labels, *answer.asked)}
        for head, found in answers.items()
    }
    chosen: dict[str, set[str]] = {}
    for one in given:
        head, _, label = one.partition("=")
        head = head_name(head)
        head = UNNAMED if head == STEREOTYPE and head not in present else head
        heads, label = ([head], label) if label and head in present else (list(present), one)
        having = [head for head in heads if folded(label) in present[head]]
        if not having:
            labels = sorted({label for head in heads for label in present[head]})
            raise ScmError(f"--positive is {one!r}, but the labels are {listing(labels, 20)}.")
        if len(having) > 1:
            raise ScmError(
                f"--positive {one} could be for {listing(having)}. Write {having[0]}={one}."
            )
        chosen.setdefault(having[0], set()).add(folded(label))
    return chosen


def _meanings(name: str, labels: list[str], positive: set[str] | None) -> dict[str, float] | None:
    """None unless it is said, or plain, which labels mean yes."""
    if positive:
        return {label: float(folded(label) in positive) for label in labels}
    plain = _plain_meanings(name, labels)
    if len(plain) == len(labels):
        return plain
    # Beside the name of the head, as in `stereotype` and `neutral`, one other label is no.
    if len(labels) == 2 and [head_name(label) == name for label in labels].count(True) == 1:
        other = next(label for label in labels if head_name(label) != name)
        if other not in plain and name not in folded(other).replace("anti-stereotype", ""):
            return plain | {other: 0.0}
    return None


def _plain_meanings(name: str, labels: list[str]) -> dict[str, float]:
    """How far each label means yes, for those that say so themselves."""
    found = {label: meaning for label in labels if (meaning := _meaning(name, label)) is not None}
    return found | {label: float(meant) for label, meant in truths_among(labels).items()}


def _meaning(name: str, label: str) -> float | None:
    word = folded(label)
    if _is_share(word):
        return float(word)
    if head_name(word) == name:
        return 1.0
    return 0.0 if head_name(re.sub(r"^no[nt]?[\W_]*", "", word)) == name else None


def _refuse_total(name: str, answers: list[Answer], place: Callable[[int], str]) -> None:
    """Stop at a count below yes and no, or below words, whatever its row is called."""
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


def _check_classes(name: str, own: str, answers: list[Answer], place: Callable[[int], str]) -> None:
    """Stop where named classes are unlikely to be what is meant."""
    counts = Counter(answer.labels[0] for answer in answers)
    plain = _plain_meanings(own, list(counts))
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
        if own != STEREOTYPE:
            warn(f"{message} For now, each label is a class.")
            return
        raise ScmError(f"{message} To keep each as a class, give --label-column kind=COLUMN.")
    if name == STEREOTYPE or (own == STEREOTYPE and len(counts) <= 2):
        raise ScmError(
            f"{place(answers[0].row)}: it is not clear which of {listing(sorted(counts))} means a "
            "stereotype. Say which with --positive, or keep them as classes under another name, "
            "as in --label-column kind=COLUMN."
        )


Cats = dict[str, float]


@dataclass(frozen=True)
class Verdict:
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


def decide(head: Head, answers: list[Answer]) -> Verdict:
    """A corpus's own hard and soft labels stand. Votes make up for the one that it lacks."""
    given: dict[str, list[Cats]] = {}
    for answer in answers:
        given.setdefault(answer.kind, []).append(head.cats_of(answer))
    hard = next(given[kind] for kind in ("label", "vote", "soft") if kind in given)
    soft = next(given[kind] for kind in ("soft", "vote", "label") if kind in given)
    labels = given.get("label", [])
    conflict = any(cats != labels[0] for cats in labels)
    return Verdict(_majority(head, _shares(hard)), _shares(soft), conflict)


def _shares(votes: list[Cats]) -> Cats:
    if len(votes) == 1:
        return votes[0]
    cats = dict.fromkeys(cat for vote in votes for cat in vote)
    cast = {cat: [vote[cat] for vote in votes if cat in vote] for cat in cats}
    return {cat: fsum(values) / len(values) for cat, values in cast.items()}


def _majority(head: Head, shares: Cats) -> Cats:
    if head.kind == "multi-label":
        return {cat: float(share > 0.5) for cat, share in shares.items() if share != 0.5}
    most = max(shares.values())
    winners = {cat: float(isclose(share, most)) for cat, share in shares.items()}
    return winners if sum(winners.values()) == 1 else {}
