import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulations.means import SHAPES, mean_rejection_rates
from study_corpus import (
    LEXICON,
    TARGETS,
    corpus,
    jackknife_error,
    kish,
    one_row,
    pooled,
    satterthwaite,
    with_parts,
)

import scm_spacy
from scm_spacy import ScmError, ScmWarning

POSTS = corpus().assign(risk=np.random.default_rng(1).normal(2, 5, 400))
POSTS.loc[::25, "risk"] = np.nan
PARTS = with_parts(POSTS).assign(
    numerator=POSTS["risk"].fillna(0), denominator=POSTS["risk"].notna() * 1
)


def shortfall(side, cell):
    drawn = cell["risk"].var(ddof=0) / side["risk"].count()
    return max(drawn - jackknife_error(pooled, side) ** 2, 0)


@pytest.fixture(scope="module", params=[None, 1], ids=["whole posts", "window"])
def study(request):
    return scm_spacy.study(
        POSTS, TARGETS, lexicon=LEXICON, by="year", mean="risk", window=request.param
    )


def test_a_mean_and_its_interval(study):
    posts = PARTS.query("nurse and year == 2020")
    row = one_row(study.means, target="nurse", year="2020")
    assert (row["posts"], row["scored"]) == (len(posts), posts["risk"].count())
    assert row["score"] == pytest.approx(posts["risk"].mean())
    assert row["baseline"] == pytest.approx(PARTS.query("year == 2020")["risk"].mean())
    variance = jackknife_error(pooled, posts) ** 2 + shortfall(posts, PARTS.query("year == 2020"))
    reach = stats.t.ppf(0.975, kish(posts)) * np.sqrt(variance)
    assert row["ci_high"] - row["score"] == pytest.approx(reach)


@pytest.mark.parametrize(("versus", "others"), [("doctor", "doctor"), ("(rest)", "not nurse")])
def test_a_contrast_is_clustered_by_author(study, versus, others):
    def difference(posts):
        return pooled(posts.query("nurse")) - pooled(posts.query(others))

    row = one_row(study.overall_mean_contrasts, target="nurse", versus=versus)
    assert row["difference"] == pytest.approx(difference(PARTS))
    sides = [PARTS.query("nurse"), PARTS.query(others)]
    variance = jackknife_error(difference, PARTS.query(f"nurse or {others}")) ** 2
    variance += sum(shortfall(side, PARTS) for side in sides)
    t = abs(difference(PARTS)) / np.sqrt(variance)
    assert row["p"] == pytest.approx(2 * stats.t.sf(t, satterthwaite(sides)))


def test_a_change_is_net_of_the_baseline(study):
    early, late = (PARTS.query(f"year == {year}") for year in (2019, 2020))
    distances = [pooled(posts.query("nurse")) - pooled(posts) for posts in (early, late)]
    row = one_row(study.mean_changes, target="nurse", year="2020", versus="2019")
    assert row["difference"] == pytest.approx(distances[1] - distances[0])


def test_polar_means_leave_out_the_targets_own_terms():
    texts = pd.Series(["a ruthless liar", "a gentle liar", "such a liar", "a wise friend"])
    alone = scm_spacy.score(texts.str.replace("liar", ""), polar=True)["polar_warmth"]
    named = scm_spacy.score(texts, polar=True)["polar_warmth"]
    left_out, kept = (
        one_row(
            scm_spacy.study(texts, "liar", polar=True, keep_targets=keep).means,
            target="liar",
            dimension="polar_warmth",
        )
        for keep in (False, True)
    )
    assert (left_out["scored"], left_out["score"]) == (2, pytest.approx(alone[:2].mean()))
    assert (kept["scored"], kept["score"]) == (3, pytest.approx(named[:3].mean()))


def mean_of(*cells):
    posts = pd.DataFrame({"text": "a kind nurse", "n": cells})
    return scm_spacy.study(posts, "nurse", lexicon=LEXICON, mean="n").means["score"][0]


def test_numbers_are_read_as_spreadsheets_write_them():
    assert mean_of("0,25", " 0.75 ", "TRUE", "false", "Yes", "−3", "1e-300") == pytest.approx(0)
    with pytest.warns(ScmWarning, match="Only 1 of 4 posts have a value for --mean n"):
        assert mean_of("NA", "", "-", "10") == 10
    with pytest.warns(ScmWarning, match="Only 0 of 2"):
        assert np.isnan(mean_of("", None))


def test_a_point_beside_decimal_commas_may_mark_thousands():
    assert mean_of("1.311", "0.689") == 1
    with pytest.raises(ScmError, match=r"'1\.311' could be 1311"):
        mean_of("1.311", "0,5")


