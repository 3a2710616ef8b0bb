"""Adjusted comparisons, against the same statistics worked out post by post."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulations.adjustment import rates
from study_corpus import LEXICON, TARGETS, corpus, jackknife_error, one_row, pooled, with_parts

import scm_spacy
from scm_spacy import ScmError

pytestmark = pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")


def with_topics(size=400, seed=0):
    """One topic is in a single country, one has a single author on a side, and some are empty."""
    posts, random = corpus(size, seed), np.random.default_rng(seed)
    posts["topic"] = random.choice(["pay", "care", "law", ""], size, p=[0.5, 0.3, 0.15, 0.05])
    canadian = posts["country"] == "CA"
    posts.loc[posts.index[canadian][:9], "topic"] = "ice"
    posts.loc[canadian & (posts["topic"] == "law"), "author"] = "a1"
    # Numbered, so that no two are copies.
    return posts.assign(text=posts["text"] + [f" {n}" for n in range(size)])


POSTS = with_topics()


def standardised(posts, target, net=False):
    gaps, weights = [], []
    for _, stratum in posts[posts["topic"] != ""].groupby("topic"):
        cells = [stratum[stratum["country"] == country] for country in ("CA", "US")]
        own = [cell[cell[target]] if target in cell else cell for cell in cells]
        sizes = [side["denominator"].sum() for side in own]
        if all(sizes):
            gaps.append(
                pooled(own[0]) - pooled(own[1]) - net * (pooled(cells[0]) - pooled(cells[1]))
            )
            weights.append(sum(sizes))
    return np.average(gaps, weights=weights)


@pytest.fixture(scope="module")
def study():
    return scm_spacy.study(POSTS, TARGETS, by="country", adjust="topic", lexicon=LEXICON)


@pytest.fixture
def errors(monkeypatch):
    """With a t of 1, half an interval is the standard error."""
    monkeypatch.setattr("scipy.special.stdtrit", lambda df, level: np.ones_like(df))
    return lambda row: (row["ci_high"] - row["ci_low"]) / 2


@pytest.mark.parametrize(
    ("table", "target"), [("differences", "(all)"), ("differences", "nurse"), ("changes", "nurse")]
)
def test_estimates_and_errors_are_those_of_the_whole_statistic(table, target, errors):
    study = scm_spacy.study(POSTS, TARGETS, by="country", adjust="topic", lexicon=LEXICON)
    row = one_row(getattr(study, table), target=target, dimension="warmth")
    posts, net = with_parts(POSTS), table == "changes"
    assert (row["adjusted_for"], row["net_of_baseline"]) == ("topic", net)
    assert row["difference"] == pytest.approx(standardised(posts, target, net))
    used = posts[~posts["topic"].isin(["", "ice"])]
    used = used[used[target]] if target in used and not net else used
    expected = jackknife_error(lambda left: standardised(left, target, net), used)
    assert errors(row) == pytest.approx(expected)


@pytest.mark.parametrize("table", ["differences", "changes"])
def test_a_trend_is_the_common_slope_within_the_strata(table, errors):
    def slope(posts):
        keys = ["topic", "year"]
        every = posts.groupby(keys)[["numerator", "denominator"]].sum()
        own = posts[posts["nurse"]].groupby(keys)[["numerator", "denominator"]].sum()
        own = own[own["denominator"] > 0]
        y = own["numerator"] / own["denominator"]
        if table == "changes":
            y -= (every["numerator"] / every["denominator"])[own.index]
        rows, root = own.reset_index(), np.sqrt(own["denominator"].to_numpy())
        x = np.column_stack([rows["year"] - 2020, pd.get_dummies(rows["topic"])]).astype(float)
        return np.linalg.lstsq(x * root[:, None], y * root, rcond=None)[0][0]

    study = scm_spacy.study(POSTS, TARGETS, by="year", adjust="topic", lexicon=LEXICON)
    row = one_row(getattr(study, table), target="nurse", dimension="warmth", comparison="trend")
    posts = with_parts(POSTS).query("topic != ''")
    assert row["difference"] == pytest.approx(slope(posts))
    assert errors(row) == pytest.approx(jackknife_error(slope, posts), rel=0.01)


def test_what_one_side_lacks_is_counted_and_named(study):
    row = one_row(study.differences, target="(all)", dimension="warmth")
    lost = POSTS["topic"].isin(["", "ice"])
    assert (row["values_shared"], row["values_left_out"]) == (3, 2)
    assert (row["left_out"], row["posts_left_out"]) == ("ice; (missing)", lost.sum())
    assert row["share_left_out"] == pytest.approx(lost.mean())


def test_adjusting_changes_no_score_and_keeps_the_plain_difference(study):
    plain = scm_spacy.study(POSTS, TARGETS, by="country", lexicon=LEXICON)
    for name in ("scores", "contrasts", "words"):
        pd.testing.assert_frame_equal(getattr(study, name), getattr(plain, name))
    assert study.differences["unadjusted"].equals(plain.differences["difference"])
    assert study.changes["unadjusted"].equals(plain.changes["difference"])
    assert list(study.differences.columns) == list(study.changes.columns)


def test_a_constant_covariate_changes_nothing_even_with_copies():
    posts = corpus().assign(same="x", likes=np.random.default_rng(0).lognormal(0, 2, 400))
    posts.loc[:60, "text"] = "RT @a: the kind honest nurse had a cup of tea"
    options = {"by": "year", "mean": "likes", "lexicon": LEXICON, "window": 3}
    plain = scm_spacy.study(posts, TARGETS, **options)
    adjusted = scm_spacy.study(posts, TARGETS, adjust="same", **options)
    for name in ("differences", "changes", "mean_changes"):
        ours, theirs = getattr(adjusted, name), getattr(plain, name)
        assert ours["difference"].tolist() == pytest.approx(theirs["difference"].tolist())
        # The degrees of freedom are found in another way.
        widths = [(x["ci_high"] - x["ci_low"]).tolist() for x in (ours, theirs)]
        assert widths[0] == pytest.approx(widths[1], rel=0.15)


@pytest.mark.parametrize("denominator", ["matched", "posts"])
@pytest.mark.parametrize("adjust", [None, "topic", "year", ["year", "topic"]], ids=str)
def test_the_words_add_up_to_each_difference(adjust, denominator):
    options = {"adjust": adjust, "denominator": denominator, "lexicon": LEXICON, "top": 2}
    study = scm_spacy.study(POSTS, TARGETS, by=["country", "year"], **options)
    keys = ["target", "across", "country", "year", "versus", "dimension"]
    sums = study.difference_words.groupby(keys, observed=True)["contribution"].sum()
    rows = study.differences.query("comparison == 'difference'").set_index(keys)["difference"]
    assert sums.to_dict() == pytest.approx(rows.dropna().to_dict())


def test_a_by_column_that_is_adjusted_for_is_also_pooled(tmp_path):
    both = scm_spacy.study(POSTS, by=["country", "year"], adjust="year", lexicon=LEXICON)
    alone = scm_spacy.study(POSTS, by="country", adjust="year", lexicon=LEXICON)
    table, columns = both.differences, ["difference", "ci_low", "p", "p_adjusted", "unadjusted"]
    pd.testing.assert_frame_equal(
        table.query("year == '(all)'")[columns], alone.differences[columns]
    )
    assert table["adjusted_for"].isna().equals(table["across"] == "year")
    within = table.query("year != '(all)'")
    assert within["difference"].equals(within["unadjusted"])
    assert within["p_adjusted"].tolist() == pytest.approx(
        stats.false_discovery_control(within["p"])
    )
    options = {"by": ["country", "year"], "adjust": "year", "lexicon": LEXICON}
    scm_spacy.study(POSTS, TARGETS, output=tmp_path, **options)
    assert "CA − US, year pooled" in (tmp_path / "differences.svg").read_text()
    page = (tmp_path / "report.html").read_text()
    assert "the pooled rows and then the strongest" in page
    assert "over all values of year were one family" in page


@pytest.mark.parametrize("table", ["differences", "changes"])
def test_without_the_weakest_value_is_the_difference_over_the_others(study, table):
    row = one_row(getattr(study, table), target="nurse", dimension="warmth")
    others = with_parts(POSTS[POSTS["topic"] != row["weakest_value"]])
    assert row["without_weakest"] == pytest.approx(
        standardised(others, "nurse", table == "changes")
    )


def test_a_few_posts_with_much_of_the_weight_are_named(scm, tmp_path):
    rows = [("kind", "a", "old")] * 300 + [("kind", "b", "old")] * 300
    rows += [("rude", "a", "new")] * 2 + [("kind", "b", "new")] * 198
    posts = pd.DataFrame(rows, columns=["text", "side", "era"])
    study = scm_spacy.study(posts, by="side", adjust="era", lexicon=LEXICON)
    row = one_row(study.differences, dimension="warmth")
    columns = ["difference", "weakest_value", "weakest_posts", "weakest_weight", "without_weakest"]
    assert row[columns].tolist() == [-0.5, "new", 2, 0.25, 0]
    posts.to_csv(tmp_path / "posts.csv", index=False)
    said = scm("coterms", "posts.csv", "--by", "side", "--adjust", "era", "-o", "out").stderr
    assert "a − b gives 25% of its weight to the era 'new', where one side has 2 posts." in said
    assert "rest on a few posts?" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("effect", [0, 0.3])
def test_a_gap_that_the_covariate_makes_goes_and_a_true_one_stays(effect):
    random = np.random.default_rng(1)
    side = random.random(3000) < 0.5
    old = random.random(3000) < np.where(side, 0.8, 0.2)
    value = random.normal(old + effect * side, 0.5)
    posts = pd.DataFrame({"text": "tea", "side": np.where(side, "a", "b"), "old": old, "y": value})
    study = scm_spacy.study(posts, by="side", adjust="old", mean="y", lexicon=LEXICON)
    row = one_row(study.differences, dimension="y")
    assert row["unadjusted"] == pytest.approx(0.6 + effect, abs=0.06)
    assert row["ci_low"] < effect < row["ci_high"] < effect + 0.1


def test_false_positives_with_few_clusters():
    adjusted, plain = rates(authors=20, strata=5, runs=300)
    assert 0.01 < adjusted < 0.08
    assert plain > 0.4


def test_one_author_a_side_in_each_stratum_is_tested_as_pairs(errors):
    values = np.random.default_rng(0).normal(size=(6, 2))
    rows = [("tea", f"w{s}{k}", "ab"[k], s, values[s, k]) for s in range(6) for k in range(2)]
    posts = pd.DataFrame(rows * 5, columns=["text", "author", "side", "era", "y"])
    study = scm_spacy.study(posts, by="side", adjust="era", mean="y", lexicon=LEXICON)
    row, gaps = one_row(study.differences, dimension="y"), values[:, 0] - values[:, 1]
    # Each pair is left out twice, once for each of its authors.
    assert errors(row) == pytest.approx(stats.sem(gaps) * np.sqrt(11 / 5))
    assert row["p"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / errors(row), df=5))
    assert row["thin"]


def test_with_no_value_shared_there_is_a_reason_and_no_number(scm, tmp_path):
    POSTS.assign(topic=POSTS["country"] + "!").to_csv(tmp_path / "posts.csv", index=False)
    done = scm("coterms", "posts.csv", "--by", "country", "--adjust", "topic", "-o", "out")
    table, reason = (
        pd.read_csv(tmp_path / "out" / "differences.csv"),
        "No value of topic has a score",
    )
    assert table[["difference", "ci_low", "p"]].isna().all(axis=None)
    assert table["reason"].str.startswith(reason).all()
    assert reason in done.stderr
    assert "adjusted for topic" in done.stdout
    page = (tmp_path / "out" / "report.html").read_text()
    assert reason in page
    assert "adjusted for topic by direct standardisation" in page


def test_robustness_repeats_the_adjusted_tests():
    options = {"by": "country", "adjust": "topic", "lexicon": LEXICON}
    study = scm_spacy.study(POSTS, robustness=True, **options)
    varied = study.robustness.query("variant == 'denominator polar'")
    direct = scm_spacy.study(POSTS, denominator="polar", **options).differences
    assert varied["p_adjusted"].tolist() == pytest.approx(direct["p_adjusted"].tolist())


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (400, {"by": "country", "adjust": "number"}, "400 or more different values"),
        (60, {"by": "country", "adjust": "number"}, "60 or more different values"),
        (60, {"by": "country", "adjust": "city"}, "no column 'city'.*--adjust"),
        (60, {"by": "year", "adjust": "year"}, "another column"),
        (60, {"adjust": "year"}, "another column"),
    ],
)
def test_refusals(rows, options, message):
    posts = POSTS.assign(number=POSTS.index / 7).head(rows)
    with pytest.raises(ScmError, match=message):
        scm_spacy.study(posts, TARGETS, lexicon=LEXICON, **options)


@pytest.mark.parametrize(
    ("changed", "options"),
    [
        ({"topic": ""}, {"by": ["country", "year"], "targets": TARGETS, "robustness": True}),
        ({"country": "CA"}, {"by": "country"}),
        ({}, {"by": "year", "since": "2030"}),
    ],
    ids=["no value", "one cell", "no post"],
)
def test_a_study_with_nothing_to_adjust_still_has_its_report(tmp_path, lexicon, changed, options):
    posts = POSTS.head(80).assign(**changed)
    study = scm_spacy.study(posts, adjust="topic", lexicon=lexicon, output=tmp_path, **options)
    assert study.differences["difference"].isna().all()
    assert (tmp_path / "report.html").exists()
