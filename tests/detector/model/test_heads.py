import numpy as np
import pytest
from tiny_encoders import binary

from scm_spacy.detector.model.heads import Head, infer_heads
from scm_spacy.errors import ScmError

BINARY = Head("stereotype", "binary", ("stereotype", "not_stereotype"))
FORM = Head("form", "exclusive", ("form=a:1", "form=b", "form=c"))
DISCREDIT = Head("discredit", "multilabel", ("discredit:idle", "discredit:x=y"))


def test_heads_come_from_the_names_of_the_cats():
    golds = [binary(1), dict.fromkeys(FORM.labels, 1 / 3), dict.fromkeys(DISCREDIT.labels, 1)]
    assert infer_heads(golds) == [DISCREDIT, FORM, BINARY]
    assert infer_heads(golds, ["form"]) == [FORM]


@pytest.mark.parametrize(
    ("golds", "head"),
    [
        ([{"z": 1, "a": 0}, {"z": 0, "a": 1}, {}], Head("label", "exclusive", ("a", "z"))),
        ([{"z": 1, "a": 0}, {"z": 1, "a": 1}], Head("label", "multilabel", ("a", "z"))),
        ([{"stereotype": 1}, {"stereotype": 0}], BINARY),
    ],
)
def test_data_made_for_stock_textcat_has_one_head(golds, head):
    assert infer_heads(golds) == [head]


@pytest.mark.parametrize(
    ("golds", "wanted", "message"),
    [
        ([{"a=x": 1, "a=y": 0, "a:z": 1}], None, "two kinds"),
        ([{"a=x": 1}], None, "one class"),
        ([binary(1)], ["sexism"], "no head 'sexism', only 'stereotype'"),
    ],
)
def test_doubtful_heads_are_refused(golds, wanted, message):
    with pytest.raises(ScmError, match=message):
        infer_heads(golds, wanted)


def test_a_missing_label_is_not_a_negative():
    nan = np.nan
    found = BINARY.targets([{}, {"stereotype": 0.25}, {"not_stereotype": 1}])
    np.testing.assert_array_equal(found, [[nan, nan], [0.25, 0.75], [0, 1]])
    found = FORM.targets([binary(1), {"form=b": 1}, dict.fromkeys(FORM.labels, 0.33)])
    np.testing.assert_allclose(found, [[nan] * 3, [0, 1, 0], [1 / 3] * 3])
    np.testing.assert_array_equal(DISCREDIT.targets([{"discredit:idle": 0}]), [[0, nan]])


@pytest.mark.parametrize(
    ("head", "cats", "message"),
    [
        (BINARY, {"stereotype": 1, "not_stereotype": 1}, "sum to 1"),
        (FORM, {"form=b": 0, "form=unseen": 1}, "sum to 1"),
        (DISCREDIT, {"discredit:idle": -1}, "from 0 to 1"),
    ],
)
def test_impossible_targets_are_refused(head, cats, message):
    with pytest.raises(ScmError, match=message):
        head.targets([cats])
