"""An experiment's folder: its tables, its figure and its page."""

import base64
from pathlib import Path

from scm_spacy.detector.experiments import TABLES, Experiment
from scm_spacy.detector.experiments.statistics import MACRO
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.report import style
from scm_spacy.report.figures import figure_files
from scm_spacy.report.figures.experiment import draw_experiment
from scm_spacy.report.pages import render_page

_FIGURE, _PAGE = "variants", "report.html"
_MOST_TEXTS = 10
FILES = [*(f"{x}.csv" for x in TABLES), *figure_files(_FIGURE), _PAGE]


def write_experiment(result: Experiment, folder: Path) -> None:
    for name in TABLES:
        write_csv(getattr(result, name), folder / f"{name}.csv")
    style.save_figure(draw_experiment(result.summary), folder / _FIGURE)
    summary, keys = result.summary, ["variant", "label", "category"]
    overall = summary[(summary["label"] == MACRO) & (summary["metric"] == "f1")]
    page = render_page(
        "experiment.html.jinja",
        run=result.record,
        figure=base64.b64encode((folder / f"{_FIGURE}.svg").read_bytes()).decode(),
        overall=overall.to_dict("records"),
        cells=[rows.to_dict("records") for _, rows in summary.groupby(keys[:2], sort=False)],
        mcnemar=result.mcnemar.to_dict("records"),
        changes=[
            rows.to_dict("records") for _, rows in result.changes.groupby(keys[:2], sort=False)
        ],
        texts=result.texts.groupby(keys).head(_MOST_TEXTS).to_dict("records"),
    )
    (folder / _PAGE).write_text(page, "utf-8")
