import pytest

from scm_spacy.io import cells


@pytest.mark.parametrize(
    ("cell", "name", "label", "number"),
    [
        *((cell, True, True, True) for cell in ["", " ", "NA", "<NA>", "#N/A", "NULL", "\\N"]),
        *((cell, False, True, True) for cell in ["Nan", "n/a", ".", ".b", "{}"]),
        *((cell, False, False, True) for cell in ["none", "-", "NaT"]),
        ("None", True, False, True),
        *((cell, False, False, False) for cell in ["0", "no", "?", ".5"]),
    ],
)
def test_what_is_missing_depends_on_the_column(cell, name, label, number):
    assert cells.is_missing_name(cell) == name
    assert cells.is_missing_label(cell) == label
    assert cells.is_missing(cell) == number


def test_yes_and_no():
    assert {cells.to_boolean(cell) for cell in ["Y", " yes", "TRUE", "1.0", "Sí", "WAHR"]} == {True}
    assert {cells.to_boolean(cell) for cell in ["N", "No ", "F", "0,0", "FALSO", "faux"]} == {False}
    assert {cells.to_boolean(cell) for cell in ["", "NA", "2", "maybe"]} == {None}
    assert not cells.YES & cells.NO
    assert not (cells.YES | cells.NO) & cells.MISSING


def test_a_column_is_yes_or_no_as_a_whole():
    assert cells.is_yes_or_no(["T", "F", "NA", "-"])
    assert not cells.is_yes_or_no(["M", "F"])
    assert not cells.is_yes_or_no(["0", "1", "2"])
    assert not cells.is_yes_or_no(["", "NA"])


@pytest.mark.parametrize(
    ("cell", "whole", "id_"),
    [
        *((cell, "101", "101") for cell in ["101", "101.0", "101.00", "101,0"]),
        ("1.000", "1.000", "1"),
        ("101.5", "101.5", "101.5"),
        ("t1_ab0", "t1_ab0", "ab0"),
        ("NA", "NA", ""),
    ],
)
def test_a_whole_number_that_was_saved_as_a_float(cell, whole, id_):
    assert (cells.whole_number(cell), cells.bare_id(cell)) == (whole, id_)
