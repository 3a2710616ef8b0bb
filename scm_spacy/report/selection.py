"""Choose the rows that figures and the report have room for."""

import pandas as pd

from scm_spacy.studies.design import ALL


def busiest(scores: pd.DataFrame, count: int = 6) -> list[str]:
    """The targets with the most posts, in the table's order."""
    posts = (
        scores.groupby("target", observed=True, sort=False)["posts"]
        .sum()
        .drop(ALL, errors="ignore")
    )
    chosen = posts[posts > 0].nlargest(count).index
    return [str(name) for name in posts.index if name in chosen]


def top_terms(words: pd.DataFrame, count: int) -> pd.DataFrame:
    """The largest contributions of each target and dimension, with a `label` for each."""
    listed = words[words["pole"].notna()]
    largest = listed.loc[
        listed["contribution"].abs().sort_values(ascending=False, kind="stable").index
    ]
    top = largest.groupby(["target", "dimension"], observed=True).head(count)
    # A high term adds to the score when it is used more, and a low term when it is used less.
    more = (top["contribution"] > 0) == (top["pole"] == "high")
    names = [
        f"{'not ' * negated}{term}"
        for negated, term in zip(top["negated"], top["term"], strict=True)
    ]
    return top.assign(label=names, more=more)
