"""An experiment's folder: its tables, its figure and its page."""

import base64
from pathlib import Path

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.detector.experiments.comparison import COMMAND, TABLES, Experiment, compare
from scm_spacy.detector.experiments.plan import PlanInput, read_plan
from scm_spacy.detector.experiments.statistics import MACRO
from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.tables.frames import write_csv
from scm_spacy.report import style
from scm_spacy.report.figures.experiment import draw_experiment
from scm_spacy.report.pages import render_page

_FIGURE, _PAGE = "variants", "report.html"
_MOST_TEXTS = 10


def experiment(
    plan: PlanInput,
    output: PathInput,
    *,
    runs: int = 5,
    split: str = "test",
    keep_models: bool = False,
    scheduler: str | None = None,
    gpu_id: int = -1,
    progress: bool = True,
) -> Experiment:
    """Train each variant of `plan` `runs` times, and compare it with the first on `split`.

    `plan` is a TOML file, or a dict of the same shape. Finished runs are kept in `OUTPUT/runs`,
    so a later call trains only those that are missing, or whose settings or files have changed.
    """
    if runs < 2:
        raise ScmError(f"--runs is {runs}. A comparison needs 2 or more.")
    if split not in ("test", "dev"):
        raise ScmError(f"--split is {split!r}. Give test or dev.")
    variants = read_plan(plan)
    names = [*(f"{x}.csv" for x in TABLES), *(f"{_FIGURE}.{x}" for x in style.FORMATS), _PAGE]
    with output_folder(output, COMMAND, names, variants.inputs) as space:
        result = compare(
            variants,
            user_path(output),
            runs=runs,
            split=split,
            keep_models=keep_models,
            scheduler=scheduler,
            gpu_id=gpu_id,
            progress=progress,
        )
        _write(result, space.drafts)
        space.add_record(result.record)
    return result


def _write(result: Experiment, folder: Path) -> None:
    for name in TABLES:
        write_csv(getattr(result, name), folder / f"{name}.csv")
    style.save_figure(draw_experiment(result.summary), folder / _FIGURE)
    summary, keys = result.summary, ["variant", "label", "category"]
    page = render_page(
        "experiment.html.jinja",
        run=result.record,
        figure=base64.b64encode((folder / f"{_FIGURE}.svg").read_bytes()).decode(),
        overall=summary[(summary["label"] == MACRO) & (summary["metric"] == "f1")].to_dict(
            "records"
        ),
        cells=[own.to_dict("records") for _, own in summary.groupby(keys[:2], sort=False)],
        mcnemar=result.mcnemar.to_dict("records"),
        changes=[own.to_dict("records") for _, own in result.changes.groupby(keys[:2], sort=False)],
        texts=result.texts.groupby(keys).head(_MOST_TEXTS).to_dict("records"),
    )
    (folder / _PAGE).write_text(page, "utf-8")
