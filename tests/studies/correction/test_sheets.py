"""Filled sheets as people save them, and ratings that are no sample."""

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from rated_corpus import POSTS, TARGETS, corrected_study, filled, of, rated_corpus
from scipy import stats
from study_corpus import one_row

import scm_spacy
from scm_spacy import ScmError, ScmWarning

SHEET = filled(rate="warmth", size=60).round().astype({"warmth": int})
PLAIN = SHEET[["id", "target", "warmth"]]


@pytest.fixture(scope="module")
def expected():
    return corrected_study(SHEET).corrected


def changed(sheet, **cells):
    """With other cells in the third row, which is line 4 of a file."""
    sheet = sheet.astype(object)
    for name, value in cells.items():
        sheet.loc[2, name] = value
    return sheet


@pytest.mark.parametrize(
    "saved",
    [
        lambda x: x.sort_values("text"),
        lambda x: x.assign(id=x["id"].map(lambda name: f"{float(name):.5E}")),
        lambda x: x.assign(id=x["id"].str[:15] + "0000"),
        lambda x: x.assign(id=x["id"].astype(float)),
        lambda x: x.drop(columns=["id", "text"]),
        lambda x: x.rename(columns=str.title).assign(Target=x["target"].str.upper(), Notes="hm"),
        lambda x: x.assign(warmth=x["warmth"].map("{:+.1f}".format).str.replace(".", ",")),
        lambda x: x.assign(warmth=x["warmth"].astype(str).str.replace("-", "−"), trust=""),
        lambda x: x[["id", "target", "warmth"]],
    ],
)
def test_a_sheet_may_come_back_in_many_forms(saved, expected, tmp_path):
    saved(SHEET).to_csv(tmp_path / "s.csv", sep=";", index=False, encoding="utf-8-sig")
    pd.testing.assert_frame_equal(corrected_study(tmp_path / "s.csv").corrected, expected)


def test_the_workbook_comes_back(expected, tmp_path):
    path = tmp_path / "s.xlsx"
    scm_spacy.sample_posts(POSTS, TARGETS, size=60, output=path)
    book = openpyxl.load_workbook(path)
    for row, value in enumerate(SHEET["warmth"], 2):
        book.active.cell(row, 4, value)
    book.save(path)
    pd.testing.assert_frame_equal(corrected_study(path).corrected, expected)


def test_a_dict_is_refused_with_a_way_on():
    with pytest.raises(ScmError, match=r"given as a dict.*pandas\.DataFrame"):
        corrected_study(SHEET.to_dict("list"))


def test_empty_rows_are_no_ratings_and_are_counted():
    study = corrected_study(SHEET.assign(warmth=SHEET["warmth"].where(SHEET.index < 70)))
    pd.testing.assert_frame_equal(study.corrected, corrected_study(SHEET[:70]).corrected)
    assert study.record["ratings"]["files"][0]["empty"] == 50


def test_the_posts_may_be_in_another_order_if_they_have_ids(expected):
    pd.testing.assert_frame_equal(corrected_study(SHEET, POSTS[::-1]).corrected, expected)


def test_posts_without_ids_go_by_their_rows():
    posts = POSTS.drop(columns="id")
    sheet = scm_spacy.sample_posts(posts, TARGETS, rate="tone")
    sheet["tone"] = posts["truth"].to_numpy()[sheet["id"].astype(int) - 1]
    study = corrected_study(sheet, posts)
    rated = study.rated_passages
    assert list(rated["rating"]) == pytest.approx(list(posts["truth"][rated["row"] - 1]))
    pd.testing.assert_frame_equal(
        corrected_study(sheet.drop(columns="key"), posts).corrected, study.corrected
    )
    with pytest.warns(ScmWarning, match="matched by row number, from 1"):
        corrected_study(sheet[["id", "target", "tone"]], posts)
    with pytest.raises(ScmError, match="no passage with the id"):
        corrected_study(sheet, posts[::-1])


