"""Invented exports, in the documented layouts of Label Studio and Prodigy."""

import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from scm_spacy import rater_agreement
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.ratings.labels import label_studio_template


def annotation(rater, **choices):
    results = [
        {"from_name": name, "type": "choices", "value": {"choices": chosen.split("+")}}
        for name, chosen in choices.items()
    ]
    return {"completed_by": rater, "result": results}


def task(text, *annotations, **data):
    return {"id": 1, "data": {"text": text, **data}, "annotations": list(annotations)}


def export(write, *tasks, name="export.json"):
    return write(name, json.dumps(tasks))  # On one line, as Label Studio writes it.


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_the_template_and_the_reader_agree(write):
    view = ElementTree.fromstring(label_studio_template())
    choices = {q.get("name"): [c.get("value") for c in q] for q in view.iter("Choices")}
    second = view.find("View[@whenTagName='stereotype'][@whenChoiceValue='yes']")
    assert [q.get("name") for q in second.iter("Choices")] == list(choices)[1:]
    first = {name: values[0] for name, values in choices.items()}
    ticked = annotation(1, **first | {"discredit": "+".join(choices["discredit"])})
    path = export(write, task("x", ticked))
    for six_forms, count in ((False, 4), (True, 6)):
        names = rater_agreement(path, six_forms=six_forms).distribution["dimension"]
        assert names.str.startswith("discredit.").sum() == count


def test_the_two_levels_of_stereohoax(write):
    yes, no = {"stereotype": "yes"}, {"stereotype": "no"}
    path = export(
        write,
        task(
            "both",
            annotation(1, **yes, discredit="Benevolence", implicitness="implicit"),
            annotation(
                {"id": 2}, **yes, discredit="Dominance up+Physical", implicitness="implicit"
            ),
            annotation(3, **yes, implicitness="explicit"),
        ),
        task(
            "outvoted",
            annotation(1, **yes, discredit="C"),
            annotation({"id": 2}, **no),
            annotation(3, **no, implicitness="explicit"),
        ),
    )
    with pytest.warns(ScmWarning, match="1 answer on the second level, with no stereotype"):
        both, outvoted = rater_agreement(path).labels.astype(object).fillna("-").to_dict("records")
    assert both["discredit.benevolence_dominance_up_soft_yes"] == 2 / 3
    assert (both["discredit.competence_physical"], both["implicitness"]) == ("no", "implicit")
    assert (outvoted["stereotype"], outvoted["discredit.competence_physical"]) == ("no", "-")
    assert (outvoted["discredit.competence_physical_votes"], outvoted["implicitness_votes"]) == (
        1,
        0,
    )


def test_projects_join_by_text_and_contexts_stay_apart(write):
    def project(rater, *labels):
        given = zip(labels, ("a", "b"), strict=True)
        tasks = [task("same", annotation(rater, tone=label), context=c) for label, c in given]
        skipped = task("other", annotation(rater) | {"was_cancelled": True})
        return export(write, *tasks, skipped, name=f"{rater}.json")

    result = rater_agreement([project(1, "calm", "rude"), project(2, "calm", "rude")])
    assert result.pairs[["items_used", "cohen_kappa"]].to_numpy().tolist() == [[2, 1]]


def test_prodigy_verdicts(write):
    answers = {"x": ["accept", "reject", "ignore"], "y": ["accept", "accept", "reject"]}
    records = [
        {"text": f"post {n}", "label": "STEREOTYPE", "answer": answer, "_annotator_id": rater}
        for rater, given in answers.items()
        for n, answer in enumerate(given)
    ]
    labels = rater_agreement(write("db.jsonl", lines(*records))).labels
    assert labels["stereotype_soft_yes"].tolist() == [1, 0.5, 0]
    assert labels["stereotype_votes"].tolist() == [2, 2, 1]


def test_prodigy_choices(write):
    records = [
        {"text": "p", "accept": chosen, "answer": answer, "_session_id": f"s{n}"}
        for n, (chosen, answer) in enumerate(
            [(["a", "b"], "accept"), ([], "accept"), (["a"], "ignore")]
        )
    ]
    with pytest.warns(ScmWarning, match="line 3: left out 2 answers skipped"):
        labels = rater_agreement(write("db.jsonl", lines(*records))).labels
    assert labels.loc[0, ["label.a_soft_yes", "label.b_soft_yes"]].tolist() == [0.5, 0.5]


def test_prodigy_tasks_to_which_no_option_applies(write):
    def votes(style, **options):
        shown = {"options": [{"id": "a"}, {"id": "b"}], "answer": "accept", **style}
        answers = [{"accept": ["a"]}, {"accept": []}, {"accept": ["b"]}, {}]
        records = [
            {"text": "p", "_session_id": f"s{n}", **shown, **x} for n, x in enumerate(answers)
        ]
        return rater_agreement(write("db.jsonl", lines(*records)), **options).labels.loc[0]

    assert votes({"config": {"choice_style": "multiple"}})["label.a_soft_yes"] == 0.25
    assert votes({}, multi_label="label")["label.a_soft_yes"] == 0.25
    with pytest.warns(ScmWarning, match=r"line 2: .*like this: 2.*--multi-label label"):
        assert votes({})["label_soft_a"] == 0.5


def test_questions_that_are_not_read_are_named(write):
    done = annotation(1, tone="calm")
    done["result"].append({"from_name": "topic", "value": {"taxonomy": [["work", "pay"]]}})
    (file,) = rater_agreement(export(write, task("x", done))).record["inputs"]
    assert file["unread_columns"] == ["topic"]


def test_label_studio_as_a_table():
    table = pd.DataFrame(
        {
            "annotation_id": range(4),
            "annotator": range(4),
            "id": 7,
            "lead_time": 1.5,
            "stars": [json.dumps([{"rating": n}]) for n in (4, 4, 5, 1)],
            "tone": ["calm", json.dumps({"choices": ["calm", "sévère"]}), "sévère", "calm"],
            "was_cancelled": [False, False, False, True],
        }
    )
    with pytest.warns(ScmWarning, match="line 4: left out 3 answers skipped"):
        labels = rater_agreement(table).labels.loc[0]
    assert [name for name in labels.index if name.endswith("_votes")] == [
        "stars_votes",
        "tone.calm_votes",
        "tone.sévère_votes",
    ]
    assert (labels["stars"], labels["tone.sévère_soft_yes"]) == ("4", 2 / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps([task("x")]), "holds no choices"),
        (json.dumps([task("x", annotation(1, a="b"))] * 2)[:-20], "ends inside this record"),
        (json.dumps([task("x", "nonsense")]), "not laid out as Label Studio"),
        (lines({"text": "p", "label": "L", "answer": "maybe"}), "line 1: the answer is 'maybe'"),
    ],
)
def test_broken_exports(write, text, message):
    with pytest.raises(ScmError, match=message):
        rater_agreement(write("export.json", text))
