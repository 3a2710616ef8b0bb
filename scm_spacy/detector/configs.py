"""Find the spaCy configs that come with the package."""

from pathlib import Path


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # They lie inside the package once it is installed, and beside it in the repository.
    folder = next(
        path for path in (package / "configs", package.parent / "configs") if path.is_dir()
    )
    return {path.stem: path for path in folder.glob("*.cfg")}
