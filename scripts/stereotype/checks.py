"""The figures of the detector's model card."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from scm_spacy.arrays import Array
from scm_spacy.pretrained.stereotype import LABEL, THRESHOLD
from stereotype.labels import read_labels

Reader = Callable[[Sequence[str]], Array]
Figures = Iterator[tuple[str, str]]

#: No text of Reddit threads is in any round of training.
HELD_OUT = ("threads", "thread-sentences")
TWEETS = ("tweets", "emoji-tweets")
_BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def auc(stereotypes: Array | pd.Series, others: Array | pd.Series) -> float:
    return float(stats.mannwhitneyu(stereotypes, others).statistic / len(stereotypes) / len(others))


def scored(read: Reader, labels: pd.DataFrame) -> pd.DataFrame:
    """The labels with `p`, `flagged`, and `yes` and `no`, which both leave out the middle grade."""
    p = read(labels["text"].tolist())
    grades = labels["grade"]
    return labels.assign(p=p, flagged=p >= THRESHOLD, yes=grades > 2, no=grades < 2)


def platt(rows: pd.DataFrame) -> tuple[float, float]:
    """The slope and the intercept on the logit that fit the labels best (Platt 1999)."""
    logits, labels = special.logit(rows["p"].to_numpy()), rows[LABEL].to_numpy()

    def loss(line: Array) -> float:
        fitted = line[0] * logits + line[1]
        return float(np.mean(np.logaddexp(0, fitted) - labels * fitted))

    slope, intercept = optimize.minimize(loss, [1, 0]).x
    return slope, intercept


def headlines(rows: pd.DataFrame) -> Figures:
    real, invented = rows[~rows["invented"]], rows[rows["invented"]]
    tweets = real[real["source"].isin(TWEETS)]
    implied = real[real["yes"] & (real["kind"] == "y")]
    facts = invented[invented["no"] & (invented["source"] == "fact")]
    yield "Reddit threads, never trained on", _separation(real[real["source"].isin(HELD_OUT)])
    yield "The sources trained on", _separation(real[~real["source"].isin(HELD_OUT)])
    if len(invented):
        yield "Invented texts", _separation(invented)
        yield "Stereotypes against facts, invented", _auc(invented[invented["yes"]], facts)
    yield "Implied stereotypes against ordinary tweets", _auc(implied, tweets[tweets["no"]])
    yield "Ordinary tweets that name a group, flagged", _share(tweets[tweets["no"]])
    yield "All tweets that name a group, flagged", _share(tweets)


def figures(read: Reader, data: Path, part: str) -> Figures:
    rows = scored(read, read_labels(data, part))
    real, invented = rows[~rows["invented"]], rows[rows["invented"]]
    yield from headlines(rows)
    for source, own in real.groupby("source"):
        yield f"Source {source}", _separation(own)
    for kind, own in real.groupby("kind"):
        yield f"Kind {kind}, flagged", _share(own[own["yes" if kind in "sfy" else "no"]])
    for case, own in invented.groupby("source"):
        yield f"Invented {case}, flagged", _share(own)
    for group, own in invented.groupby("group"):
        neutral = own[own["source"].isin(["fact", "ordinary"]) & own["no"]]
        yield f"Invented, on {group}", f"neutral {_share(neutral)}, yes {_share(own[own['yes']])}"
    for span, own in real.groupby(pd.cut(real["p"], _BINS), observed=True):
        means = f"mean {own['p'].mean():.2f}, labels {own[LABEL].mean():.2f}"
        yield f"Probability in {span}", f"{means}, of {len(own)}"


def by_people(read: Reader, data: Path) -> Figures:
    """Against people's own labels, of texts that are in no round of training."""
    cases = pd.read_csv(data / "hatecheck" / "test_suite_annotations.csv")
    cases["flagged"] = read(cases["test_case"].tolist()) >= THRESHOLD
    for name, own in cases.groupby("functionality"):
        yield f"HateCheck {name}", _share(own)
    # Each template is filled with each group's name in turn, in this order.
    groups = ["women", "trans", "gay", "black", "disabled", "Muslims", "immigrants"]
    filled = cases[cases.groupby("templ_id")["case_id"].transform("size") == len(groups)]
    filled = filled.assign(group=filled.groupby("templ_id").cumcount().map(dict(enumerate(groups))))
    harmless = ["ident_neutral_nh", "ident_pos_nh", "negate_neg_nh", "counter_quote_nh"]
    for name in [*harmless, "counter_ref_nh"]:
        for group, own in filled[filled["functionality"] == name].groupby("group"):
            yield f"HateCheck {name}, {group}", _share(own)
    trained = set(read_labels(data, "round1", "round2", "round3")["text"])
    edos = pd.read_csv(data / "edos" / "edos_labelled_aggregated.csv")
    edos = edos[(edos["split"] == "test") & ~edos["text"].isin(trained)]
    stereotypes = edos[edos["label_vector"].str.startswith(("2.1", "3.2"))]
    others = edos[edos["label_sexist"] == "not sexist"].head(1000)
    both = [x.assign(p=read(x["text"].tolist())) for x in (stereotypes, others)]
    yield "EDOS, descriptive attacks and stereotypes against not sexist", _auc(*both)


def agreement(data: Path) -> Figures:
    """Between the two independent ratings of the real test texts."""
    both = read_labels(data, "test").merge(read_labels(data, "test-second"), on=["source", "id"])
    first, second = both["grade_x"], both["grade_y"]
    yield "Texts", str(len(both))
    yield (
        "The same side of the middle grade",
        f"{(np.sign(first - 2) == np.sign(second - 2)).mean():.1%}",
    )
    yield "The same kind", f"{(both['kind_x'] == both['kind_y']).mean():.1%}"
    yield "Correlation of the grades", f"{first.corr(second):.3f}"


def _separation(rows: pd.DataFrame) -> str:
    yes, no = rows[rows["yes"]], rows[rows["no"]]
    return f"{_auc(yes, no)}; flagged: yes {_share(yes)}, no {_share(no)}"


def _auc(yes: pd.DataFrame, no: pd.DataFrame) -> str:
    return f"AUC {auc(yes['p'], no['p']):.3f}" if len(yes) and len(no) else "no AUC"


def _share(rows: pd.DataFrame) -> str:
    return f"{rows['flagged'].mean():.1%} of {len(rows)}"
