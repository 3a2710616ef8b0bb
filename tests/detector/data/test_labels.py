"""From columns of labels and votes to cats. The samples are invented."""

import json

import pandas as pd
import pytest

from scm_spacy.errors import ScmError

YES = {"stereotype": 1, "not_stereotype": 0}
NO = {"stereotype": 0, "not_stereotype": 1}


def table(header, *cells):
    """The texts are t0, t1 and so on. All are for train, but for a last copy of the first row."""
    rows = [f"t{n},train,{row}\n" for n, row in enumerate(cells)]
    return f"text,split,{header}\n{''.join(rows)}held,dev,{cells[0]}\n"


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        ("1.0", "0.0"),
        ("TRUE", "False"),
        ("Yes", "no"),
        ("Stereotype", "not stereotype"),
        ("stereotypical", "non-stereotypical"),
        ("stereotype", "neutral"),
        ("stereotype", "anti-stereotype"),
    ],
)
def test_plain_labels_make_the_stereotype_head(convert, yes, no):
    cats = convert(table("Label", no, yes)).cats
    assert (cats["t0"], cats["t1"]) == (NO, YES)


@pytest.mark.parametrize(
    "labels", [("z", "a"), ("1", "2"), ("-1", "1"), ("neutral", "not neutral"), ("pos", "neg")]
)
def test_the_positive_label_is_never_guessed(convert, labels):
    with pytest.raises(ScmError, match=r"corpus.csv, line 2: .*--positive"):
        convert(table("label", *labels))
    cats = convert(table("label", *labels), positive=labels[0]).cats
    assert (cats["t0"], cats["t1"]) == (YES, NO)


def test_named_classes_in_any_spelling(convert):
    cats = convert(table("label", "z", "a", "Z", "z"), label_column="tone=label").cats
    assert cats["t1"] == {"tone=a": 1, "tone=z": 0}
    assert cats["t2"] == {"tone=a": 0, "tone=z": 1}


def test_three_numbers_are_three_classes(convert):
    assert convert(table("label", 0, 1, 2)).cats["t2"] == {"label=0": 0, "label=1": 0, "label=2": 1}


@pytest.mark.parametrize("stray", ["?", "11"])
def test_a_slip_does_not_become_a_class(convert, stray):
    corpus = table("label", *[0, 1] * 12, stray)
    with pytest.raises(ScmError, match=r"line 26: .*--missing"):
        convert(corpus)
    result = convert(corpus, missing=stray)
    assert result.record["counts"]["left_out"] == {"no label": 1}
    assert result.cats["t1"] == YES


SHEET = "id,text,sexist\n" + "".join(f"{n},t{n},{n % 2}\n" for n in range(8))


@pytest.mark.parametrize(
    ("below", "said"),
    [
        (",Total,4", "line 10: 'Total' sums up"),
        ("Total:,,4", "line 10: 'Total:' sums up"),
        (",Total,4\n,Average,0.5", "line 11: 'Average' sums up"),
        (",,4", "left out with no text: 1"),
    ],
)
def test_a_row_of_totals_is_left_out(convert, below, said):
    result = convert(f"{SHEET}{below}\n")
    assert result.labels["label"].tolist() == ["sexist", "not_sexist"]
    assert sorted(result.cats) == [f"t{n}" for n in range(8)]
    assert said in result.warnings


@pytest.mark.parametrize("below", [",Summe,4", ",Total,3"])
def test_a_total_in_another_language_or_out_of_date_is_refused(convert, below):
    with pytest.raises(ScmError, match=r"line 10: .* a row of totals"):
        convert(f"{SHEET}{below}\n")


def test_a_text_may_be_the_word_mean(convert):
    assert convert(f"{SHEET},mean,1\n").cats["mean"] == {"sexist": 1, "not_sexist": 0}


