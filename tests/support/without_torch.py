"""A pytest plugin. Where torch is not installed, a test that stops for want of it is skipped."""

import re
from importlib.util import find_spec

import pytest

_ABSENT = find_spec("torch") is None
# Our own message for a missing extra, or Python's. Either may come from another process.
_WANTED = re.compile(
    r"needs the extra `transformers`"
    r"|No module named '(torch|\w*transformers|emoji)\b"
)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _excused((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _excused((yield))


def _excused(report):
    if _ABSENT and report.failed and _WANTED.search(report.longreprtext):
        report.outcome = "skipped"
        report.longrepr = (report.fspath, 1, "It needs torch, which is not installed.")
    return report