def test_a_column_is_read_in_one_way_for_the_whole_run(write):
    def mean(*files, separator=";"):
        paths = [
            write(f"{n}.csv", "".join(f"{x}{separator}{y}\n" for x, y in [("text", "n"), *rows]))
            for n, rows in enumerate([("kind nurse", cell) for cell in cells] for cells in files)
        ]
        return scm_spacy.study(paths, "nurse", lexicon=LEXICON, mean="n").means["score"].iloc[0]

    for doubtful in ([["2.500", "700"]], [["2.500", "1.25"], ["0,5"]]):
        with pytest.raises(ScmError, match=r"'2\.500' could be 2500.* or as 2\.5000"):
            mean(*doubtful)
    assert mean(["2.5000", "700"]) == mean(["2.500", "700"], separator=",") == 351.25
    assert mean(["2.500"], ["0.5"]) == 1.5


@pytest.mark.parametrize("label", ["", "Total", "Grand Total:"])
def test_a_row_of_totals_is_in_no_mean(label):
    posts = pd.DataFrame({"text": ["a kind nurse"] * 30 + [label], "likes": [2] * 30 + [60]})
    means = scm_spacy.study(posts, "nurse", lexicon=LEXICON, mean="likes").means
    assert means["score"].tolist() == [2, 2]


@pytest.mark.parametrize("shape", list(SHAPES)[1:])
def test_skewed_columns_give_few_false_positives(shape):
    assert mean_rejection_rates(shape, 200).max() < 0.1


def test_the_unit_of_a_column_changes_no_test():
    units = {"tiny": 1e-15, "one": 1, "huge": 1e15}
    posts = POSTS.assign(**{name: POSTS["risk"] * unit for name, unit in units.items()})
    study = scm_spacy.study(posts, TARGETS, lexicon=LEXICON, by="year", mean=list(units))
    for table in (study.mean_contrasts, study.mean_changes):
        tiny, one, huge = (table[table["dimension"] == name] for name in units)
        assert tiny["p"].tolist() == pytest.approx(one["p"].tolist())
        assert huge["ci_low"].tolist() == pytest.approx((one["ci_low"] * 1e15).tolist())


def test_a_column_that_is_constant_in_each_cell_differs_nowhere():
    posts = corpus(4000).drop(columns="author")
    posts["gdp"] = posts["date"].str[:4].astype(int) * 365.7
    posts.loc[::2, "text"] = "tea"
    study = scm_spacy.study(posts, TARGETS, lexicon=LEXICON, by="year", mean="gdp")
    for table in (study.mean_contrasts, study.mean_changes):
        assert set(table["p"]) == {1}


def test_the_scores_alone_come_with_the_means(scm, tmp_path):
    POSTS.to_csv(tmp_path / "posts.csv", index=False)
    printed = scm("coterms", "posts.csv", "--target", "nurse", "--mean", "risk", "--json").stdout
    expected = PARTS.query("nurse")["risk"].mean()
    for table in (
        pd.DataFrame(json.loads(printed)),
        scm_spacy.coterms(POSTS, "nurse", mean="risk"),
    ):
        assert one_row(table, target="nurse", dimension="risk")["score"] == pytest.approx(expected)
        assert one_row(table, target="nurse", dimension="warmth")["matched"] > 0


@pytest.mark.parametrize("cell", ["high", "1,234", "inf", "1e200", "50%"])
def test_a_cell_that_is_no_plain_number_is_named(cell):
    with pytest.raises(ScmError, match=rf"--mean n: '{cell}' .* 'a kind nurse'"):
        mean_of("1", cell)


def test_the_command_writes_and_shows_the_means(scm, tmp_path):
    POSTS.to_csv(tmp_path / "posts.csv", index=False)
    options = ["--target", "nurse", "--polar", "--mean", "risk", "--by", "year", "-o", "out"]
    done = scm("coterms", "posts.csv", *options)
    assert done.stdout.split("\n")[0].split()[-3:] == ["polar_warmth", "polar_competence", "risk"]
    means = pd.read_csv(tmp_path / "out/overall_means.csv")
    expected = PARTS.query("nurse")["risk"].mean()
    assert one_row(means, target="nurse", dimension="risk")["score"] == pytest.approx(expected)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert f"{expected:.3f}" in page
    assert f"of {PARTS.query('nurse')['risk'].count()} posts" in page
    assert "Fraser et al. (2021)" in page
    assert "the two are not independent" in page
    assert (tmp_path / "out/means.png").exists()
