"""What oneDNN, which most builds of torch ship, makes quick: linear layers and bfloat16."""

import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def has_quick_bfloat16(device: torch.device) -> bool:
    """A CPU needs both the instructions and oneDNN, or bfloat16 is much slower than float32."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return (
        any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
        and _uses_onednn()
        # False where ONEDNN_MAX_CPU_ISA holds it back. Alone, it is also true of emulation.
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def _uses_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


def quick_linear_layers(device: torch.device) -> AbstractContextManager[Any]:
    """In place of MKL, which is slow on AMD's CPUs. For prediction, in this thread alone."""
    suits = device.type == "cpu" and platform.machine() in ("x86_64", "AMD64")
    suits = suits and _uses_onednn() and not torch.is_grad_enabled()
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
