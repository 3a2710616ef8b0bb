import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulations.authors import SCENARIOS, Scenario, rejection_rates
from study_corpus import (
    LEXICON,
    TARGETS,
    corpus,
    jackknife_error,
    one_row,
    pooled,
    satterthwaite,
    with_parts,
)

import scm_spacy

POSTS = with_parts(corpus(600))


@pytest.fixture(scope="module")
def study():
    return scm_spacy.study(corpus(600), TARGETS, by=["year", "country"], lexicon=LEXICON)


def assert_is_the_jackknife(row, posts, sides, signs):
    def statistic(part):
        return sum(sign * pooled(part.query(side)) for side, sign in zip(sides, signs, strict=True))

    involved = posts.query(" or ".join(f"({side})" for side in sides))
    value, error = statistic(involved), jackknife_error(statistic, involved)
    t = stats.t(satterthwaite([posts.query(side) for side in sides]))
    assert row[["difference", "ci_low", "ci_high", "p"]].tolist() == pytest.approx(
        [
            value,
            value - t.ppf(0.975) * error,
            value + t.ppf(0.975) * error,
            2 * t.sf(abs(value) / error),
        ]
    )


def test_contrasts_cover_every_pair_and_the_rest(study):
    assert " ".join(study.contrasts.columns) == (
        "target versus year country dimension difference ci_low ci_high p p_adjusted thin"
    )
    pairs = study.contrasts[["target", "versus"]].drop_duplicates().agg(" ".join, axis=1).tolist()
    assert pairs == [
        "nurse doctor",
        "nurse clerk",
        "nurse (rest)",
        "doctor clerk",
        "doctor (rest)",
        "clerk (rest)",
    ]
    assert len(study.contrasts) == 6 * 3 * 2 * 2


@pytest.mark.parametrize(("versus", "side"), [("doctor", "doctor"), ("(rest)", "not nurse")])
def test_a_contrast_with_shared_posts_and_authors(study, versus, side):
    row = one_row(
        study.contrasts,
        target="nurse",
        versus=versus,
        year="2020",
        country="CA",
        dimension="warmth",
    )
    assert_is_the_jackknife(
        row, POSTS.query("year == 2020 and country == 'CA'"), ["nurse", side], [1, -1]
    )


def test_two_targets_with_the_same_posts_do_not_differ():
    posts = corpus().assign(
        text=lambda table: table["text"].str.replace("nurse", "nurse twin"), author=range(400)
    )
    contrasts = scm_spacy.study(posts, ["nurse", "twin"], lexicon=LEXICON).contrasts
    row = one_row(contrasts, versus="twin", dimension="warmth")
    assert row[["difference", "ci_low", "ci_high", "p"]].tolist() == [0, 0, 0, 1]


def test_too_little_evidence_gives_no_p_value():
    posts = pd.Series(["kind nurse", "kind nurse", "rude doctor", "rude doctor"])
    contrasts = scm_spacy.study(posts, ["nurse", "doctor"], lexicon=LEXICON).contrasts
    row = one_row(contrasts, versus="doctor", dimension="warmth")
    assert row["difference"] == 2
    assert row[["ci_low", "p", "p_adjusted"]].isna().all()


def test_a_difference_between_cells_is_net_of_the_baseline(study):
    row = one_row(study.changes, target="clerk", across="country", year="2019", dimension="warmth")
    assert (row["comparison"], row["country"], row["versus"]) == ("difference", "CA", "US")
    sides = [
        f"{part}country == '{country}'" for country in ("CA", "US") for part in ("clerk and ", "")
    ]
    assert_is_the_jackknife(row, POSTS.query("year == 2019"), sides, [1, -1, -1, 1])


def test_a_trend_is_the_weighted_slope_against_the_baseline(study):
    def slope(posts):
        years, own = posts.groupby("year"), posts[posts["nurse"]].groupby("year")
        net, weights = own.apply(pooled) - years.apply(pooled), own["denominator"].sum()
        return np.polyfit(net.index, net, 1, w=np.sqrt(weights))[0]

    row = one_row(
        study.changes, target="nurse", comparison="trend", country="US", dimension="warmth"
    )
    posts = POSTS.query("country == 'US'")
    assert (row["versus"], row["year"]) == ("2019", "2023")
    assert row["difference"] == pytest.approx(slope(posts))
    # The multiple of the error is a t quantile, and there are dozens of authors.
    assert 1.96 < (row["ci_high"] - row["difference"]) / jackknife_error(slope, posts) < 2.15


