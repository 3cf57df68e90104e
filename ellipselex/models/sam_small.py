"""SAM 2 with a smaller input, for whole data sets of small photographs. It costs under half as much."""

from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch.nn import functional

from ellipselex.models.evidence import stored
from ellipselex.models.hub import model_folder
from ellipselex.models.runtime import shared
from ellipselex.models.sam import Sam, SamView

if TYPE_CHECKING:
    from ellipselex.scene import Scene

_ZOOM = 2 / 3
_WINDOW = 14 * 16  # pixels; sides that are multiples of it fill the encoder's windows with no padding


class SmallSam(Sam):
    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(folder, device)
        self.model.vision_encoder.backbone.patch_embed.register_forward_pre_hook(_shrunk)


def small_sam_view(scene: "Scene") -> SamView:
    def look() -> SamView:
        folder = model_folder(scene.models.sam)
        sam = shared(SmallSam, folder, scene.models.device)
        return SamView(sam, stored(scene, "small features 1", [folder], lambda: sam.encode(scene.image)), scene.shape)

    return scene.once("small sam", look)


def _shrunk(_: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    [pixels] = inputs
    shape = [_WINDOW * max(1, round(side * _ZOOM / _WINDOW)) for side in pixels.shape[2:]]
    return functional.interpolate(pixels, shape, mode="bilinear", antialias=True)