def test_several_heads_with_gaps(convert):
    corpus = table(
        "label_sexist,label_kind,label_date",
        "sexist,threat,2020-01-01",
        "not sexist,none,2020-01-02",
        ",slur,2020-01-03",
    )
    cats = convert(corpus, missing="none").cats
    assert cats["t0"] == {"sexist": 1, "not_sexist": 0, "kind=slur": 0, "kind=threat": 1}
    assert cats["t1"] == {"sexist": 0, "not_sexist": 1}
    assert cats["t2"] == {"kind=slur": 1, "kind=threat": 0}


def test_two_corpora_give_a_head_each(convert):
    first = pd.DataFrame({"text": ["a", "b", "c"], "label": [1, 0, 1]})
    second = pd.DataFrame({"tweet": ["d", "e", "f"], "sexist": [False, True, True]})
    cats = convert([first, second]).cats
    assert (cats["a"], cats["d"]) == (YES, {"sexist": 0, "not_sexist": 1})


def test_lists_of_labels(convert):
    corpus = table("form", "cold;weak", "\"['weak']\"", "[]", "none", "")
    cats = convert(corpus, multi_label="form").cats
    assert cats["t0"] == {"form:cold": 1, "form:weak": 1}
    assert cats["t1"] == {"form:cold": 0, "form:weak": 1}
    assert cats["t2"] == cats["t3"] == {"form:cold": 0, "form:weak": 0}
    assert "t4" not in cats


def test_columns_of_boxes(convert):
    corpus = table("form.cold,form.weak", "1,0", "1,1", "0,")
    cats = convert(corpus, multi_label="form").cats
    assert (cats["t1"], cats["t2"]) == ({"form:cold": 1, "form:weak": 1}, {"form:cold": 0})
    with pytest.raises(ScmError, match=r"line 3: 2 columns .*--multi-label"):
        convert(corpus, label_column="form")


def test_boxes_that_are_never_unticked_are_reported(convert):
    result = convert(table("form.cold,form.weak", "1,0", ",1"), multi_label="form")
    assert "train has no example without 'form:cold'." in result.warnings


def test_one_hot_columns(convert):
    corpus = table("mild,strong,fine", "1,0,0", "0,1,0", "0,0,1")
    spec = "abuse=mild,strong,fine"
    assert convert(corpus, label_column=spec).cats["t1"]["abuse=strong"] == 1
    cats = convert(corpus, label_column=spec, positive=["mild", "abuse=strong"]).cats
    assert [cats[f"t{n}"]["abuse"] for n in range(3)] == [1, 1, 0]


def test_votes_give_a_majority_or_shares(convert):
    corpus = table("stereotype_a1,stereotype_a2,stereotype_a3", "1,1,0", "0,0,0", "1,0,")
    hard, soft = convert(corpus), convert(corpus, soft=True)
    assert hard.cats == {"t0": YES, "t1": NO, "held": YES}
    assert hard.record["counts"]["left_out"] == {"tied votes": 1}
    assert soft.cats["t0"] == pytest.approx({"stereotype": 2 / 3, "not_stereotype": 1 / 3})
    assert soft.cats["t2"] == {"stereotype": 0.5, "not_stereotype": 0.5}
    assert soft.cats["held"] == YES


def test_a_corpus_s_own_hard_and_soft_labels_stand(convert):
    corpus = table("stereotype_a1,stereotype,stereotype_soft", "1,1,0.75", "1,0,0.875")
    hard = convert(corpus)
    assert hard.cats["t1"] == NO
    assert hard.problems["stereotype: outvoted"] == 1
    assert convert(corpus, soft=True).cats["t0"] == {"stereotype": 0.75, "not_stereotype": 0.25}


def test_numbered_columns_are_votes_only_on_request(convert):
    corpus = table("rater1,rater2,rater3", "1,1,0", "0,0,1")
    with pytest.raises(ScmError, match="--label-column"):
        convert(corpus)
    assert convert(corpus, label_column="rater").cats == {"t0": YES, "t1": NO, "held": YES}