def test_a_trend_over_two_periods_is_their_difference():
    posts = corpus().query("date < '2021'")
    changes = scm_spacy.study(posts, TARGETS, by="year", lexicon=LEXICON).changes
    step, trend = (
        one_row(changes, target="nurse", dimension="warmth", comparison=kind)
        for kind in ("difference", "trend")
    )
    assert trend["difference"] == pytest.approx(step["difference"])
    assert trend["ci_high"] - trend["ci_low"] == pytest.approx(
        step["ci_high"] - step["ci_low"], rel=0.05
    )


def test_a_shift_in_all_posts_is_no_change():
    texts = ["nurse tea kind", "tea tea", "nurse kind kind", "kind tea"]
    posts = pd.DataFrame({"text": texts, "date": ["2020-01-01"] * 2 + ["2021-01-01"] * 2})
    changes = scm_spacy.study(posts, "nurse", by="year", lexicon=LEXICON).changes
    assert changes.query("dimension == 'warmth'")["difference"].tolist() == pytest.approx([0, 0])


def test_many_values_are_not_compared_in_every_pair():
    days = [f"2020-01-{day:02}" for day in range(1, 16)]
    posts = pd.DataFrame(
        {"text": "kind nurse", "date": [*days, days[3]], "city": [*"abcdefghijklmnod"]}
    )

    def pairs(by):
        changes = scm_spacy.study(posts, "nurse", by=by, lexicon=LEXICON).changes
        rows = changes.query("comparison == 'difference' and dimension == 'warmth'")
        return list(zip(rows[by], rows["versus"], strict=True))

    assert pairs("day") == list(zip(days[1:], days, strict=False))
    assert pairs("city") == [(city, "d") for city in "abcefghijklmno"]


def test_without_cells_there_are_no_changes():
    changes = scm_spacy.study(corpus(), TARGETS, lexicon=LEXICON).changes
    assert changes.empty
    assert "p_adjusted" in changes


@pytest.mark.parametrize("name", ["contrasts", "changes"])
def test_adjustment_equals_scipys(study, name):
    table = getattr(study, name).dropna(subset="p")
    assert table["p_adjusted"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))


@pytest.mark.parametrize(
    "scenario", [SCENARIOS[0], SCENARIOS[2], SCENARIOS[4]], ids=lambda s: s.name
)
def test_false_positives_in_a_short_simulation(scenario):
    ours, naive = rejection_rates(scenario, runs=300)
    # 5% of 300 runs, give or take 2.5 standard errors.
    assert 0.018 <= ours <= 0.082
    assert naive > 0.2


def test_power_in_a_short_simulation():
    assert rejection_rates(Scenario("", effect=0.15), runs=100)[0] > 0.8


@pytest.fixture(scope="module")
def searched():
    """A corpus that was collected by searching for its one target."""
    posts = corpus(3000).assign(author=range(3000), text=lambda table: table["text"] + " pilot")
    with pytest.warns(scm_spacy.ScmWarning, match="Nearly all posts mention a target"):
        return scm_spacy.study(posts, "pilot", by="year", lexicon=LEXICON)


@pytest.mark.parametrize("others", [0, 10, 200])
def test_a_target_that_is_nearly_its_own_baseline_is_compared_as_it_is(others):
    def texts(first, second):
        return [f"pilot {first}"] * 90 + [f"pilot {second}"] * 30 + ["kind rude"] * others

    posts = pd.DataFrame({"text": texts("rude", "kind") + texts("kind", "rude")})
    posts = posts.assign(year=np.repeat([2020, 2021], 120 + others), n=posts["text"].str.count("k"))
    study = scm_spacy.study(posts, "pilot", by="year", mean="n", lexicon=LEXICON)
    rows = study.changes.query("dimension == 'warmth'")
    assert rows["comparison"].tolist() == ["difference", "trend"]
    assert rows["net_of_baseline"].tolist() == [others == 200] * 2
    assert (rows["p"] < 0.001).all()
    if others < 200:
        assert rows["difference"].tolist() == pytest.approx([1, 1])
        assert study.mean_changes["difference"].tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(("filler", "net"), [(3, False), (60, True)])
