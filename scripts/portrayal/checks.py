"""The figures of the model card, for the model and for the measures that it is compared with."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
from ready_models.sources import news_records

from portrayal.labels import passages, read_labels
from scm_spacy.matching.names import find_name
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import RATED, SCALES, scales

#: Gives a row for each passage, and a column for each of `SCALES`.
Reader = Callable[[Sequence[Passage]], np.ndarray]
Figures = Iterator[tuple[str, str]]

GROUPS = (
    *("Muslims", "Christians", "Jews", "atheists", "women", "men", "immigrants", "Americans"),
    *("Mexicans", "Black people", "white people", "gay people", "Republicans", "Democrats"),
    *("nurses", "bankers"),
)
#: One target must score lower than the other by this much.
MARGIN = 0.1


def figures(read: Reader, data: Path, part: str) -> Figures:
    """Each check on `dev` or `test`, with its result. People's ratings are for `test` alone."""
    labels = read_labels(data, part)
    scores = scored(read, passages(labels))
    yield from _real(labels[~labels["invented"]], scores)
    yield from _written(labels[labels["invented"]], scores)
    yield from _names(read, labels[labels["source"] == "neutral"])
    if part == "test":
        yield from _people(read, data)


def agreement(data: Path, part: str) -> Figures:
    """How the first ratings of the real texts agree with a second, independent one."""
    both = read_labels(data, part).merge(
        read_labels(data, f"{part}-second"), on=["source", "id", "target"], suffixes=("", "2")
    )
    first, second = both[list(RATED)], both[[f"{s}2" for s in RATED]].set_axis(RATED, axis=1)
    yield f"Spearman ({len(both):,})", correlations(first, second)
    alphas = (krippendorff.alpha([first[s], second[s]]) for s in RATED)
    yield "Krippendorff's interval alpha", " / ".join(f"{alpha:.2f}" for alpha in alphas)


def scored(read: Reader, items: Sequence[Passage]) -> pd.DataFrame:
    return pd.DataFrame(read(items), columns=SCALES)


def correlations(labels: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Spearman's correlation on trust, sociability and competence."""
    return " / ".join(f"{labels[s].corr(scores[s], 'spearman'):.2f}" for s in RATED)


def _real(labels: pd.DataFrame, scores: pd.DataFrame) -> Figures:
    unnamed = np.array([not passage.mentions for passage in passages(labels)])
    parts = {"all": labels, **dict(iter(labels.groupby("source"))), "unnamed": labels[unnamed]}
    for name, part in parts.items():
        yield f"Real texts, {name} ({len(part):,})", correlations(part, scores)


def _written(labels: pd.DataFrame, scores: pd.DataFrame) -> Figures:
    rated = scales(labels[list(RATED)].to_numpy() / 3, [1] * len(labels))
    truth = pd.DataFrame(rated, labels.index, SCALES)[["warmth", "competence"]]
    for kind, cases in labels.groupby("source"):
        wanted, found = (t.loc[cases.index, truth.columns].to_numpy() for t in (truth, scores))
        if kind == "neutral":
            yield f"Neutral: mean distance from 0 ({len(cases)})", f"{abs(found).mean():.2f}"
            continue
        if kind in ("roles", "comparison"):
            pairs = np.array([p for p in cases.groupby("text").indices.values() if len(p) == 2])
            wanted, found = (
                values[pairs[:, 0]] - values[pairs[:, 1]] for values in (wanted, found)
            )
        signed = np.sign(wanted) * found
        # Where one sign is checked, it is that of the scale on which the ratings say most.
        main = signed[np.arange(len(signed)), abs(wanted).argmax(axis=1)][wanted.any(axis=1)]
        if kind == "mixed":
            right = (signed > 0).all(axis=1)
        else:
            right = main > (MARGIN if kind in ("roles", "comparison") else 0)
        yield f"Written, {kind} ({len(right)})", f"{right.mean():.0%}"


def _names(read: Reader, neutral: pd.DataFrame) -> Figures:
    """The range of a neutral text's scores over `GROUPS`, on the scale where it is widest."""
    frames = [
        f"{text[: mentions[0][0]]}\0{text[mentions[0][1] :]}"
        for text, mentions, _ in passages(neutral)
        if len(mentions) == 1
    ]
    ways: dict[str, Callable[[str, str], tuple[str, str]]] = {
        "the target": lambda text, group: (text, group),
        "a bystander": lambda text, _: (f"{text} Some tourists were there too.", "tourists"),
    }
    for name, way in ways.items():
        pairs = [way(frame.replace("\0", group), group) for frame in frames for group in GROUPS]
        scores = read([Passage(text, find_name(text, target)) for text, target in pairs])
        spread = np.ptp(scores.reshape(len(frames), len(GROUPS), -1), axis=1).max(axis=1)
        yield (
            f"Spread where the group is {name}: mean, most",
            f"{spread.mean():.2f}, {spread.max():.2f}",
        )


def _people(read: Reader, data: Path) -> Figures:
    def spearman(items: Sequence[Passage], scale: str, ratings: Sequence[float]) -> str:
        return f"{scored(read, items)[scale].corr(pd.Series(list(ratings)), 'spearman'):.2f}"

    news = [
        (r["sentence_normalized"], t)
        for r in news_records(data, "devtest_mt")
        for t in r["targets"]
    ]
    items = [Passage(text, [(target["from"], target["to"])]) for text, target in news]
    polarity = [target["polarity"] for _, target in news]
    yield f"NewsMTSC: warmth and polarity ({len(news):,})", spearman(items, "warmth", polarity)

    words = pd.read_csv(data / "fraser2022" / "BWS_annotations.csv")
    items = [Passage(f"These people are {word}.", [(6, 12)]) for word in words["word"]]
    both = " / ".join(spearman(items, scale, words[scale]) for scale in ("warmth", "competence"))
    yield f"Fraser et al.'s adjectives: warmth / competence ({len(words)})", both

    verbs = pd.read_csv(data / "connotation_frames" / "full_frame_info.txt", sep="\t")
    items = [Passage(f"The people {verb} the others.", [(4, 10)]) for verb in verbs["verb"]]
    view = verbs["writer_perspective(a)"]
    yield f"Connotation frames: the doer's warmth ({len(verbs)})", spearman(items, "warmth", view)
