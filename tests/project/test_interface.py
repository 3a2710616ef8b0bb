import inspect
import re
from importlib.metadata import distribution
from pathlib import Path

import pytest
from group_vectors import needs_wordnet
from interface import current, listed

import scm_spacy
from scm_spacy.keywords import documented_arguments

LISTING = Path(__file__).with_name("interface.txt")
REGISTERED = [x for x in distribution("scm_spacy").entry_points if x.group.startswith("spacy_")]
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
    public = getattr(scm_spacy, name)
    assert public.__doc__
    if inspect.isfunction(public):
        assert public.__module__.startswith("scm_spacy.api.")
        assert undocumented(public) == set()
        assert "Returns:" in public.__doc__


@pytest.mark.parametrize("point", REGISTERED, ids=lambda point: point.name)
def test_factories_document_their_settings(point):
    assert undocumented(point.load()) - {"nlp", "name"} == set()


def undocumented(function):
    return set(inspect.signature(function).parameters) - set(documented_arguments(function))
