"""From the answers on one text to its hard and its soft label."""

from dataclasses import dataclass
from math import fsum, isclose

from scm_spacy.datasets.answers import Answer
from scm_spacy.datasets.heads import Head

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
