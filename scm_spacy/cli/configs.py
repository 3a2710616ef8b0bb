"""`scm configs`."""

import json
from typing import Annotated

from typer import Argument

from scm_spacy.cli.options import Json
from scm_spacy.detector.configs import shipped_configs
from scm_spacy.errors import ScmError, listing


def configs(
    name: Annotated[str | None, Argument(help="Print only the path of this config.")] = None,
    as_json: Json = False,
) -> None:
    """List the spaCy configs that come with scm_spacy, or print the path of one."""
    paths = shipped_configs()
    folder = paths["detector"].parent
    if name is not None:
        if (name := name.removesuffix(".cfg")) not in paths:
            raise ScmError(f"There is no config {name!r}, only {listing(sorted(paths), 20)}.")
        paths = {name: paths[name]}
    rows = [
        {
            "name": key,
            "about": path.read_text("utf-8").splitlines()[0].strip("# :"),
            "path": str(path),
        }
        for key, path in sorted(paths.items())
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
    elif name is not None:
        print(paths[name])
    else:
        print(*(f"{row['name']:<14}{row['about']}" for row in rows), f"\nIn {folder}", sep="\n")
