"""Linear layers through oneDNN, which torch ships. Its default, MKL, is slow on AMD's CPUs."""

import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def quick_linear_layers(device: torch.device) -> AbstractContextManager[Any]:
    """For prediction, in this thread alone. It does nothing where torch lacks the kernel."""
    suits = device.type == "cpu" and platform.machine() in ("x86_64", "AMD64")
    suits = suits and not torch.is_grad_enabled()
    return _Mode() if suits and hasattr(torch.ops.mkldnn, "_linear_pointwise") else nullcontext()


class _Mode(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if (
            func is functional.linear
            and [getattr(given, "dtype", None) for given in args] == [torch.float32] * 3
            and args[0].dim() > 1
        ):
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))
