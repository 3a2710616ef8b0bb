"""The commands of `scripts/stereotype-model`."""

from pathlib import Path
from typing import Annotated

import platformdirs
from typer import Argument, Option, Typer

import scm_spacy.pretrained
from scm_spacy.pretrained.stereotype import StereotypeModel
from stereotype import checks, recipe
from stereotype.training import Methods

_SHIPPED = Path(scm_spacy.pretrained.__file__).with_name(StereotypeModel.file)
_WORK = platformdirs.user_cache_path("scm_spacy") / "stereotype"
_SWITCHES = {name: x for name, x in Methods._field_defaults.items() if isinstance(x, bool)}

Data = Annotated[Path, Argument(help="The public data, laid out as the model card says.")]

app = Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def train(
    data: Data,
    work: Annotated[Path, Option(help="Keeps each finished pass. Empty it to start anew.")] = _WORK,
    output: Annotated[Path, Option(help="The weights to write.")] = _SHIPPED,
    passes: Annotated[int, Option(help="Stop after this many.")] = len(recipe.PASSES),
) -> None:
    """Rebuild the shipped weights from the labels and the public texts."""
    output.write_bytes(recipe.train(data, work, passes).to_bytes())


@app.command()
def trial(
    data: Data,
    flip: Annotated[
        list[str] | None, Option(help=f"Turn one of {', '.join(_SWITCHES)} the other way.")
    ] = None,
    left_out: Annotated[int, Option(help="How many of the encoder's layers to leave out.")] = 2,
    texts: Annotated[int, Option(help="How many labelled texts to train on.")] = 2000,
    seed: int = 0,
) -> None:
    """Train briefly with other methods, and print the scores on dev."""
    flipped = {name: not _SWITCHES[name] for name in flip or ()}
    recipe.trial(data, texts, Methods(**flipped, left_out=left_out), seed)


@app.command()
def check(
    data: Data,
    weights: Path = _SHIPPED,
    part: Annotated[str, Option(help="dev, or for a finished model test.")] = "dev",
) -> None:
    """Print the figures of the model card. Those against people's labels come with test."""
    model = StereotypeModel(StereotypeModel.read_adapter(weights))
    tables = [checks.figures(model, data, part)]
    tables += [checks.by_people(model, data), checks.agreement(data)] * (part == "test")
    for table in tables:
        for name, figure in table:
            print(f"{name:<62}{figure}", flush=True)


app(prog_name="scripts/stereotype-model")
