"""Corrected scores, against ppi-python and against the values that all ratings would give."""

import warnings

import numpy as np
import pandas as pd
import pytest
from rated_corpus import POSTS, TARGETS, corrected_study, filled, of, rated_corpus
from simulations.corrections import study_coverage
from small_detector import save_small_detector
from small_portrayal import save_small_model
from study_corpus import LEXICON, one_row

import scm_spacy
from scm_spacy import ScmError, ScmWarning

with warnings.catch_warnings():  # It turns off all warnings as it loads.
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate


def covers(row, truth):
    return row["ci_low"] < truth < row["ci_high"]


def census(posts=POSTS):
    rows = pd.concat(of(target, posts) for target in TARGETS)
    return rows[["id", "target"]].assign(tone=rows["truth"])


@pytest.mark.parametrize("size", [4000, 40_000])
@pytest.mark.parametrize("binary", [False, True])
def test_independent_passages_agree_with_ppi_python(size, binary):
    random = np.random.default_rng(size)
    truth = random.normal(size=size)
    scores = 0.4 + truth + random.normal(0, 0.6, size)
    if binary:
        truth, scores = (truth > 0.3) * 1.0, (scores > 0.5) * 1.0
    posts = pd.DataFrame({"id": np.arange(size), "text": "kind nurse", "tone": scores})
    rated = np.isin(posts["id"], random.choice(size, 300, replace=False))
    ratings = posts[["id"]].assign(tone=truth)[rated]
    with pytest.warns(ScmWarning, match="Nearly all posts"):
        row = one_row(corrected_study(ratings, posts, "nurse").corrected)
    given = truth[rated], scores[rated], scores[~rated]
    low, high = np.ravel(ppi_mean_ci(*given, alpha=0.05))
    ours = row["ci_low"], row["score"], row["ci_high"]
    theirs = low, ppi_mean_pointestimate(*given).item(), high
    assert ours == pytest.approx(theirs, abs=0.06 * (high - low))
    assert ours[2] - ours[0] == pytest.approx(high - low, rel=0.04)
    # Its weight is on the mean of the unrated passages, and ours on that of all.
    same_weight = ppi_mean_pointestimate(*given, lam=row["slope"] * (1 - 300 / size))
    assert row["score"] == pytest.approx(same_weight.item())


@pytest.mark.filterwarnings("ignore:Nearly all posts")
def test_a_shrunk_measure_gets_what_ppi_python_gives_it_once_it_is_stretched():
    """ppi-python cuts its weight at 1, and so makes less of a measure with a small spread."""
    random = np.random.default_rng(0)
    truth = random.normal(size=4000)
    scores, rated = truth + random.normal(0, 0.6, 4000), random.permutation(4000) < 300
    posts = pd.DataFrame({"id": np.arange(4000), "text": "kind nurse", "tone": scores / 5})
    row = one_row(corrected_study(posts.assign(tone=truth)[rated], posts, "nurse").corrected)
    stretched, cut = (
        np.ravel(ppi_mean_ci(truth[rated], x[rated], x[~rated], alpha=0.05))
        for x in (scores, scores / 5)
    )
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(stretched, abs=0.06 * np.ptp(stretched))
    assert row["slope"] > 1 and row["ci_high"] - row["ci_low"] < 0.75 * np.ptp(cut)


@pytest.mark.parametrize("adjust", [None, "party"])
def test_with_every_passage_rated_the_tables_are_those_of_the_ratings_themselves(adjust):
    posts = rated_corpus(1500, authors=80)
    posts["text"] = posts["text"].where(posts.index % 5 > 0, "RT @a: " + posts["text"])
    ratings = census(posts)
    ratings["tone"] -= 0.5 * (ratings["target"] == "nurse")
    options = {"by": "year", "adjust": adjust}
    study = corrected_study(ratings, posts, **options)
    exact = corrected_study(None, posts.assign(tone=posts["truth"]), **options)
    for ours, theirs, value in [
        (study.corrected, exact.means, "score"),
        (study.overall_corrected, exact.overall_means, "score"),
        (study.corrected_contrasts, exact.mean_contrasts, "difference"),
        (study.corrected_differences, exact.differences, "difference"),
    ]:
        keys = [x for x in ("target", "comparison", "year", "versus", "dimension") if x in ours]
        both = ours.merge(theirs, on=keys, suffixes=("", " exact"))
        assert len(both) == len(ours) > 0
        assert list(both[value]) == pytest.approx(list(both[f"{value} exact"]))
        widths = (both["ci_high"] - both["ci_low"]) / (both["ci_high exact"] - both["ci_low exact"])
        assert 0.85 < widths.min() <= widths.max() < (1.7 if adjust else 1.15)


