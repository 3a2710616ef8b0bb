"""Run a co-term study, and write its folder: `scm coterms`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.analysis.coterm_scorer import CotermScorer
from scm_spacy.analysis.design import Design
from scm_spacy.analysis.settings import Settings, as_list, write_record
from scm_spacy.analysis.study import REJECTS, Study, run_study
from scm_spacy.analysis.targets import TargetsInput, read_targets
from scm_spacy.corpus.inputs import Inputs, PostsInput
from scm_spacy.corpus.workspace import workspace
from scm_spacy.errors import logged_warnings
from scm_spacy.io.files import PathInput
from scm_spacy.io.frames import write_csv
from scm_spacy.report.dimensions import plane_dimensions

_TABLES = ("scores", "contrasts", "changes", "words", "examples", "robustness")
_FIGURES = ("plane", "groups", "paths", "time_series", "word_shifts")
#: Every file that a study may write. One left by an earlier study is removed.
_FILES = [
    *(f"{table}.csv" for table in _TABLES),
    *(f"{figure}.{kind}" for figure in _FIGURES for kind in ("png", "svg", "pdf")),
    "report.html",
    REJECTS,
]


def study(
    posts: PostsInput,
    targets: TargetsInput,
    *,
    by: str | Sequence[str] | None = None,
    output: PathInput | None = None,
    keep_targets: bool = False,
    window: int | None = None,
    top_words: int | None = None,
    examples: int = 0,
    robustness: bool = False,
    plane: str | Sequence[str] | None = None,
    **options: Any,
) -> Study:
    """Score the words used with each target, in one pass. `options` are the fields of `Settings`.

    `by` names columns, or `year`, `month`, `week` or `day`. With `output`, that folder gets the
    tables, the figures, `report.html` and `run.json`, and a broken run resumes when called again.
    `plane` names the two dimensions of the figures, upward and across.
    """
    settings, cells = Settings(**options), tuple(dict.fromkeys(as_list(by)))
    with logged_warnings() as warnings:
        asked = (keep_targets, window, top_words, examples, robustness)
        scorer = CotermScorer(settings, Design(read_targets(targets), cells, *asked))
        dimensions = plane_dimensions(plane, scorer.matcher.lexicon.dimensions)
        if output is None:
            return run_study(Inputs(posts), scorer, settings, warnings)
        folder = Path(output).expanduser()
        inputs = Inputs(posts, [folder, *(folder / name for name in _FILES)])
        with workspace(folder / ".scm-work", folder) as space:
            result = run_study(inputs, scorer, settings, warnings, space)
            _write(result, dimensions, space.drafts)
            space.publish(folder, "run.json", _FILES)
    return result


def coterms(posts: PostsInput, targets: TargetsInput, **options: Any) -> pd.DataFrame:
    """The scores of `study`, with the record of the run in `.attrs["run"]`."""
    result = study(posts, targets, **options)
    result.scores.attrs["run"] = result.record
    return result.scores


def _write(result: Study, dimensions: list[str], folder: Path) -> None:
    from scm_spacy.report.figures import exhibits
    from scm_spacy.report.html import report_page
    from scm_spacy.report.style import save_figure

    for name in _TABLES:
        if (table := getattr(result, name)) is not None:
            write_csv(table, folder / f"{name}.csv")
    figures = []
    for exhibit in exhibits(result, dimensions):
        save_figure(exhibit.figure, folder / exhibit.name)
        figures.append(
            (exhibit.name, exhibit.caption, (folder / f"{exhibit.name}.svg").read_bytes())
        )
    (folder / "report.html").write_text(report_page(result, dimensions, figures), "utf-8")
    write_record(result.record, folder / "run.json")
