"""The folder that a co-term study writes."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scm_spacy.analysis.study import REJECTS, Study
from scm_spacy.io.frames import write_csv
from scm_spacy.report.figures import exhibits
from scm_spacy.report.html import report_page
from scm_spacy.report.painter import Paint

_TABLES = (
    *("scores", "contrasts", "changes", "words", "examples", "robustness"),
    *("means", "mean_contrasts", "mean_changes"),
)
#: Without `--by`, these would repeat the tables above.
_POOLED = ("overall_scores", "overall_contrasts", "overall_means", "overall_mean_contrasts")
_LARGE_TESTS = ("contrasts", "changes")
_FIGURES = ("plane", "groups", "paths", "time_series", "word_shifts", "means")
#: Every file that a study may write. One left by an earlier study is removed.
FILES = [
    *(f"{table}.csv" for table in _TABLES + _POOLED),
    *(f"{figure}.{kind}" for figure in _FIGURES for kind in ("png", "svg", "pdf")),
    "report.html",
    REJECTS,
]


def write_folder(study: Study, dimensions: list[str], paint: Paint, folder: Path) -> None:
    def write(names: Iterable[str]) -> None:
        for name in names:
            if (table := getattr(study, name)) is not None:
                write_csv(table, folder / f"{name}.csv")

    names = _TABLES + (_POOLED if study.record["settings"]["by"] else ())
    # The jackknife runs without the GIL, so the largest tables of tests get a thread of their own.
    with ThreadPoolExecutor(1) as other:
        tests = other.submit(write, _LARGE_TESTS)
        chosen, painted = paint(exhibits(study, dimensions))
        write(name for name in names if name not in _LARGE_TESTS)
        tests.result()
    files = painted()
    for name, formats in files.items():
        for kind, content in formats.items():
            (folder / f"{name}.{kind}").write_bytes(content)
    figures = [(exhibit.name, exhibit.caption, files[exhibit.name]["svg"]) for exhibit in chosen]
    (folder / "report.html").write_text(report_page(study, dimensions, figures), "utf-8")
