"""DINOv2 (Oquab et al. 2023): what each patch of an image shows, learned with no labels."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array, Image
from ellipselex.base_scene import BaseScene
from ellipselex.models.graph_files import checkpoint_graphs
from ellipselex.models.hub import DEFAULT_DINO, model_folder
from ellipselex.models.image_input import as_input
from ellipselex.models.inference import stored
from ellipselex.models.loading import loaded
from ellipselex.models.runtime import Network


@dataclass(frozen=True, eq=False)
class DinoFeatures:
    """An image's features, on a grid of patches that is spread evenly over it."""

    stages: Array  # (4, rows, columns, C) in float16, after each quarter of the network: from texture to meaning
    summary: Array  # (C,), the class token

    @property
    def patches(self) -> Array:
        """The network's output, (rows, columns, C) in float32."""
        return self.stages[-1].astype(np.float32)


def dino_features(scene: BaseScene, *, patches: int = 1024, name: str = DEFAULT_DINO) -> DinoFeatures:
    """Encodes the image on a grid of about `patches` cells that follows its shape. 1024 make 448 x 448 pixels."""
    folder = model_folder(name)

    def encode() -> dict[str, Array]:
        return loaded(Dino, folder, scene.models.device, scene.models.low_memory).encode(scene.image, patches)

    key = f"{patches} patches of dino 2"
    return scene.once((key, name), lambda: DinoFeatures(**stored(scene, key, [folder], encode)))


class Dino:
    def __init__(self, folder: Path, device: str | None, unload: bool = False) -> None:
        self._network = Network(checkpoint_graphs(folder, "DINOv2")[0], device, large=True, unload=unload)
        self._side = json.loads((folder / "config.json").read_bytes())["patch_size"]

    def encode(self, image: Image, patches: int) -> dict[str, Array]:
        rows = min(max(round(math.sqrt(patches * image.shape[0] / image.shape[1])), 1), patches)
        columns = round(patches / rows)
        [tokens] = self._network(as_input(image, (self._side * rows, self._side * columns)))
        stages = tokens[:, 1:].reshape(len(tokens), rows, columns, -1).astype(np.float16)
        return {"stages": stages, "summary": tokens[-1, 0].copy()}