def test_a_row_per_rater_and_a_rater_s_first_answer(convert):
    rows = "a,r1,1,train\nb,r1,0,dev\na,r2,0,train\na,r2,1,train\na,r3,0,train\na,r4,0,train\n"
    result = convert(f"text,annotator,label,split\n{rows}", soft=True)
    assert result.cats["a"] == {"stereotype": 0.25, "not_stereotype": 0.75}
    assert result.problems["repeated_answers"] == 1


def test_conflicting_labels_are_reported(convert):
    rows = "1,a,1,train\n1,a,0,train\n2,b,1,train\n3,B,0,train\n4,c,1,dev\n"
    result = convert(f"id,text,label,split\n{rows}")
    assert result.texts["train"] == ["b", "B"]
    assert result.problems["stereotype: conflicting_rows"] == 1
    assert result.problems["stereotype: conflicting_copies"] == 1
    assert "dev has no example of 'not_stereotype'" in result.warnings


def test_label_studio_on_one_line(convert, write):
    def annotation(rater, verdict, *forms):
        choices = {"stereotype": [verdict]} | ({"discredit": list(forms)} if forms else {})
        result = [{"from_name": name, "value": {"choices": c}} for name, c in choices.items()]
        return {"completed_by": {"id": rater}, "result": result}

    votes = [annotation(1, "yes", "DD", "AC"), annotation(2, "yes", "DD"), annotation(3, "no")]
    tasks = [
        {"data": {"text": "a", "context": "before", "split": "train"}, "annotations": votes},
        {"data": {"text": "b", "split": "dev"}, "annotations": [annotation(1, "no")]},
        {"data": {"text": "c", "split": "train"}, "annotations": []},
    ]
    result = convert(write("export.json", json.dumps(tasks)), soft=True)
    forms = {"discredit:dominance_down": 1, "discredit:affective_competence": 0.5}
    assert result.cats == {
        "a": pytest.approx({"stereotype": 2 / 3, "not_stereotype": 1 / 3} | forms),
        "b": NO,
    }
    assert result.contexts == {"a": "before"}
    assert result.record["counts"]["left_out"] == {"no label": 1}


def test_prodigy(convert, write):
    answers = [("a", "accept"), ("a", "accept"), ("a", "reject"), ("b", "reject"), ("c", "accept")]
    records = [
        {"text": text, "label": "STEREOTYPE", "answer": answer, "_annotator_id": f"r{n}"}
        for n, (text, answer) in enumerate([*answers, ("d", "ignore")])
    ]
    result = convert(write("export.jsonl", "\n".join(map(json.dumps, records))))
    assert result.cats == {"a": YES, "b": NO, "c": YES}
    assert result.rows["reason"].tolist() == [""] * 5 + ["no label"]


def test_an_export_s_empty_question_is_no_to_all_on_request(convert, write):
    ticked = {"a": ["cold"], "b": [], "c": ["weak"], "d": []}
    records = [{"text": text, "accept": one, "answer": "accept"} for text, one in ticked.items()]
    path = write("export.jsonl", "\n".join(map(json.dumps, records)))
    assert convert(path, multi_label="form=label").cats["b"] == {"form:cold": 0, "form:weak": 0}


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ("words,label\na,1\n", {}, "--text-column"),
        ("text,verdict\na,1\n", {}, "--label-column"),
        ("text,label\n", {}, "no rows"),
        (table("label", 1), {"label_column": "lable"}, "names 'lable', but the columns"),
        (table("label", 1), {"group_column": "author"}, "--group-column names 'author'"),
        (table("label", "a", "b"), {"positive": "c"}, "the labels are 'a', 'b'"),
        (table("label,implicit", "1,1"), {"positive": "1"}, "Write label=1"),
        (table("label", "\"['a', 'b']\""), {}, "line 2: .*--multi-label label"),
        (table("stereo,stereotype", "1,1"), {}, "both be the head 'stereotype'"),
        (table("label,label_soft", "1,67"), {}, "line 2: the soft label"),
    ],
)
def test_mistakes_are_named(convert, corpus, options, message):
    with pytest.raises(ScmError, match=message):
        convert(corpus, **options)