@pytest.mark.parametrize("by", [None, "party", "year", ["year", "party"]])
def test_a_sample_by_cells_is_weighted_whatever_the_studys_cells_are(by):
    sheet = filled(size=120, by="party")
    study = corrected_study(sheet, by=by)
    for target in TARGETS:
        row, truth = one_row(study.overall_corrected, target=target), of(target)["truth"].mean()
        assert covers(row, truth)
        assert sheet.loc[sheet["target"] == target, "tone"].mean() > row["ci_high"] + 0.2
        assert row["score"] == pytest.approx(
            one_row(corrected_study(sheet).corrected, target=target)["score"]
        )
        assert row["uncorrected"] == pytest.approx(
            one_row(study.overall_means, target=target)["score"]
        )
    assert covers(one_row(study.overall_corrected_contrasts), 0.5)


def test_whole_studies_cover_the_truth():
    assert np.mean(list(study_coverage(10, size=1500).values())) >= 0.85


def test_a_plain_table_may_be_drawn_from_all_cells_or_within_each():
    sheet = filled(size=100, by="party")
    expected, plain = corrected_study(sheet).corrected, sheet[["id", "target", "tone"]]
    pd.testing.assert_frame_equal(corrected_study(plain, by="party").overall_corrected, expected)
    pd.testing.assert_frame_equal(
        corrected_study(plain.assign(sampled_by="party")).corrected, expected
    )
    posts = POSTS.assign(shop=POSTS.index % 200)
    study = corrected_study(filled()[["id", "target", "tone"]], posts, by="shop")
    assert study.corrected["score"].isna().all()
    assert covers(one_row(study.overall_corrected, target="nurse"), of("nurse")["truth"].mean())


@pytest.mark.parametrize("columns", [slice(None), ["id", "target", "tone"]])
def test_a_stratum_with_no_ratings_leaves_no_pooled_number(columns):
    sheet = filled(by="party")
    sheet = sheet[sheet["id"].isin(POSTS.loc[POSTS["party"] == "large", "id"])]
    study = corrected_study(sheet.loc[:, columns], by="party")
    assert list(study.corrected["score"].notna()) == [True, False] * 2
    assert study.overall_corrected["score"].isna().all()
    assert "no rating for 'small'" in study.overall_corrected["reason"][0]
    assert study.corrected_differences["reason"][0].startswith("small: 0 rated")


def test_ratings_count_only_for_their_own_target():
    sheet = filled()
    study = corrected_study(sheet[sheet["target"] == "nurse"])
    clerk = one_row(study.corrected, target="clerk")
    assert clerk["rated"] == 0 and np.isnan(clerk["score"]) and "needs 10" in clerk["reason"]
    assert np.isnan(one_row(study.corrected_contrasts)["difference"])
    both = corrected_study(sheet).corrected
    assert (
        one_row(study.corrected, target="nurse")["score"] == one_row(both, target="nurse")["score"]
    )


@pytest.mark.parametrize("adjust", [None, "party"])
def test_a_target_with_no_ratings_says_so_and_keeps_its_own_score(adjust):
    study = corrected_study(filled(targets="nurse"), by="year", adjust=adjust)
    reasons = study.corrected_differences.query("target == 'clerk'")["reason"]
    assert len(reasons) == 4 and reasons.str.contains("0 rated").all()
    assert one_row(study.overall_corrected, target="clerk")["uncorrected"] == pytest.approx(
        one_row(study.overall_means, target="clerk")["score"]
    )


def test_posts_that_the_lexicon_does_not_score_still_count():
    posts = POSTS.assign(truth=np.where(POSTS["text"].str.contains("cup"), 2.5, POSTS["truth"]))
    study = corrected_study(filled(posts, rate="warmth", size=200), posts)
    row = one_row(study.corrected, target="clerk")
    assert covers(row, of("clerk", posts)["truth"].mean() / 3)
    assert row["uncorrected"] == pytest.approx(
        one_row(study.scores, target="clerk", dimension="warmth")["score"]
    )
    agreement = one_row(study.rating_agreement, target="clerk")
    assert agreement["scored"] < 0.8 * agreement["rated"]


def test_the_baseline_and_cells_with_no_targets():
    study = corrected_study(filled(baseline=True), by="year")
    assert covers(one_row(study.overall_corrected, target="(all)"), POSTS["truth"].mean())
    assert "(all)" in set(study.corrected_differences["target"])
    study = corrected_study(filled(targets=None, by="party"), targets=None, by="party")
    means = POSTS.groupby("party")["truth"].mean()
    assert covers(one_row(study.corrected_differences), means["large"] - means["small"])


def test_an_adjusted_by_column_has_pooled_rows_first():
    study = corrected_study(
        filled(size=60, by=["party", "year"]), by=["party", "year"], adjust="year"
    )
    keys = ["target", "comparison", "across", "party", "year", "versus", "adjusted_for"]
    theirs = study.differences.query("dimension == 'tone' and target != '(all)'")
    assert (
        study.corrected_differences[keys]
        .astype(str)
        .equals(theirs[keys].astype(str).reset_index(drop=True))
    )
    assert covers(study.corrected_differences.iloc[0], -1.5)


