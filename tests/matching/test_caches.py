"""A cache saves time, and never changes or prevents a result."""

import os
import sys
from types import ModuleType
from unittest.mock import Mock

import numpy as np
import pytest

import scm_spacy
from scm_spacy.compiled import kernel
from scm_spacy.matching.characters import cached_arrays


@pytest.fixture
def kernel_giving(write, monkeypatch):
    """Load one unchanged file, whose kernel returns a constant from outside it."""
    path = write("kernels.py", "def answer():\n    return ANSWER\n")

    def load(answer):
        module = ModuleType("kernels")
        module.ANSWER = answer
        monkeypatch.setitem(sys.modules, "kernels", module)
        exec(compile(path.read_text(), path, "exec"), vars(module))
        return kernel(module.answer)

    return load


def test_a_kernel_is_cached_until_the_next_release(kernel_giving, monkeypatch):
    assert kernel_giving(1)() == 1
    assert kernel_giving(2)() == 1
    monkeypatch.setattr(scm_spacy, "__version__", "99.0rc1")
    assert kernel_giving(2)() == 2


def test_a_kernel_runs_where_no_folder_can_be_written(kernel_giving, monkeypatch):
    monkeypatch.setattr(os, "makedirs", Mock(side_effect=PermissionError))
    assert kernel_giving(1)() == 1


def test_tables_are_loaded_as_they_were_built():
    cached_arrays("counting", lambda: {"numbers": np.arange(3)})
    loaded = cached_arrays("counting", dict)
    assert {name: array.tolist() for name, array in loaded.items()} == {"numbers": [0, 1, 2]}


@pytest.mark.parametrize("damage", [b"", b"PK\3\4 cut short", b"not an archive"])
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("SCM_SPACY_CACHE", str(tmp_path))
    cached_arrays("table", lambda: {"a": [1]})
    assert list(cached_arrays("table", lambda: {"a": [2]})["a"]) == [1]
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage)
    assert list(cached_arrays("table", lambda: {"a": [3]})["a"]) == [3]
