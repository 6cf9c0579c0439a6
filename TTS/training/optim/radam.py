"""RAdam (Liu et al. 2020) on AdamW's fused kernel, since torch has no fused RAdam.

At any one step RAdam is AdamW with another rate and epsilon.
"""

from typing import Any

import torch

_HUGE = 1e12  # an epsilon that drowns the variance, leaving momentum SGD


class RAdam(torch.optim.AdamW):
    """Runs torch's AdamW, with its settings changed at each step so that it computes RAdam."""

    def step(self, closure: Any = None) -> Any:
        given = [(group["lr"], group["eps"], group["weight_decay"]) for group in self.param_groups]
        for group in self.param_groups:
            group["updates"] = count = group.get("updates", 0) + 1
            beta = group["betas"][1]
            correction = 1 - beta**count
            limit = 2 / (1 - beta) - 1
            length = limit - 2 * count * beta**count / correction
            if length > 5:
                ratio = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
                factor, group["eps"] = ratio**0.5, group["eps"] / correction**0.5
            else:
                factor = group["eps"] = _HUGE
            group["lr"] *= factor
            group["weight_decay"] /= factor
        super().step()
        for group, values in zip(self.param_groups, given, strict=True):
            group["lr"], group["eps"], group["weight_decay"] = values
