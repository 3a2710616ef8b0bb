"""Thinc's Adam, in torch's fused kernel.

Thinc makes about ten passes over the weights on one core, which on a CPU takes as long as the rest
of a small encoder's training step.
"""

from collections.abc import Iterable

import torch
from thinc.api import Optimizer


def is_plain_adam(optimizer: Optimizer) -> bool:
    return (
        type(optimizer) is Optimizer
        and not optimizer.use_radam
        and min(optimizer.b1, optimizer.b2) > 0
        and (optimizer.L2_is_weight_decay or not optimizer.L2)
    )


class FusedAdam:
    """Takes the steps that `optimizer` would, with its settings as they stand at each step.

    It keeps no averages, since Thinc never puts those of a torch model to use.
    """

    def __init__(self, optimizer: Optimizer, parameters: Iterable[torch.nn.Parameter]) -> None:
        self.optimizer, self._parameters = optimizer, list(parameters)
        self._fused = torch.optim.AdamW(self._parameters, fused=True)
        self._steps = 0

    def step(self) -> None:
        given = self.optimizer
        self._steps += 1
        self._fused.param_groups[0].update(
            lr=given.learn_rate,
            betas=(given.b1, given.b2),
            # Thinc adds epsilon before it corrects the bias, and torch after.
            eps=given.eps / (1 - given.b2**self._steps) ** 0.5,
            weight_decay=given.L2,
        )
        for parameter in self._parameters if given.grad_clip else ():
            # Thinc clips each tensor on its own.
            if parameter.grad is not None and (norm := parameter.grad.norm()) > given.grad_clip:
                parameter.grad *= given.grad_clip / norm
        self._fused.step()
        self._fused.zero_grad(set_to_none=False)
