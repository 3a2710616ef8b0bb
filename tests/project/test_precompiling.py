"""A first run compiles on several cores, and each kernel only once."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from numba.core.caching import IndexDataCacheFile

from scm_spacy.compiled import kernel
from scm_spacy.precompiling import KERNELS

LISTER = Path(__file__).parents[1] / "support" / "kernel_list.py"
COUNT = """
import numpy as np
from scm_spacy.io.text import _count_lines
print(_count_lines(np.frombuffer(b"a\\nb\\n", np.uint8)), len(_count_lines.stats.cache_misses))
"""


def python(*arguments, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_the_list_has_the_kernels_of_the_usual_commands():
    listed = subprocess.run([sys.executable, LISTER], capture_output=True, text=True, check=True)
    cure = "Run: python tests/support/kernel_list.py > scm_spacy/kernels.txt"
    assert set(KERNELS.read_text().splitlines()) == set(listed.stdout.splitlines()), cure


def test_a_helper_compiles_what_a_command_then_calls(tmp_path):
    python("-m", "scm_spacy.precompiling", "scm_spacy.io.text", cache=tmp_path).communicate()
    assert python("-c", COUNT, cache=tmp_path).communicate()[0] == "2 0\n"


def test_of_processes_that_start_together_only_one_compiles(tmp_path):
    processes = [python("-c", COUNT, cache=tmp_path) for _ in range(3)]
    printed = sorted(process.communicate()[0] for process in processes)
    assert printed == ["2 0\n", "2 0\n", "2 1\n"]


def test_a_killed_compilation_does_not_bring_back_old_code(tmp_path, monkeypatch):
    def loaded(body):
        path = tmp_path / "invented.py"
        path.write_text(f"def answer():\n    return {body}\n")
        monkeypatch.delitem(sys.modules, "invented", raising=False)
        return kernel(importlib.import_module("invented").answer)

    monkeypatch.syspath_prepend(tmp_path)
    assert loaded("1")() == 1
    killed = patch.object(IndexDataCacheFile, "_save_data", side_effect=KeyboardInterrupt)
    interrupted = loaded("200")
    with killed, pytest.raises(KeyboardInterrupt):
        interrupted()
    interrupted._cache.lock.release(force=True)
    assert kernel(importlib.reload(sys.modules["invented"]).answer)() == 200
