"""Find the spaCy configs that come with the package.

Load a saved spaCy pipeline, find its detectors, and tell its files from another's.

Run a pipeline on the GPU that `--gpu-id` names.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput

if TYPE_CHECKING:
    from spacy.language import Language


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # They lie inside the package once it is installed, and beside it in the repository.
    folder = next(
        path for path in (package / "configs", package.parent / "configs") if path.is_dir()
    )
    return {path.stem: path for path in folder.glob("*.cfg")}


def load_pipeline(name: PathInput, setting: str) -> "Language":
    """By its folder or its package. `setting` is where the user named it."""
    import spacy

    try:
        return spacy.load(name if isinstance(name, str) else Path(name))
    except (OSError, ValueError) as error:
        raise ScmError(f"{setting}: the spaCy pipeline {name} did not load: {error}") from error


def detectors_of(nlp: "Language") -> list[Any]:
    return [
        pipe for name, pipe in nlp.pipeline if nlp.get_pipe_meta(name).factory == "scm_detector"
    ]


def hash_files(root: Path, paths: Iterable[Path]) -> str:
    """Of the files among `paths`, and their names from `root`: the same wherever `root` lies."""
    digest = xxhash.xxh3_128()
    for path in sorted(filter(Path.is_file, paths), key=lambda path: path.parts):
        digest.update(path.relative_to(root).as_posix().encode())
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


_CURE = (
    "With an NVIDIA GPU, install a CUDA build of torch, and CuPy for the same CUDA: `pip install "
    "cupy-cuda13x` or `cupy-cuda12x`. To use the CPU, leave --gpu-id out."
)


@contextmanager
def on_gpu(gpu_id: int) -> Iterator[None]:
    """In this thread, and until the block ends. A negative id changes nothing."""
    if gpu_id < 0:
        yield
        return
    from thinc import compat
    from thinc.api import get_current_ops, require_gpu, set_current_ops

    before = get_current_ops()
    try:
        try:
            # Thinc takes CuPy's word for it, and torch would fail later.
            if compat.has_cupy_gpu and compat.has_torch and not compat.has_torch_cuda_gpu:
                raise ValueError("Cannot use GPU, torch sees none")
            require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:  # CuPy's, for an id that is too high.
            raise ScmError(f"--gpu-id {gpu_id}: {error}. {_CURE}") from error
        yield
    finally:
        set_current_ops(before)
