import os
import pty
import subprocess
from contextlib import suppress

import pandas as pd
import pytest
from live_runs import running

import scm_spacy
from scm_spacy.corpus import runs
from scm_spacy.corpus.inputs import SLOW_SHARD_POSTS, Inputs
from scm_spacy.io.layout import Request
from scm_spacy.io.tables.base import BATCH_ROWS

# The command, with no wait before the bar is shown.
COMMAND = (
    "from scm_spacy.corpus import runs; runs._BAR_AFTER_SECONDS = 0;"
    "from scm_spacy.cli.main import main; main()"
)


@pytest.mark.parametrize(("option", "shown"), [("--progress", True), ("--no-progress", False)])
def test_a_terminal_gets_a_bar(write, many_posts, lexicon, tmp_path, option, shown):
    posts, (screen, terminal) = write("p.jsonl", many_posts), pty.openpty()
    arguments = ("score", posts, "-o", tmp_path / "out.csv", "--lexicon", lexicon, option)
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    streams = {"stderr": terminal, "stdout": subprocess.PIPE}
    with running("-c", COMMAND, *arguments, env=environment, **streams) as process:
        os.close(terminal)
        seen = b""
        with suppress(OSError):  # Linux ends a closed terminal with an error.
            while chunk := os.read(screen, 1 << 16):
                seen += chunk
        os.close(screen)
        assert (process.stdout.read(), process.wait()) == (b"", 0)
    assert (b"100%" in seen) == shown
    assert b"120,000 records read" in seen


def test_a_log_gets_plain_lines(write, many_posts, lexicon, monkeypatch, capsys):
    monkeypatch.setattr(runs, "_LOG_EVERY_SECONDS", 0)
    scm_spacy.score(write("p.jsonl", many_posts), lexicon=lexicon)
    assert capsys.readouterr().err.splitlines()[-1] == "120,000 posts scored (100%)"


def test_the_share_is_of_what_was_scored(lexicon, monkeypatch, capsys):
    monkeypatch.setattr(runs, "_LOG_EVERY_SECONDS", 0)
    scm_spacy.score(pd.Series(["kind"] * 4 * BATCH_ROWS), lexicon=lexicon)
    shares = [line.split()[-1] for line in capsys.readouterr().err.splitlines()]
    assert shares == ["(25%)", "(50%)", "(75%)", "(100%)"]


def test_slow_work_counts_the_part_that_it_has_just_done():
    inputs = Inputs(pd.Series(["kind"] * 2 * SLOW_SHARD_POSTS), slow=True)
    assert [inputs.share_read for _ in inputs.shards(Request(), print)] == [0.5, 1]
