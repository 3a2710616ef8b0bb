import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support
from tiny_encoders import binary

from scm_spacy.detector.model.heads import evaluate, infer_heads
from scm_spacy.errors import ScmWarning


def score(predictions, golds, thresholds):
    return evaluate(infer_heads(predictions), predictions, golds, thresholds)


def test_a_detector_that_always_says_no():
    with pytest.warns(ScmWarning, match="predicts one class for all 10 texts"):
        scores, _ = score([binary(0.1)] * 10, [binary(0)] * 9 + [binary(1)], {})
    assert scores["cats_f_per_type"]["stereotype"]["f"] == 0
    assert scores["cats_score"] == pytest.approx(0.474, abs=5e-4)


def test_scores_are_those_of_scikit_learn_on_the_labelled_texts():
    random = np.random.default_rng(0)
    form, harm = ["form=a", "form=b", "form=c"], ["harm:x", "harm:y"]
    shares, classes = random.dirichlet([1, 1, 1], 90), random.integers(3, size=90)
    chances, flags = random.random((90, 2)), random.integers(2, size=(90, 2))
    predictions = [dict(zip(form + harm, row, strict=True)) for row in np.hstack([shares, chances])]
    golds = [{form[c]: 1} for c in classes[:50]]
    golds += [dict(zip(harm, row, strict=True)) for row in flags[50:]]
    scores, _ = score(predictions, golds, {"harm:y": 0.3})
    for name, labels, *given in [
        ("form", form, classes[:50], shares[:50].argmax(axis=1)),
        ("harm", harm, flags[50:], chances[50:] >= [0.5, 0.3]),
    ]:
        expected = np.array(precision_recall_fscore_support(*given))
        found = [list(scores["cats_f_per_type"][label].values()) for label in labels]
        np.testing.assert_allclose(found, expected.T)
        macro = [scores[f"{name}_macro_{key}"] for key in "prf"]
        np.testing.assert_allclose(macro, expected[:3].mean(axis=1))
    both = scores["form_macro_f"], scores["harm_macro_f"]
    assert scores["cats_score"] == pytest.approx(np.mean(both))


@pytest.mark.parametrize("label", ["stereotype", "harm:x"])
def test_no_threshold_beats_the_tuned_one(label):
    random = np.random.default_rng(1)
    chances = (random.random(80) ** 3).round(2)
    truth = random.random(80) < np.sqrt(chances)
    cats, average = (binary, "macro") if label == "stereotype" else (lambda p: {label: p}, "binary")
    scores, tuned = score(list(map(cats, chances)), list(map(cats, truth)), None)
    best = max(f1_score(truth, chances >= bound, average=average) for bound in set(chances))
    assert scores["cats_score"] == pytest.approx(best)
    assert f1_score(truth, chances >= tuned[label], average=average) == pytest.approx(best)
    assert tuned[label] < 0.5


def test_the_threshold_stays_at_a_half_unless_another_is_better():
    predictions = [binary(0.1), binary(0.7)]
    assert score(predictions, [binary(0), binary(1)], None)[1] == {"stereotype": 0.5}
    assert score(predictions, [binary(0), binary(0)], None)[1] == {}


def test_soft_gold_counts_as_its_majority_and_ties_are_left_out():
    with pytest.warns(ScmWarning, match="tied gold labels of 1 texts"):
        scores, _ = score(*(list(map(binary, x)) for x in ([0.9, 0.1, 0.9], [0.6, 0.4, 0.5])), {})
    row = {"p": 1, "r": 1, "f": 1, "texts": 2, "ties": 1}
    assert scores["cats_f_per_type"]["stereotype (macro)"] == row


def test_a_head_with_no_gold_has_no_score():
    with pytest.warns(ScmWarning, match="no gold label for 'stereotype'"):
        assert score([binary(1)], [{"other": 1}], {})[0] == {}


def test_a_label_that_the_model_lacks_is_named():
    with pytest.warns(ScmWarning, match="not trained on 'harm:y'"):
        score([{"harm:x": 1}], [{"harm:x": 1, "harm:y": 1}], {})
