"""Dropout that is cheap on a CPU, where torch draws one random number for each element."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEVELS = 256
_BYTES_A_DRAW = 8


class Dropout(nn.Module):
    """On a CPU each element gets one random byte, so the share that is dropped is rounded to a 256th."""

    def __init__(self, share: float) -> None:
        """In training, drop `share` of the elements."""
        super().__init__()
        self.share = share
        self._dropped_levels = min(round(share * _LEVELS), _LEVELS - 1)

    def forward(self, features: Tensor) -> Tensor:
        """`features` of any shape, thinned out and scaled to keep their mean."""
        if not self.training or not self.share:
            return features
        if features.device.type != "cpu":
            return functional.dropout(features, self.share)
        count = features.numel()
        draws = torch.empty(-(-count // _BYTES_A_DRAW), dtype=torch.int64).random_(torch.iinfo(torch.int64).min, None)
        levels = draws.view(torch.uint8)[:count].view(features.shape)
        kept = levels.ge_(self._dropped_levels).to(features.dtype)
        return features * kept.mul_(_LEVELS / (_LEVELS - self._dropped_levels))
