"""The commands of `scripts/portrayal-model`."""

from pathlib import Path
from typing import Annotated

import platformdirs
from ready_models.training import ENCODERS
from typer import Argument, Option, Typer

import scm_spacy.pretrained
from portrayal import checks, recipe
from portrayal.baselines import BASELINES
from scm_spacy.pretrained.portrayal import WEIGHTS, PortrayalModel

_SHIPPED = Path(scm_spacy.pretrained.__file__).with_name(WEIGHTS)
_WORK = platformdirs.user_cache_path("scm_spacy") / "portrayal"

Data = Annotated[Path, Argument(help="The public data, laid out as the model card says.")]
Work = Annotated[Path, Option(help="Where each finished pass is kept. Empty it to start afresh.")]

app = Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def train(
    data: Data,
    work: Work = _WORK,
    output: Annotated[Path, Option(help="The weights to write.")] = _SHIPPED,
) -> None:
    """Rebuild the shipped weights from the labels and the public texts."""
    output.write_bytes(recipe.train(data, work, "roberta").to_bytes())


@app.command()
def trial(
    data: Data,
    encoder: Annotated[str, Argument(help=f"One of {', '.join(ENCODERS)}.")],
    pairs: Annotated[int, Option(help="How many labelled pairs to train on.")] = 4000,
    taught: Annotated[int, Option(help="How many more the shipped model then teaches.")] = 0,
) -> None:
    """Train another encoder briefly, and print its scores on dev."""
    recipe.trial(data, encoder, pairs, taught)


@app.command()
def check(
    data: Data,
    readers: Annotated[
        list[str] | None,
        Argument(help=f"Weights, or any of {', '.join(BASELINES)}. Default: the shipped weights."),
    ] = None,
    part: Annotated[str, Option(help="dev, or for a finished model test.")] = "dev",
) -> None:
    """Print the figures of the model card."""
    _show("Agreement of the labels", checks.agreement(data, part))
    for name in readers or [str(_SHIPPED)]:
        read = BASELINES.get(name) or PortrayalModel(PortrayalModel.read_adapter(name))
        _show(name, checks.figures(read, data, part))


def _show(title: str, figures: checks.Figures) -> None:
    print(title)
    for name, figure in figures:
        print(f"  {name:<60}{figure}", flush=True)


app(prog_name="scripts/portrayal-model")