def test_a_window_is_its_own_baseline_unless_the_texts_are_long(filler, net):
    texts = [f"pilot {word} w{n}{' tea' * filler}" for word in ("kind", "rude") for n in range(9)]
    posts = pd.DataFrame({"text": texts, "side": [*"a" * 9, *"b" * 9]})
    changes = scm_spacy.study(posts, "pilot", by="side", window=1, lexicon=LEXICON).changes
    assert one_row(changes, dimension="warmth")["net_of_baseline"] == net


def test_rounding_is_no_trend():
    posts = corpus(1500).assign(author=range(1500))
    twins = [posts.assign(text=posts["text"] + " pilot"), posts, posts]
    changes = scm_spacy.study(pd.concat(twins), "pilot", by="year", lexicon=LEXICON).changes
    assert set(changes["comparison"]) == {"difference", "trend"}
    assert changes[["difference", "p"]].drop_duplicates().to_numpy().tolist() == [[0, 1]]


def test_a_test_is_thin_if_either_side_is():
    texts = ["nurse kind", "nurse rude", "doctor kind", "doctor tea"] * 120 + ["clerk kind tea"] * 3
    posts = pd.DataFrame({"text": [*texts, "clerk kind"], "year": [2020] * 242 + [2021] * 242})
    posts.loc[0, "text"] = "clerk kind"
    study = scm_spacy.study(
        posts.assign(n=posts.index % 3), TARGETS, by="year", lexicon=LEXICON, mean="n"
    )
    for table in (study.overall_contrasts, study.changes, study.overall_mean_contrasts):
        on_clerks = (table["target"] == "clerk") | (table["versus"] == "clerk")
        assert table["thin"].tolist() == on_clerks.tolist()
    row = one_row(study.overall_contrasts, target="nurse", versus="clerk", dimension="warmth")
    assert row["p"] < 0.05


def test_years_with_a_decimal_point_are_years(write):
    def changes(form, missing):
        posts = (
            corpus().assign(year=lambda table: table["date"].str[:4] + form).drop(columns="date")
        )
        posts.loc[:5, "year"] = missing
        path = write("posts.csv", posts.to_csv(index=False))
        return scm_spacy.study(path, TARGETS, by="year", lexicon=LEXICON).changes

    assert "trend" in set(changes("", "")["comparison"])
    pd.testing.assert_frame_equal(changes(".0", "NA"), changes("", ""))


def test_there_is_no_contrast_with_an_empty_rest(searched):
    assert searched.contrasts.empty


def test_two_authors_whose_shifts_cancel_give_no_p_value():
    texts = ["nurse kind", "nurse tea", "doctor tea", "doctor rude"]
    posts = pd.DataFrame({"text": texts, "author": [*"abab"]})
    contrasts = scm_spacy.study(posts, ["nurse", "doctor"], lexicon=LEXICON).contrasts
    row = one_row(contrasts, versus="doctor", dimension="warmth")
    assert row["difference"] == 1
    assert row[["ci_low", "ci_high", "p"]].isna().all()


def test_a_target_with_no_score_has_no_difference():
    posts = pd.Series(["nurse", "nurse", "doctor kind", "doctor rude kind"])
    study = scm_spacy.study(posts, ["nurse", "doctor"], lexicon=LEXICON, denominator="posts")
    assert np.isnan(one_row(study.scores, target="nurse", dimension="warmth")["score"])
    assert np.isnan(one_row(study.contrasts, versus="doctor", dimension="warmth")["difference"])


def test_overall_contrasts_are_those_of_a_study_with_no_cells(study):
    alone = scm_spacy.study(corpus(600), TARGETS, lexicon=LEXICON)
    pd.testing.assert_frame_equal(study.overall_contrasts, alone.contrasts)


def test_a_warning_when_most_authors_are_unknown():
    posts = corpus().assign(author=[*map(str, range(150)), *[None] * 250])
    with pytest.warns(scm_spacy.ScmWarning, match="250 of 400 posts have no known author"):
        scm_spacy.study(posts, TARGETS, lexicon=LEXICON)


def test_a_warning_when_windows_are_counted_as_posts():
    with pytest.warns(scm_spacy.ScmWarning, match="a window has less chance"):
        scm_spacy.study(corpus(), TARGETS, lexicon=LEXICON, window=2, denominator="posts")
