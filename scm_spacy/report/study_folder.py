"""The folder that a study writes: its tables, its figures, and its report."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scm_spacy.io.tables.frames import write_csv
from scm_spacy.report.study_page import report_page
from scm_spacy.studies.study import Study

REJECTS = "rejects.jsonl"
_TABLES = (
    *("contrasts", "words", "scores", "changes", "examples", "robustness"),
    *("means", "mean_contrasts", "mean_changes"),
)
#: Without `by`, these would repeat the tables above.
_POOLED = ("overall_scores", "overall_contrasts", "overall_means", "overall_mean_contrasts")
_FIGURES = ("plane", "groups", "paths", "time_series", "word_shifts", "means")
#: Every file that a study may write. One left by an earlier study is removed.
FILES = [
    *(f"{table}.csv" for table in _TABLES + _POOLED),
    *(f"{figure}.{kind}" for figure in _FIGURES for kind in ("png", "svg", "pdf")),
    "report.html",
    REJECTS,
]


def write_folder(study: Study, dimensions: list[str], folder: Path) -> None:
    """`dimensions` are the one or two that figures show. On a plane the first runs upward."""

    def write_tables(names: Iterable[str]) -> None:
        for name in names:
            table = getattr(study, name)
            if table is not None:
                write_csv(table, folder / f"{name}.csv")

    names = _TABLES + (_POOLED if study.record["settings"]["by"] else ())
    # The jackknife and the CSV writer run without the GIL, so tables are made beside the figures.
    with ThreadPoolExecutor(1) as other:
        tables = other.submit(write_tables, names)
        # Matplotlib takes most of a second to load, so only a study with a folder loads it.
        from scm_spacy.report.study_figures import study_figures
        from scm_spacy.report.style import save_figure

        captions = {}
        for name, caption, figure in study_figures(study, dimensions):
            save_figure(figure, folder / name)
            captions[name] = caption
        tables.result()
    figures = {
        name: (text, (folder / f"{name}.svg").read_bytes()) for name, text in captions.items()
    }
    (folder / "report.html").write_text(report_page(study, dimensions, figures), "utf-8")