def test_among_rounded_ids_a_changed_post_is_the_only_fault():
    posts = POSTS.assign(text=POSTS["text"].mask(POSTS["id"] == SHEET["id"][50], "a new nurse"))
    with pytest.raises(ScmError, match=r"line 51: this study has no passage .* drawn with\.$"):
        corrected_study(SHEET.assign(id="1.23457E+18"), posts)


def test_a_number_in_a_columns_name_is_not_always_a_rater():
    sheet = filled(rate="q1").assign(q12=2, q1_2=lambda x: x["q1"].round())
    with pytest.warns(ScmWarning, match="'q12' was not read"):
        study = corrected_study(sheet, POSTS.assign(q1=POSTS["tone"]), mean="q1")
    assert study.record["ratings"]["files"][0]["columns"] == ["q1", "q1_2"]


def test_the_raters_scale_does_not_decide_which_passages_differ_most():
    sheet = filled().assign(tone=lambda x: 14 * x["tone"] + 49)
    pd.testing.assert_frame_equal(
        corrected_study(sheet, rating_scale="tone=0:100").rating_disagreements,
        corrected_study(sheet).rating_disagreements,
    )


def test_a_long_passage_is_quoted_around_its_mention():
    posts = POSTS.assign(text="so " * 150 + POSTS["text"] + " @someone")
    rows = corrected_study(filled(posts), posts, examples=1).rating_disagreements
    for target, text in rows[["target", "text"]].to_numpy():
        assert target in text and text.startswith("…") and text.endswith("@user")


def test_several_raters_in_files_rows_or_columns():
    noise = np.random.default_rng(0).integers(-1, 2, len(SHEET))
    other = SHEET.assign(warmth=(SHEET["warmth"] + noise).clip(-3, 3).where(SHEET.index < 90))
    study = corrected_study([SHEET, other])
    for ratings in (
        pd.concat([SHEET.assign(rater="Ann"), other.assign(rater="Bo")], ignore_index=True),
        pd.concat([SHEET, other], ignore_index=True),
        SHEET.rename(columns={"warmth": "warmth_1"}).assign(warmth_2=other["warmth"]),
    ):
        again = corrected_study(ratings)
        pd.testing.assert_frame_equal(again.corrected, study.corrected)
        pd.testing.assert_frame_equal(again.rating_agreement, study.rating_agreement)
    row = one_row(study.rating_agreement, target="(pooled)")
    assert (row["raters"], row["rated_twice"]) == (2, 90)
    assert row["alpha_low"] < row["alpha"] < row["alpha_high"]
    assert row["alpha"] == pytest.approx(krippendorff.alpha([SHEET["warmth"], other["warmth"]]))
    rated = study.rated_passages.dropna()
    assert row["correlation"] == pytest.approx(stats.pearsonr(rated["score"], rated["rating"])[0])
    means = pd.concat([SHEET["warmth"], other["warmth"]], axis=1).mean(axis=1)
    assert sorted(study.rated_passages["rating"]) == pytest.approx(sorted(means / 3))
    gaps = (rated["score"] - rated["rating"]).abs()
    assert abs(study.rating_disagreements["gap"][0]) == pytest.approx(gaps.max())


