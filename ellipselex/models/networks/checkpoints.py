"""Networks that are transformers' own, and the loading of a checkpoint."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

_DINO_STAGES = 4


def pretrained(class_name: str, folder: Path) -> Any:
    """The transformers model in a folder, which must hold all its weights."""
    model, report = getattr(transformers, class_name).from_pretrained(
        folder, dtype=torch.float32, local_files_only=True, use_safetensors=True, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"it lacks some weights of a {class_name}")
    return model


class DetrEarly(nn.Module):
    """From pixels (1, 3, H, W) to the input of the backbone's last two stages.

    DETR is three networks, so that its large feature maps and its many weights are never in memory together. Only
    timm's ResNets are split in this way. Any other backbone runs here whole.
    """

    example, free_axes = (torch.zeros(1, 3, 160, 224),), ((2, 3),)

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.model = pretrained("DetrForObjectDetection", file.parent)
        backbone = self.model.model.backbone.model
        self.layers = list(backbone.children()) if hasattr(backbone, "layer4") else []

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        if self.layers:
            return (nn.Sequential(*self.layers[:-2])(pixels),)
        return (self.model.model.backbone(pixels, torch.ones_like(pixels[:, 0]))[-1][0],)


class DetrLate(DetrEarly):
    """From there to the features (1, C, h, w) that the transformer reads."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        with torch.no_grad():
            self.example = super().forward(*self.example)

    def forward(self, features: Tensor) -> tuple[Tensor]:
        return (nn.Sequential(*self.layers[-2:], self.model.model.input_projection)(features),)


class DetrTransformer(nn.Module):
    """From those features to each query's class logits, and its box as shares (x, y, width, height)."""

    free_axes = ((2, 3),)

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.model = pretrained("DetrForObjectDetection", file.parent)
        self.model.model.backbone, self.model.model.input_projection = _NoBackbone(), nn.Identity()
        self.example = (torch.zeros(1, self.model.config.d_model, 5, 7),)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        found = self.model(pixel_values=features)
        return found.logits[0], found.pred_boxes[0]


class _NoBackbone(nn.Module):
    def forward(self, features: Tensor, mask: Tensor) -> list[tuple[Tensor, Tensor]]:
        return [(features, mask.bool())]


class Dino(nn.Module):
    """From pixels (1, 3, H, W) to DINOv2's tokens (4, 1 + patches, C) after each quarter of the network."""

    example, free_axes = (torch.zeros(1, 3, 140, 224),), ((2, 3),)

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.model = pretrained("Dinov2Model", file.parent)

    def forward(self, pixels: Tensor) -> tuple[Tensor]:
        layers = self.model(pixel_values=pixels, output_hidden_states=True).hidden_states
        depths = [(len(layers) - 1) * stage // _DINO_STAGES for stage in range(1, _DINO_STAGES + 1)]
        return (self.model.layernorm(torch.cat([layers[depth] for depth in depths])),)
