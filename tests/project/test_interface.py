import re
from pathlib import Path

import pytest
from group_vectors import needs_wordnet
from interface import current, listed

import scm_spacy

LISTING = Path(__file__).with_name("interface.txt")
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "python.md"


def pairs(interface):
    return {(heading, item) for heading, items in interface.items() for item in ["", *items]}


@pytest.fixture(scope="module")
def now(tmp_path_factory):
    return pairs(current(tmp_path_factory.mktemp("results")))


@needs_wordnet
def test_nothing_that_was_released_is_gone(now):
    """Users' programs rely on each of these. Mend the code, and never the listing."""
    assert sorted(pairs(listed(LISTING)) - now) == []


@needs_wordnet
def test_nothing_is_public_by_accident(now):
    """To add to the listing: python tests/support/interface.py > tests/project/interface.txt"""
    assert sorted(now - pairs(listed(LISTING))) == []


def test_the_reference_names_every_function():
    """The site describes the names that the page's sections mention."""
    _, _, sections = PAGE.read_text("utf-8").partition("\n## ")
    assert set(scm_spacy.__all__) - set(re.findall(r"`(\w+)`", sections)) == set()


@pytest.mark.parametrize("name", scm_spacy.__all__)
def test_public_names_load_and_are_documented(name):
    assert getattr(scm_spacy, name).__doc__
