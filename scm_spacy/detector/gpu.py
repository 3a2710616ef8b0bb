"""Run a pipeline on the GPU that `--gpu-id` names."""

from collections.abc import Iterator
from contextlib import contextmanager

from scm_spacy.errors import ScmError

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
