"""Every layout of the same invented ratings gives the same answers."""

import json

import pandas as pd
import pytest

from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.ratings.answers import rating_in
from scm_spacy.ratings.screening import screen

RATINGS = {"kind": [3, 2, 3], "null": [0, -1], "mean": [-3, -2, -2], "cold fish": [-1]}
LONG = (
    "word,rater,rating\nkind,a,3\nkind,b,2\nkind,c,3\nnull,a,0\nnull,c,-1\n"
    "mean,a,-3\nmean,b,-2\nmean,c,-2\ncold fish,b,-1\n"
)
WIDE = "word,a,b,c\nkind,3,2,3\nnull,0,,-1\nmean,-3,-2,-2\ncold fish,NA,-1,\n"
QUESTION = "How trustworthy is it?"
QUALTRICS = (
    "StartDate,Status,Progress,Duration (in seconds),ResponseId,Q1,Q2_1,Q2_2,Q2_3,Q2_4\n"
    "Start Date,Response Type,Progress,Duration (in seconds),Response ID,Your age,"
    + ",".join(f"{QUESTION} - {word}" for word in RATINGS)
    + "\n"
    + ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(10))
    + "\n2024-01-01,0,100,61,a,31,3,0,-3,\n2024-01-01,0,100,75,b,44,2,,-2,-1\n"
    "2024-01-02,0,100,80,c,29,3,-1,-2,\n"
)
MTURK = "HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.word,{},Approve,Reject\n"
ROWS = [line.split(",") for line in LONG.splitlines()[1:]]
WITH_RATERS = {
    "long": LONG,
    "semicolons and decimal commas": "word;rater;rating\n"
    + "".join(f"{w};{r};{v},0\n" for w, r, v in ROWS),
    "labels": "Term,Annotator ID,Answer\n"
    + "".join(f"{w},{r},{v}: somewhat trustworthy\n" for w, r, v in ROWS),
    "other numbers": "id,word,worker,age,seconds,confidence,score\n"
    + "".join(f"{n},{w},{r},30,12,5,{v}\n" for n, (w, r, v) in enumerate(ROWS)),
    "json lines": "".join(
        json.dumps({"item": w, "rater": r, "rating": int(v)}) + "\n" for w, r, v in ROWS
    ),
    "names of groups above the header": "Details,,Values\n" + LONG,
    "wide": WIDE,
    "wide with a mean": "word,a,b,c,Mean,SD\nkind,3,2,3,2.67,0.58\nnull,0,,-1,-0.5,0.71\n"
    "mean,-3,-2,-2,-2.33,0.58\ncold fish,,-1,,-1,\n",
    "rater rows": "participant,country,age,kind,null,mean,cold fish,Total\n"
    "a,IT,31,3,0,-3,,0\nb,FR,44,2,,-2,-1,-1\nc,ES,29,3,-1,-2,,0\n",
    "qualtrics": QUALTRICS,
    "qualtrics with one header row": "StartDate,Progress,ResponseId,kind,null,mean,cold fish\n"
    "2024-01-01,100,a,3,0,-3,\n2024-01-01,100,b,2,,-2,-1\n2024-01-01,100,c,3,-1,-2,\n",
    "mturk": MTURK.format("Answer.comments,Answer.trust")
    + "".join(f"h,{r},Approved,9,{w},fine,{v}\n" for w, r, v in ROWS),
    "mturk radio buttons": MTURK.format(",".join(f"Answer.q.option_{n}" for n in range(-3, 4)))
    + "".join(
        f"h,{r},Submitted,9,{w},{','.join(str(n == int(v)).lower() for n in range(-3, 4))}\n"
        for w, r, v in ROWS
    ),
    "mturk with its answers as json": MTURK.format("Answer.taskAnswers")
    + "".join(
        f'h,{r},Approved,9,{w},"[{{""comments"":""fine"",""q"":{{'
        + ",".join(f'""{n}"":{json.dumps(n == int(v))}' for n in range(-3, 4))
        + '}}]"\n'
        for w, r, v in ROWS
    ),
    "mturk with several items": "WorkerId,Input.word1,Input.word2,Answer.trust2,Answer.trust1\n"
    "a,kind,null,0,3\nb,kind,mean,-2,2\nc,kind,null,-1,3\na,mean,,,-3\nc,mean,,,-2\n"
    "b,cold fish,,,-1\n",
}
WITHOUT_RATERS = {
    "long": "id,rating\n" + "".join(f"{w},{v}\n" for w, _, v in ROWS),
    "set of labels": "Term\tMean\tNumberAnnotations\tSetOfLabels\n"
    + "".join(f"{w}\t0\t{len(v)}\t{','.join(map(str, v))}\n" for w, v in RATINGS.items()),
    "vader": "".join(
        f"{w}\t0.5\t1.2\t{(v + ['NA'] * 3)[:3]}\n" for w, v in RATINGS.items()
    ).replace("'", ""),
    "lists": "word,ratings\n"
    + "".join(f"{w},{';'.join(map(str, v))}\n" for w, v in RATINGS.items()),
}


