"""The shaper's network: a small U-Net."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ellipselex.models.networks.layers import enlarged, layer
from ellipselex.models.sam_prompts import EDGE_LOGIT
from ellipselex.models.shaper_input import CELLS, SURE

_PLANES, _NARROW, _WIDE = 12, 16, 32


class Shaper(nn.Module):
    """From a batch of `network_input` arrays to a change of SAM's first mask. With no file, it is untrained."""

    example, free_axes = (torch.zeros(2, _PLANES, CELLS, CELLS),), ((0,),)

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self.fine = layer(_PLANES, _NARROW)
        self.middle = nn.Sequential(layer(_NARROW, _WIDE, stride=2), layer(_WIDE, _WIDE))
        self.coarse = nn.Sequential(layer(_WIDE, _WIDE, stride=2), layer(_WIDE, _WIDE, dilation=2))
        self.up = layer(_WIDE, _NARROW)
        self.last = nn.Sequential(layer(_NARROW, _NARROW), nn.Conv2d(_NARROW, 1, 1))
        if file:
            self.load_state_dict(load_file(file))

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        middle = self.middle(fine := self.fine(inputs))
        middle = self.up(middle + enlarged(self.coarse(middle), 2))
        return (SURE / 2 * self.last(fine + enlarged(middle, 2))[:, 0],)

    def margin(self, inputs: Tensor) -> Tensor:
        """How far above the edge's level each cell ends up."""
        return SURE / 2 * inputs[:, 0] + self(inputs)[0] - EDGE_LOGIT
