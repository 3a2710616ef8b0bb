import json
from pathlib import Path

import pandas as pd
import pytest

from scm_spacy import lookup, rater_agreement, reliability_curve, split_half_reliability
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.report.figures.ratings import draw_cooccurrence, draw_reliability
from scm_spacy.report.style import render

EXAMPLES = Path(__file__).parents[2] / "examples"
RATINGS, GOLD = EXAMPLES / "invented_ratings.csv", EXAMPLES / "invented_ratings_gold.csv"


def test_from_ratings_to_a_lexicon_that_loads(scm, tmp_path):
    done = scm("ratings", "aggregate", RATINGS, "--gold", GOLD, "-o", "mine")
    assert "trust, sociability: 40 items" in done.stderr
    assert "12 raters" in done.stderr
    assert "spearman_before" in done.stdout
    assert "r07" in done.stdout.partition("Dropped raters:")[2]
    assert lookup(["kind"], lexicon=tmp_path / "mine" / "lexicon.csv").loc[0, "warmth"] > 0.5


def test_reliability_of_words_of_warmth_files_as_json(scm, write, simulate):
    paths = []
    for seed, name in enumerate(["MoralTrustworthy", "SocialWarmth"]):
        lists = simulate(seed=seed, missing=0.2).groupby("item")["rating"].agg(list)
        rows = [
            f"{term}\t0\t0\t0\t1\t{len(given)}\t{','.join(f'{value:.0f}' for value in given)}\n"
            for term, given in lists.rename({"w0000": "null", "w0001": "FALSE"}).items()
        ]
        header = (
            "Term Mean OrdinalClass MajorityLabel MajorityLabelRatio NumberAnnotations SetOfLabels"
        )
        paths.append(
            write(f"NRC-{name}-Lexicon.txt", "\t".join(header.split()) + "\n" + "".join(rows))
        )
    records = pd.DataFrame(json.loads(scm("ratings", "reliability", *paths, "--json").stdout))
    assert records["dimension"].tolist() == ["warmth", "trust", "sociability"]
    assert records["items_used"].tolist() == [40] * 3
    alone = split_half_reliability(paths[0])
    assert records.loc[1, "spearman"] == pytest.approx(alone.loc[0, "spearman"])


def test_the_curve_from_a_pipe(scm, tmp_path):
    arguments = ["ratings", "reliability", "-", "--curve", "--json", "-o", "curve.svg"]
    points = json.loads(scm(*arguments, stdin=RATINGS.read_bytes()).stdout)
    assert points[0]["ratings_per_item"] == 2
    assert "Ratings per item" in (tmp_path / "curve.svg").read_text()


def test_agreement(scm, tmp_path):
    signs = pd.read_csv(RATINGS, index_col=["word", "rater"]).clip(0, 1)
    signs.to_csv(tmp_path / "labels.csv")
    done = scm("ratings", "agreement", "labels.csv", "-o", "out", "--resamples", "50")
    for part in ("alpha_ordinal", "it is for two raters", "Labels:", "cramers_v"):
        assert part in done.stdout
    assert len(pd.read_csv(tmp_path / "out" / "labels.csv")) == 40
    assert (tmp_path / "out" / "cooccurrence.pdf").exists()


def test_the_template_and_a_mistake(scm):
    assert scm("ratings", "template").stdout.startswith("<View>")
    done = scm("ratings", "reliability", RATINGS, "--recode", "agree", status=1)
    assert (done.stdout, "--recode agree=1" in done.stderr) == ("", True)


def test_the_curve_is_drawn_as_measured(simulate):
    curve = reliability_curve(simulate(), trials=5)
    projected, measured = draw_reliability(curve, correlation="pearson").axes[0].lines
    assert list(measured.get_ydata()) == curve["pearson"][:3].tolist()
    assert list(projected.get_xdata()) == curve["ratings_per_item"][2:].tolist()
    with pytest.warns(ScmWarning, match="no curve for rating"):
        empty = reliability_curve(simulate(raters=1))
    with pytest.raises(ScmError, match="no reliability to plot"):
        draw_reliability(empty)


def test_the_heat_map_shows_counts_and_keeps_text_as_text():
    corpus = pd.DataFrame({"id": range(3), "stereo": [1, 1, 0], "topic": ["$a$", "<b>", "<b>"]})
    figure = draw_cooccurrence(rater_agreement(corpus).cooccurrence)
    assert [int(text.get_text()) for text in figure.axes[0].texts] == [2, 1, 1, 1, 1, 0, 1, 0, 2]
    assert b">topic: $a$<" in render(figure, "svg")