def values(screened):
    return screened.after.groupby("item")["value"].agg(sorted).to_dict()


@pytest.mark.parametrize("layout", WITH_RATERS)
def test_layouts_with_raters(write, layout):
    rows = screen(write("ratings.txt", WITH_RATERS[layout])).after
    found = rows[["item", "rater", "value"]].itertuples(index=False, name=None)
    assert sorted(found) == sorted((w, r, int(v)) for w, r, v in ROWS)
    assert rows["dimension"].nunique() == 1


@pytest.mark.parametrize("layout", WITHOUT_RATERS)
def test_layouts_without_raters(write, layout):
    screened = screen(write("ratings.txt", WITHOUT_RATERS[layout]))
    assert values(screened) == {word: sorted(given) for word, given in RATINGS.items()}
    assert screened.record("", [])["dimensions"][0]["raters"] is None


def test_frames_and_workbooks(write, tmp_path):
    expected = values(screen(write("long.csv", LONG)))
    wide = pd.DataFrame({word: pd.Series(given) for word, given in RATINGS.items()}).T
    wide.rename_axis("word").to_excel(tmp_path / "wide.xlsx")
    lists = pd.DataFrame({"word": list(RATINGS), "ratings": list(RATINGS.values())})
    for given in (wide, lists, tmp_path / "wide.xlsx", wide.T.rename_axis("rater")):
        assert values(screen(given)) == expected


def test_a_file_as_a_spreadsheet_saves_it(write):
    saved = "My pilot study,,,\n,,,\n" + WIDE + ",,,\nTotal,0,-1,0\n"
    with pytest.warns(ScmWarning, match="line 9: 'Total' sums up"):
        found = screen(write("a.csv", saved.replace("\n", "\r\n").encode("utf-16")))
    assert values(found) == values(screen(write("b.csv", WIDE)))


def test_words_that_are_also_names_of_columns_are_items():
    words = ["kind", "judge", "term", "value", "order", "age", *(f"w{n}x" for n in range(20))]
    table = pd.DataFrame([[1, 30] + [2] * 26, [2, 41] + [-1] * 26])
    table.columns = ["respondent", "duration", *words]
    assert values(screen(table)) == {word: [-1, 2] for word in words}


def test_a_rater_may_be_called_max_or_mostly_not_know(write):
    path = write("r.csv", "word,Ann,Max,Bo\na,1,2,3\nb,1,2,?\nc,1,2,?\n")
    with pytest.warns(ScmWarning, match="lines 3, 4: left out 2 answers"):
        assert values(screen(path)) == {"a": [1, 2, 3], "b": [1, 2], "c": [1, 2]}


def test_numbered_names_do_not_hide_other_raters(write):
    rows = "a,1,2,3\nb,3,1,2\n"
    assert len(screen(write("r.csv", "word,A1X2,A1X5,ZED\n" + rows)).after) == 6
    path = write("r.csv", "word,rater1,rater2,zed\n" + rows)
    with pytest.warns(ScmWarning, match="'zed' is not read"):
        assert len(screen(path).after) == 4
    assert len(screen(path, layout="wide").after) == 6


def test_ids_that_a_spreadsheet_rounded_are_flagged(write):
    with pytest.warns(ScmWarning, match="line 2: a spreadsheet has rounded the item id"):
        screen(write("r.csv", "id,rating\n1.23E+17,1\n1.23E+17,2\n"))


def test_the_account_shows_a_transposed_table(write):
    path = write("r.csv", "id,kind,rude\np1,3,-2\np2,2,-3\np3,3,-3\n")
    (guessed,) = screen(path).record("", [])["dimensions"]
    assert (guessed["items"], guessed["first_raters"]) == (3, ["kind", "rude"])
    (told,) = screen(path, layout="rater-rows").record("", [])["dimensions"]
    assert (told["first_items"], told["raters"], told["ratings"]) == (["kind", "rude"], 3, 6)


