"""Which columns are raters, counts of votes, traits and contexts. All the samples are invented."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest

from scm_spacy import aggregate_ratings, rater_agreement
from scm_spacy.errors import ScmError, ScmWarning

#: Items × labels, with three to six votes an item.
COUNTS = np.array([[3, 0, 0], [0, 4, 1], [0, 0, 3], [5, 1, 0], [0, 3, 0], [1, 0, 3], [0, 3, 1]])
EVEN = np.array([[4, 0, 0], [0, 3, 1], [0, 0, 4], [3, 1, 0], [0, 4, 0]])
#: Items × raters.
GRID = np.array([[1, 1, 2], [2, 2, 2], [3, 3, 3], [1, 2, 1], [3, 3, 2]])
LABELS = ["warm", "cold", "unsure"]


def agree(given, **options):
    return rater_agreement(given, resamples=1, **options)


def alphas(given, **options):
    found = agree(given, **options).coefficients.query("statistic == 'alpha_nominal'")
    return dict(zip(found["dimension"], found["value"], strict=True))


def nominal(**data):
    return pytest.approx(krippendorff.alpha(**data, level_of_measurement="nominal"))


def counted(counts, labels=LABELS, **others):
    texts = [f"post {n}" for n in range(len(counts))]
    return pd.DataFrame(counts, columns=labels).assign(text=texts, **others)


@pytest.mark.parametrize(
    ("counts", "table"),
    [
        (COUNTS, counted(COUNTS, n_raters=COUNTS.sum(axis=1), label=COUNTS.argmax(axis=1))),
        (COUNTS, counted(COUNTS, total=COUNTS.sum(axis=1), likes=range(7))),
        (COUNTS, counted(COUNTS, votes=COUNTS.sum(axis=1)).replace(0, None)),
        (EVEN, counted(EVEN)),
        (EVEN, counted(EVEN).replace(0, None)),
        (EVEN, counted(EVEN).drop(columns="text")),
        (EVEN, counted(EVEN).rename(columns={"text": "subject"})),
        (EVEN, counted(EVEN, [f"n_{label}" for label in LABELS])),
        (COUNTS, counted(COUNTS).melt("text", var_name="label", value_name="count")),
    ],
)
def test_counts_of_votes_are_no_raters(counts, table):
    result = agree(table)
    assert result.distribution.set_index("label")["votes"][LABELS].tolist() == list(counts.sum(0))
    assert alphas(table) == {"label": nominal(value_counts=counts)}


def test_yes_and_no_are_never_raters():
    counts = COUNTS[:, :2] + 1
    assert alphas(counted(counts, ["yes", "no"])) == {"label": nominal(value_counts=counts)}


def test_counts_of_ratings_make_a_lexicon():
    table = counted(EVEN, ["-1", "0", "1"])
    assert aggregate_ratings(table, trials=1).words["mean"].tolist() == [-1, 0.25, 1, -0.75, 0]


def test_columns_that_may_be_counts_or_shares_have_to_be_explained():
    with pytest.raises(ScmError, match="--layout wide or --layout counts"):
        agree(counted(COUNTS))
    assert alphas(counted(COUNTS), layout="counts") == {"label": nominal(value_counts=COUNTS)}
    assert alphas(counted(COUNTS), layout="wide") == {"label": nominal(reliability_data=COUNTS.T)}
    with pytest.raises(ScmError, match="as shares of votes do"):
        agree(counted(EVEN / 4))
    with pytest.raises(ScmError, match="the limit is 5,000,000"):
        agree(counted(EVEN * 10**9))


def test_blanks_among_unequal_counts_have_to_be_explained():
    table = counted(COUNTS + (COUNTS == 3), ["a_lot", "some", "little"]).replace(0, None)
    with pytest.raises(ScmError, match="--layout wide or --layout counts"):
        agree(table)


@pytest.mark.parametrize("labels", [["Positive", "Negative", "Neutral"], ["hate", "rude", "fine"]])
def test_labels_are_not_taken_for_raters(labels):
    table = counted(COUNTS + 1, labels)
    with pytest.raises(ScmError, match="--layout counts"):
        agree(table)
    with pytest.raises(ScmError, match="names of labels"):
        agree(counted(GRID, labels))
    assert alphas(table, layout="counts") == {"label": nominal(value_counts=COUNTS + 1)}
    assert alphas(table, layout="wide") == {"label": nominal(reliability_data=COUNTS.T + 1)}


def test_raters_who_each_saw_some_items_stay_raters(simulate):
    ratings = simulate(missing=0.5).pivot(index="item", columns="rater", values="rating")
    grid = ratings.to_numpy() + 4
    table = counted(grid, ["ann", "bo", "cy", "di", "ed", "flo"], total=np.nansum(grid, axis=1))
    assert alphas(table) == {"label": nominal(reliability_data=grid.T)}


@pytest.mark.parametrize(
    ("key", "text"), [("instance_id", "text"), ("Example ID", "sentence"), ("sample_id", "tweet")]
)
def test_one_text_under_two_ids_is_two_items(key, text):
    rows = [(n, f"post {n // 2}", f"{who}{n}", n % 2) for n in range(6) for who in "ab"]
    table = pd.DataFrame(rows, columns=[key, text, "rater", "label"])
    assert alphas(table) == {"label": 1}
    assert alphas([table[table["label"] == label] for label in (0, 1)]) == {"label": 1}
    assert alphas([table[n::2].assign(rater=f"r{n}") for n in (0, 1)]) == {"label": 1}
    if text != "tweet":
        batch = table.set_axis(
            [f"Input.{key}", f"Input.{text}", "WorkerId", "Answer.label"], axis=1
        )
        assert alphas(batch) == {"label": 1}
    wide = table.drop_duplicates(key).assign(rater1=lambda rows: rows["label"])
    wide = wide.drop(columns="rater").rename(columns={"label": "rater2"})
    assert len(agree(wide).labels) == 6


@pytest.mark.parametrize(
    "ids", [{"instance_id": range(12)}, {"example_id": range(12)}, {"review_id": [1] * 6 + [2] * 6}]
)
def test_ids_of_rows_or_of_documents_are_no_items(ids):
    rows = [(f"post {n}", who, n % 2) for n in range(6) for who in "ab"]
    table = pd.DataFrame(rows, columns=["text", "rater", "label"]).assign(**ids)
    assert agree(table).labels["item"].tolist() == [f"post {n}" for n in range(6)]


def test_raters_beside_their_sums_stay_raters():
    for grid in (GRID, GRID - 1, GRID // 3):
        table = counted(grid, ["ann", "bo", "cy"], total=grid.sum(axis=1), n=3)
        assert alphas(table) == {"label": nominal(reliability_data=grid.T)}
    table = counted(COUNTS[:5]).assign(**{f"rating{n}": GRID[:, n] - 2 for n in range(3)})
    assert alphas(table) == {"label": nominal(reliability_data=GRID.T)}
    yeses = (GRID // 3).sum(axis=1)
    table = counted(GRID // 3, ["ann", "bo", "cy"], n_yes=yeses, n_no=3 - yeses)
    assert alphas(table) == {"label": nominal(reliability_data=GRID.T // 3)}


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ("a b c", None),
        ("rater1 rater2 rater3", None),
        ("coder_x coder_y coder_z", None),
        ("ann bo cy", "wide"),
    ],
)
@pytest.mark.parametrize("key", [None, "", "case"])
@pytest.mark.parametrize("words", [False, True])
def test_a_table_of_raters_alone(write, names, layout, key, words):
    table = pd.DataFrame(np.array(LABELS)[GRID - 1] if words else GRID, columns=names.split())
    path = write("r.csv", table.rename_axis(key).to_csv(index=key is not None))
    assert alphas(path, layout=layout) == {"label": nominal(reliability_data=GRID.T)}


def test_subjects_may_be_what_was_rated():
    table = pd.DataFrame(GRID, columns=["Rater 1", "Rater 2", "Rater 3"]).rename_axis("subject")
    assert alphas(table) == {"label": nominal(reliability_data=GRID.T)}


@pytest.mark.parametrize("table", [pd.DataFrame(GRID), pd.DataFrame(GRID, columns=LABELS)])
@pytest.mark.parametrize("words", [False, True])
def test_columns_that_may_be_raters_or_items_have_to_be_explained(table, words):
    table = table.map({1: "x", 2: "y", 3: "z"}.get) if words else table
    with pytest.raises(ScmError, match=r"--layout wide where .* --layout rater-rows where"):
        agree(table)
    assert alphas(table, layout="wide") == {"label": nominal(reliability_data=GRID.T)}
    assert alphas(table, layout="rater-rows") == {"label": nominal(reliability_data=GRID)}


def test_rows_of_two_files_are_not_one_item(write):
    paths = [write(f"{n}.csv", f"A,B\n{n},{n}\n3,3\n") for n in (1, 2)]
    assert agree(paths).labels["item"].tolist()[::2] == ["1.csv, row 1", "2.csv, row 1"]


def long(**columns):
    rows = [(f"post {item}", f"p{rater}", value) for (item, rater), value in np.ndenumerate(GRID)]
    return pd.DataFrame(rows, columns=["text", "annotator", "rudeness"]).assign(**columns)


def test_what_describes_the_raters_is_no_dimension():
    table = long(team=list("xyx") * 5, years=[2, 9, 4] * 5, country="Peru")
    table["race"] = [1, 1, 0] + [0] * 12  # A rare label, whatever its name.
    assert list(alphas(table)) == ["rudeness", "race"]
    assert agree(table).record["inputs"][0]["unread_columns"] == ["team", "years", "country"]
    assert list(alphas(table, rating_column="team")) == ["team"]
    batch = table.add_prefix("Answer.").rename(
        columns={"Answer.text": "Input.text", "Answer.annotator": "WorkerId"}
    )
    assert list(alphas(batch)) == ["rudeness", "race"]


def test_what_describes_a_respondent_is_no_item():
    table = pd.DataFrame(GRID.T, columns=list("vwxyz")).assign(education=["BA", "PhD", "BA"])
    assert agree(table.rename_axis("participant")).labels["item"].tolist() == list("vwxyz")


#: Both raters see a stereotype after the first context, and none after the second.
SHOWN = [
    (text, context, rater, answer)
    for text, context, answer in [
        ("Indeed.", "They never work.", "yes"),
        ("Indeed.", "It rains.", "no"),
        ("Hello.", "It rains.", "no"),
    ]
    for rater in "ab"
]
ITEMS = ["Indeed. | They never work.", "Indeed. | It rains.", "Hello."]


def prodigy(name, shown=SHOWN):
    verdicts = {"yes": "accept", "no": "reject"}
    return "".join(
        json.dumps(
            {"text": text, "label": "S", "answer": verdicts[answer], "_annotator_id": rater}
            | {"meta": {name: context, "score": n}, "remark": f"note {n}", "_timestamp": n}
        )
        + "\n"
        for n, (text, context, rater, answer) in enumerate(shown)
    )


def label_studio(name, shown=SHOWN):
    result = {x: [{"from_name": "s", "value": {"choices": [x]}}] for x in ("yes", "no")}
    return json.dumps(
        [
            {"data": {"text": text, name: context}}
            | {"annotations": [{"completed_by": rater, "result": result[answer]}]}
            for text, context, rater, answer in shown
        ]
    )


def table(name, shown=SHOWN):
    return pd.DataFrame(shown, columns=["text", name, "rater", "label"]).to_csv(index=False)


def batch(name, shown=SHOWN):
    columns = ["Input.text", f"Input.{name}", "WorkerId", "Answer.s"]
    return pd.DataFrame(shown, columns=columns).to_csv(index=False)


def columns_of_raters(name, shown=SHOWN):
    rows = [(text, context, answer, answer) for text, context, _, answer in shown[::2]]
    return pd.DataFrame(rows, columns=["text", name, "ann", "bo"]).to_csv(index=False)


@pytest.mark.parametrize("layout", [prodigy, label_studio, table, batch, columns_of_raters])
@pytest.mark.parametrize("name", ["context", "parent_text"])
def test_one_text_in_two_contexts_is_two_items(write, layout, name):
    path = write("a.txt", layout(name))
    assert agree(path).labels["item"].tolist() == ITEMS
    assert list(alphas(path).values()) == [1]


@pytest.mark.parametrize("layout", [prodigy, label_studio, table, batch])
def test_contexts_stay_apart_across_files_and_raters(write, layout):
    shown = [(text, context, f"p{n}", answer) for n, (text, context, _, answer) in enumerate(SHOWN)]
    parts = {"a": shown[:3], "b": shown[3:]}
    paths = [write(f"{name}.txt", layout("context", part)) for name, part in parts.items()]
    assert agree(paths).labels["item"].tolist() == ITEMS


def test_a_context_under_any_name(write):
    for layout in (prodigy, label_studio):
        assert agree(write("a.txt", layout("scene"))).labels["item"].tolist() == ITEMS
    with pytest.warns(ScmWarning, match="once for each value of 'scene'"):
        assert agree(write("a.txt", table("scene"))).labels["item"].tolist() == ITEMS


def test_a_second_session_or_a_label_makes_no_second_item(write):
    with pytest.warns(ScmWarning, match="left out 2 answers repeated"):
        assert len(agree(write("a.txt", table("session")), rating_column="label").labels) == 2
    assert list(alphas(long(context=GRID.ravel() > 1))) == ["rudeness", "context"]
    worded = long(context=np.array(LABELS)[GRID.ravel() - 1])
    with pytest.raises(ScmError, match="not clear whether 'context' is a label"):
        agree(worded)
    assert len(agree(worded, item_column="text").labels) == 5
    assert len(agree(worded, item_column=["text", "context"]).labels) == 8


@pytest.mark.parametrize("number", ["", "1"])
@pytest.mark.parametrize("key", ["stim", "Input.stim{}", ["stim", "example"]])
def test_the_advised_input_of_a_batch_is_taken(write, number, key):
    header = f"WorkerId,Input.stim{number},Input.example,Answer.trust{number}\n"
    path = write("batch.csv", header + "a,kind,x,3\nb,kind,x,3\na,rude,x,-2\nb,rude,x,-2\n")
    with pytest.raises(ScmError, match=r"inputs 'stim', 'example'.*--item-column"):
        agree(path)
    key = key.format(number) if isinstance(key, str) else key
    assert list(alphas(path, item_column=key).values()) == [1]


def test_a_batch_whose_items_have_two_parts_and_whose_form_asks_for_the_rater():
    rows = [("x", second, who, n) for n, second in enumerate("yz") for who in "ab"]
    table = pd.DataFrame(rows, columns=["Input.s1", "Input.s2", "Answer.code", "Answer.fit"])
    with pytest.raises(ScmError, match="parts of one item, name each with --item-column"):
        agree(table, rater_column="code")
    assert alphas(table, item_column=["s1", "s2"], rater_column="code") == {"fit": 1}


@pytest.mark.parametrize("prefixes", [("", ""), ("Input.", "Answer.")])
def test_the_advised_items_of_a_tuple_are_taken(prefixes):
    members = [prefixes[0] + name for name in ("left", "middle", "right")]
    table = pd.DataFrame(
        [list("abcac")], columns=[*members, *(prefixes[1] + x for x in ("best", "worst"))]
    )
    with pytest.raises(ScmError, match="name each item's with --item-column"):
        aggregate_ratings(table)
    assert aggregate_ratings(table, item_column=members).words["score"].tolist() == [1, 0, -1]