@pytest.mark.parametrize("flagged", [0, 0.02])
def test_a_sample_with_no_yes_gives_no_certainty(flagged):
    posts = POSTS.assign(flag=np.random.default_rng(0).random(len(POSTS)) < flagged)
    study = corrected_study(filled(rate="flag").assign(flag="no"), posts, mean="flag")
    row = one_row(study.corrected, target="nurse")
    assert row["score"] == row["ci_low"] == 0
    assert 0.03 < row["ci_high"] < 0.05
    contrast = one_row(study.corrected_contrasts)
    assert contrast["p"] == 1 and contrast["ci_high"] > 0.04


def test_a_measure_that_is_perfect_in_the_sample_gives_no_certainty():
    posts = rated_corpus(20_000).assign(
        flag=lambda x: (x["truth"] > 0) * 1, truth=lambda x: x["flag"]
    )
    sheet = filled(posts, rate="flag", size=50).query("target == 'clerk'")
    with pytest.warns(ScmWarning, match="equal the measure's own"):
        row = one_row(corrected_study(sheet, posts, mean="flag").corrected, target="clerk")
    assert row["ci_high"] - row["score"] > 3 / 50


def test_equal_ratings_need_a_scale_for_an_interval():
    sheet = filled().assign(tone=4)
    row = one_row(corrected_study(sheet).corrected, target="nurse")
    assert (
        row["score"] == pytest.approx(4)
        and np.isnan(row["ci_low"])
        and "--rating-scale" in row["reason"]
    )
    row = one_row(corrected_study(sheet, rating_scale="tone=1:7").corrected, target="nurse")
    assert 3.8 < row["ci_low"] < 3.95


def test_one_author_gives_no_interval():
    with pytest.warns(ScmWarning, match="authors or fewer"):
        study = corrected_study(filled(), POSTS.assign(author="a"))
    assert study.corrected["score"].notna().all() and study.corrected["ci_low"].isna().all()
    assert study.corrected_contrasts["p"].isna().all()


def test_another_scale_is_mapped_onto_the_measures():
    sheet = filled(rate="warmth")
    other = corrected_study(
        sheet.assign(warmth=sheet["warmth"] + 4), rating_scale={"warmth": (1, 7)}
    )
    pd.testing.assert_frame_equal(other.corrected, corrected_study(sheet).corrected)
    for scale in ("1:7", "warmth=7:1", "charm=1:7"):
        with pytest.raises(ScmError, match="--rating-scale"):
            corrected_study(sheet, rating_scale=scale)


def test_portrayal_and_the_detector_are_corrected(tmp_path):
    posts = POSTS[:120]
    sheet = filled(posts, rate="warmth", size=200)
    sheet["stereotype"] = np.where(sheet["warmth"] > 0, "Yes", "no")
    models = {
        "portrayal_model": save_small_model(tmp_path),
        "detect_model": save_small_detector(tmp_path),
    }
    study = corrected_study(sheet, posts, portrayal=True, detect=True, **models)
    truth = of("nurse", posts)["truth"]
    for name, measure, value in [
        ("warmth", "portrayal_warmth", truth.mean() / 3),
        ("stereotype", "stereotype", (truth > 0).mean()),
    ]:
        row = one_row(study.corrected, target="nurse", dimension=name, measure=measure)
        assert row["score"] == pytest.approx(value)
        assert row["uncorrected"] == pytest.approx(
            one_row(study.means, target="nurse", dimension=measure)["score"]
        )


def test_sentences_are_found_and_clustered_by_their_documents():
    random = np.random.default_rng(0)
    tones = random.normal(0, 1, 12)
    texts = [
        " ".join(f"A nurse had tea on day {d} in room {n}." for n in range(40)) for d in range(12)
    ]
    posts = pd.DataFrame({"id": list("abcdefghijkl"), "text": [f"{x} Nobody came." for x in texts]})
    sheet = scm_spacy.sample_posts(posts, "nurse", unit="sentence", size=200, rate="warmth")
    sheet["warmth"] = (tones[pd.Index(posts["id"]).get_indexer(sheet["id"])]).clip(-3, 3)
    options = {"unit": "sentence", "lexicon": LEXICON}
    row = one_row(scm_spacy.study(posts, "nurse", ratings=sheet, **options).corrected)
    assert row["ci_high"] - row["ci_low"] > 4 * (tones / 3).std() / np.sqrt(12) and row["thin"]
    plain = scm_spacy.study(posts, "nurse", ratings=sheet.drop(columns="key"), **options)
    assert one_row(plain.corrected)["ci_low"] == row["ci_low"]
    with pytest.raises(ScmError, match="several passages"):
        scm_spacy.study(posts, "nurse", ratings=sheet[["id", "warmth"]], **options)
    with pytest.raises(ScmError, match="filters and unit"):
        scm_spacy.study(posts, "nurse", ratings=sheet, unit="post", lexicon=LEXICON)


def test_a_study_without_ratings_has_no_such_tables():
    study = corrected_study(None, by="year")
    assert study.corrected is study.corrected_differences is study.rating_agreement is None