@pytest.mark.parametrize(
    ("name", "text", "dimensions"),
    [
        ("a.csv", "id,V,A\nx,1,2\nx,2,2\ny,3,1\ny,3,2\n", ["v", "a"]),
        ("a.csv", "word,warmth,Competence\nx,1,2\ny,3,1\n", ["warmth", "competence"]),
        (
            "a.csv",
            "word,scale,rating\nx,Trustworthiness,1\nx,sociable,2\n",
            ["trust", "sociability"],
        ),
        ("a.csv", "word,trust_1,trust_2,ease_1,ease_2\nx,1,2,3,3\n", ["trust", "ease"]),
        ("a.csv", "rater,trust_x,warmth_x\na,1,2\nb,2,2\n", ["warmth", "trust"]),
        ("a.csv", QUALTRICS, ["trust"]),
        ("words_of_warmth_trust.csv", LONG, ["trust"]),
        ("moral_social_media.csv", LONG, ["rating"]),
        ("NRC-SocialWarmth-Lexicon.txt", WITHOUT_RATERS["set of labels"], ["sociability"]),
        ("NRC-MoralTrustworthy-Lexicon.txt", WITHOUT_RATERS["set of labels"], ["trust"]),
        ("NRC-CombinedWarmth-Lexicon.txt", WITHOUT_RATERS["set of labels"], ["warmth"]),
        ("anxiety.txt", WITHOUT_RATERS["set of labels"], ["anxiety"]),
    ],
)
def test_dimensions(write, name, text, dimensions):
    assert screen(write(name, text)).answers.dimensions == dimensions


def test_qualtrics_blocks_on_the_same_items_are_dimensions_and_previews_do_not_count(write):
    text = (
        "Status,ResponseId,Q1_1,Q2_1\nResponse Type,Response ID,Likeable? - tea,Able? - tea\n"
        "Survey Preview,R_1,1,1\nIP Address,R_2,2,3\n"
    )
    with pytest.warns(ScmWarning, match="line 3: left out 2 answers in a preview"):
        rows = screen(write("q.csv", text), dimension={"Q2": "competence"}).after
    assert dict(zip(rows["dimension"], rows["value"], strict=True)) == {"q1": 2, "competence": 3}


def test_option_numbers_that_may_be_positions_are_flagged(write):
    text = (
        "WorkerId,Input.w,Answer.x.option_1,Answer.x.option_2\na,tea,true,false\nb,tea,false,true\n"
    )
    with pytest.warns(ScmWarning, match="option_N is read as the rating N"):
        assert values(screen(write("m.csv", text))) == {"tea": [1, 2]}
    recoded = screen(write("m.csv", text), recode={"option_1": 3, "option_2": -3})
    assert values(recoded) == {"tea": [-3, 3]}


@pytest.mark.parametrize(
    ("cell", "rating"),
    [
        ("2: moderately trustworthy", 2),
        ("−1: slightly unsociable", -1),
        ("'-3 - very cold", -3),
        ("+2 (warm)", 2),
        ("Very cold (-3)", -3),
        ("1,5", 1.5),
        ("2 or 3", None),
        ("2-3", None),
        ("2nd", None),
        ("unsure", None),
    ],
)
def test_one_answer(cell, rating):
    assert rating_in(cell) == rating


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "has no rows"),
        ("kind,a,3\nrude,a,-2\n", {}, "line 1: the table has no header"),
        ("word,rater,rating\nkind,a,high\nrude,a,low\n", {}, "No ratings were found.*--recode"),
        (LONG, {"rater_column": "who"}, "--rater-column is 'who', but"),
        (LONG, {"layout": "tall"}, "--layout is 'tall'"),
        (LONG + "kind,d,2,5\n", {}, "line 11: the row has 4 cells"),
        ("rater,x,y,z\n" + "a,p,q,1\n" * 4, {}, "which column .* holds the items"),
        ("who,what,z\n" + "a,p,1\n" * 4, {}, "which column .* holds the items"),
        ("word,v,a\n" + "x,1,2\n" * 4, {"dimension": "trust"}, "--dimension gives one name"),
        ("WorkerId,Input.w,Answer.taskAnswers\na,x,[3]\n", {}, "line 2: Answer.taskAnswers"),
        ("WorkerId,Input.w1,Input.w2,Answer.q0,Answer.q1\na,x,y,1,2\n", {}, "items are numbered"),
    ],
)
def test_what_cannot_be_read(write, text, options, message):
    with pytest.raises(ScmError, match=message):
        screen(write("ratings.csv", text), **options)


def test_a_copy_of_a_file_is_refused(write):
    copies = [write(name, WITHOUT_RATERS["long"]) for name in ("a.csv", "a (1).csv")]
    with pytest.raises(ScmError, match="holds the same ratings as"):
        screen(copies)


def test_files_that_may_rate_different_things_are_not_pooled_silently(write):
    paths = [write(f"{name}.csv", f"word,rating\nx,1\ny,{n}\n") for n, name in enumerate("ab")]
    with pytest.warns(ScmWarning, match="name no dimension, so they are pooled"):
        screen(paths)
    assert screen(paths, file_per_rater=True).record("", [])["dimensions"][0]["raters"] == 2
