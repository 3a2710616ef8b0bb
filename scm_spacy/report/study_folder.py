"""The folder that a study writes: its tables, its figures, and its report."""

import re
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scm_spacy.corpus.backends import Backend
from scm_spacy.corpus.scratch import Scratch
from scm_spacy.io.outputs import read_record
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.measures.base import Measure
from scm_spacy.report.figures import FORMATS, figure_files
from scm_spacy.report.selection import PREFIX, own_planes
from scm_spacy.report.study_page import report_page
from scm_spacy.studies.study import Study

REJECTS = "rejects.jsonl"
#: Files that are written only on request. Otherwise one of that name may be the user's own.
PASSAGES, CONCORDANCE = "passages.csv", "concordance.csv"
_TABLES = (
    *("contrasts", "words", "scores", "changes", "examples", "robustness"),
    *("means", "mean_contrasts", "mean_changes", "extremes", "disagreements"),
    *("differences", "difference_words", "mentions"),
)
#: With no targets, the other tables have no rows.
_WITHOUT_TARGETS = {
    *("scores", "means", "overall_scores", "overall_means"),
    *("differences", "difference_words", "robustness", "mentions"),
    *("corrected", "overall_corrected", "corrected_differences"),
    *("rating_agreement", "rating_disagreements", "rated_passages"),
}
#: Without `by`, these would repeat the tables above.
_POOLED = ("overall_scores", "overall_contrasts", "overall_means", "overall_mean_contrasts")
#: Another measure that has a plane has these too, behind the prefix of its dimensions.
_OF_A_PLANE = ("plane", "groups", "paths", "time_series")
_FIGURES = (*_OF_A_PLANE, "word_shifts", "means", "means_time_series")
_FIGURES_OF_DIFFERENCES = ("differences", "difference_words")
_CORRECTED = (
    *("corrected", "corrected_contrasts", "corrected_differences"),
    *("rating_agreement", "rating_disagreements", "rated_passages"),
)
_POOLED_CORRECTED = ("overall_corrected", "overall_corrected_contrasts")
#: The files of a study with ratings, which like `PASSAGES` are written only on request.
OF_RATINGS = (
    *(f"{table}.csv" for table in _CORRECTED + _POOLED_CORRECTED),
    *figure_files("corrected", "rating_agreement"),
)
#: The tables that a worker sends back with the folder, since they are nearly always looked at.
_SENT_BACK = ("scores", "means", "differences", "corrected", "rating_agreement")
# Matplotlib's settings are the whole process's, and a worker may serve several studies.
_drawing = threading.Lock()
_PREFIXED = re.compile(rf"{PREFIX}_({'|'.join(_OF_A_PLANE)})\.({'|'.join(FORMATS)})")


def study_files(
    measures: Sequence[Measure], dimensions: list[str], folder: Path, asked: Sequence[str]
) -> list[str]:
    """Every file that a study may write, or must remove if an earlier study left it in `folder`."""
    own = [f"{x}_{figure}" for x in own_planes(measures, dimensions) for figure in _OF_A_PLANE]
    earlier = read_record(folder)
    left = earlier.get("outputs", ()) if earlier.get("command") == "coterms" else ()
    names = [
        *(f"{table}.csv" for table in _TABLES + _POOLED),
        *figure_files(*_FIGURES, *_FIGURES_OF_DIFFERENCES, *own),
        *filter(_PREFIXED.fullmatch, left),
        *(name for name in (PASSAGES, CONCORDANCE, *OF_RATINGS) if name in asked or name in left),
    ]
    return [*dict.fromkeys(names), "report.html", REJECTS]


def write_folder(study: Study, dimensions: list[str], folder: Path, backend: Backend) -> None:
    """`dimensions` are the one or two that figures show. On a plane the first runs upward."""
    if not backend.is_remote:
        _write(study, dimensions, folder)
        return
    names, tables = backend.call(partial(_write_elsewhere, backend.scratch, dimensions), study)
    vars(study).update(tables)
    for name in names:
        with (folder / name).open("wb") as file:
            backend.scratch.move_out(name, file)


def _write_elsewhere(
    scratch: Scratch, dimensions: list[str], study: Study
) -> tuple[list[str], dict[str, Any]]:
    with _drawing, TemporaryDirectory() as folder:
        _write(study, dimensions, Path(folder))
        files = sorted(Path(folder).iterdir())
        for file in files:
            scratch.move_in(file, file.name)
    return [file.name for file in files], {name: getattr(study, name) for name in _SENT_BACK}


def _write(study: Study, dimensions: list[str], folder: Path) -> None:
    def write_tables(names: Iterable[str]) -> None:
        for name in names:
            table = getattr(study, name)
            if table is not None:
                write_csv(table, folder / f"{name}.csv")

    names = (
        _TABLES
        + _CORRECTED
        + (_POOLED + _POOLED_CORRECTED if study.record["settings"]["by"] else ())
    )
    if not study.record["settings"]["targets"]:
        names = tuple(name for name in names if name in _WITHOUT_TARGETS)
    # The jackknife and the CSV writer run without the GIL, so tables are made beside the figures.
    with ThreadPoolExecutor(1) as other:
        tables = other.submit(write_tables, (*names, "concordance"))
        # Matplotlib takes most of a second to load, so only a study with a folder loads it.
        from scm_spacy.report.correction.figures import correction_figures
        from scm_spacy.report.study_figures import difference_figures, study_figures
        from scm_spacy.report.style import save_figure

        captions = {}
        for figures_of in (study_figures, difference_figures, correction_figures):
            for name, caption, figure in figures_of(study, dimensions):
                save_figure(figure, folder / name)
                captions[name] = caption
            # The figures of differences wait for their tables, so that those are made only once.
            tables.result()
    figures = {
        name: (text, (folder / f"{name}.svg").read_bytes()) for name, text in captions.items()
    }
    (folder / "report.html").write_text(report_page(study, dimensions, figures), "utf-8")