def test_raters_who_split_the_targets_are_warned_of():
    with pytest.warns(ScmWarning, match="'clerk' and 'nurse' are from different raters"):
        corrected_study(SHEET.assign(rater=SHEET["target"]))


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (changed(SHEET, warmth=4), "'4' under 'warmth' is off the scale of -3 to 3"),
        (changed(SHEET, warmth="2 or 3"), "'2 or 3' under 'warmth' is not a rating"),
        (changed(SHEET, warmth="yes"), "'yes' under 'warmth' is not a rating"),
        (changed(SHEET, id="77"), "this study has no passage with the id '77'"),
        (changed(PLAIN, id="77"), "this study has no passage with the id '77'"),
        (changed(PLAIN, id="1.23457E+18"), "a spreadsheet has rounded the id"),
        (changed(PLAIN, id="1234567890123460000"), "a spreadsheet has rounded the id"),
        (changed(PLAIN, id=""), "the row has no id"),
        (changed(PLAIN, target="pilot"), "the target 'pilot' is not in this study"),
        (changed(PLAIN, target=""), "the row has no target"),
        (
            changed(PLAIN, id=POSTS["id"][POSTS["text"].str.contains("nobody")].iloc[0]),
            "does not mention",
        ),
        (changed(SHEET, key=""), "the row has no key"),
        (changed(SHEET, text="quite other words here"), "the text is not that of the passage"),
        (changed(PLAIN.rename(columns={"warmth": "tone"}), tone=99), "99 lies far from the other"),
    ],
)
def test_a_fault_names_its_row(sheet, message, tmp_path):
    sheet.to_csv(tmp_path / "s.csv", index=False)
    with pytest.raises(ScmError, match=rf"s\.csv, line 4: .*{message}"):
        corrected_study(tmp_path / "s.csv")


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        (SHEET.assign(warmth=None), "There is no rating"),
        ([], "There is no rating"),
        (SHEET.rename(columns={"warmth": "stereotype"}), "no column of ratings.*--detect"),
        (SHEET.assign(warmth_1=1, warmth_2=2), "their mean or their consensus"),
        (SHEET.assign(warmth_numerator=1), "a study's own score"),
        (SHEET.assign(tone=np.where(SHEET.index % 9, None, "yes")), "only yes and empty cells"),
    ],
)
def test_sheets_that_cannot_be_used(ratings, message):
    with pytest.raises(ScmError, match=message):
        corrected_study(ratings)


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        (of("nurse").sample(50, random_state=0), "50 ratings of tone equal the measure's own"),
        (SHEET.assign(competense=1), "'competense' was not read"),
        (SHEET.assign(warmth=SHEET["warmth"] / 3), "lies within −1 to 1"),
        (SHEET.assign(warmth=SHEET["warmth"].where(SHEET["warmth"] != 0)), "empty cells and no 0"),
        (of("nurse")[["id", "target"]].assign(warmth=0)[:150], "low row numbers"),
    ],
)
def test_doubtful_sheets_are_warned_of(ratings, message):
    with pytest.warns(ScmWarning) as caught:
        corrected_study(ratings)
    assert any(message in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("pick", "message"),
    [
        (lambda x: x.nlargest(12, "tone"), "too many high scores on tone"),
        (lambda x: x.nsmallest(100, "tone"), "too many low scores"),
        (
            lambda x: pd.concat([x.nlargest(15, "tone"), x.nsmallest(15, "tone")]),
            "too many extreme",
        ),
        (lambda x: x[x["author"] < 3], "by one author"),
    ],
)
def test_hand_picked_passages_are_refused(pick, message):
    posts = rated_corpus(authors=40)
    chosen = pick(of("nurse", posts))
    with pytest.raises(ScmError, match=message):
        corrected_study(chosen[["id", "target"]].assign(tone=chosen["truth"]), posts)


def test_a_sample_of_only_the_scored_passages_is_refused():
    with pytest.raises(ScmError, match="too often or too seldom have a score"):
        corrected_study(filled(rate="warmth", size=200).query("not text.str.contains('cup')"))


def test_a_sample_of_other_passages_than_the_studys_is_refused():
    with pytest.raises(ScmError, match=r"line 1: the row was drawn from \d+ passages of"):
        corrected_study(filled(POSTS[:1000]))
    with pytest.raises(ScmError, match="keep any column sampled_by"):
        corrected_study(filled(by="party").drop(columns="sampled_by"))
    with pytest.raises(ScmError, match="120 of the 120 rated rows are at fault"):
        corrected_study(SHEET, POSTS.assign(text=POSTS["text"] + " too"))


def test_a_study_of_a_part_of_the_corpus_takes_that_part_of_the_sample():
    posts, sheet = POSTS[POSTS["year"] > 2020], filled()
    with pytest.warns(ScmWarning, match="holds only if all of these were among those"):
        study = corrected_study(sheet[sheet["id"].isin(posts["id"])], posts)
    assert study.corrected["score"].notna().all()
