"""Training FCN and U-Net."""

from collections.abc import Callable, Iterator
from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ellipselex.arrays import Array
from ellipselex.models.backbone import as_batch
from ellipselex.models.semantic import STAGES, Fcn, UNet, class_scores
from ellipselex_simulate.training.descent import Descent, pretrained_backbone, usual_steps
from ellipselex_simulate.training.examples import Example
from ellipselex_simulate.training.options import Options
from ellipselex_simulate.training.sheets import IGNORED, Sheet, Sheets

_CROP = 128
_SEAM_WEIGHT = 6


class _SemanticLearner(Descent):
    measure = "mean IoU"
    round_steps, usual_batch_size, usual_rate = 100, 8, 5e-3
    build: ClassVar[type[Fcn | UNet]]
    wanted: Callable[[Sheet], tuple[Array, Array]]

    def __init__(self, training: list[Example], validation: list[Example], options: Options) -> None:
        self._sheets, backbone = Sheets(training, validation, options.size), pretrained_backbone(options, STAGES)
        self.settings = {**self._sheets.settings, "architecture": backbone.architecture}
        network = self.build(backbone, len(self._sheets.categories))
        super().__init__(network, options, usual_steps=usual_steps(len(training), 300))

    def losses(self, steps: int, rng: np.random.Generator) -> Iterator[Tensor]:
        for _ in range(steps):
            crops = [self._sheets.crop(_CROP, rng) for _ in range(self.batch_size)]
            scores = self.network(as_batch((crop.pixels for crop in crops), self.device))
            wanted = zip(*map(self.wanted, crops), strict=True)
            yield _loss(scores, *(torch.from_numpy(np.stack(part)).to(self.device) for part in wanted))

    def score(self) -> float:
        return self._sheets.mean_iou(lambda image: class_scores(self.network, image).argmax(0))


def plain(sheet: Sheet) -> tuple[Array, Array]:
    """Each pixel's class, and its weight."""
    return np.maximum(sheet.classes, 0), (sheet.classes != IGNORED).astype(np.float32)


def with_seams(sheet: Sheet) -> tuple[Array, Array]:
    """As in U-Net's paper, a seam of background parts touching objects of one class, and counts more."""
    classes, weights = plain(sheet)
    objects, near = sheet.objects.astype(np.float32), np.ones((3, 3), np.uint8)
    for label in np.unique(classes[classes > 0]):
        own = classes == label
        seam = cv2.dilate(np.where(own, objects, 0), near) > cv2.erode(np.where(own, objects, np.inf), near)
        seam &= (own | (classes == 0)) & (weights > 0)
        classes[seam], weights[seam] = 0, _SEAM_WEIGHT
    return classes, weights


class FcnLearner(_SemanticLearner):
    build, wanted = Fcn, staticmethod(plain)


class UNetLearner(_SemanticLearner):
    build, wanted = UNet, staticmethod(with_seams)


def _loss(scores: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, and the F1 of all objects together, without which scarce ones would be given up."""
    logs = functional.log_softmax(scores.permute(0, 2, 3, 1), 3)
    own, background = logs.gather(3, torch.stack([classes, torch.zeros_like(classes)], 3)).unbind(3)
    found, true = (1 - background.exp()) * weights, (classes > 0) * weights
    f1 = (2 * (found * (classes > 0)).sum() + 1) / (found.sum() + true.sum() + 1)
    return -(own * weights).sum() / (weights.sum() + 1) + 1 - f1
