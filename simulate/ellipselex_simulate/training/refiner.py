"""Training the refiner. The frozen backbone looks at each picture once, and that serves several prompts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ellipselex.arrays import Array, FloatBox, Image
from ellipselex.geometry import Ellipse
from ellipselex.models.backbone import Backbone, as_batch, placed
from ellipselex.models.hub import DEFAULT_BACKBONE, lasting_name
from ellipselex.models.refiner_frame import CELLS, SIDE, Frame, Kind, ellipse_box
from ellipselex.models.refiner_network import STAGES, Head, Sight, look
from ellipselex_simulate.datasets.base import Target
from ellipselex_simulate.seeds import generator
from ellipselex_simulate.training import prompts
from ellipselex_simulate.training.descent import Descent
from ellipselex_simulate.training.examples import Example, recoloured
from ellipselex_simulate.training.options import Options

_PROMPTS_PER_PICTURE = 4
_WIDE_SHARE = 0.1  # of pictures: clicks tell no size, so the first look at them is from afar
_SHARES = {"spelled": 0.48, "sloppy": 0.1, "in box": 0.1, "box": 0.1, "mask": 0.1, "clicks": 0.12}
_CORRECTED_SHARE = 0.2  # of exact ellipses, and twice that of the other outlines
_PAINTED_SHARE = 0.12
_MOST_VALIDATED = 512


@dataclass(frozen=True, eq=False)
class _Picture:
    frame: Frame
    pixels: Image
    truth: Array  # each cell's share of the object
    scored: Array
    box: FloatBox
    ellipses: list[Ellipse]
    wide: bool
    mirrored: bool


class RefinerLearner(Descent):
    measure = "F1"
    round_steps, usual_batch_size, usual_rate = 128, 32, 6e-3

    def __init__(self, training: list[Example], validation: list[Example], options: Options) -> None:
        name = lasting_name(options.backbone or DEFAULT_BACKBONE)
        self._backbone = Backbone.pretrained(name, STAGES)
        self.settings: dict[str, Any] = {"backbone": name, "architecture": self._backbone.architecture}
        self._training, self._validation = (
            [(example, index) for example in examples for index in range(len(example.targets))]
            for examples in (training, validation)
        )
        super().__init__(Head(self._backbone.widths), options, usual_steps=max(512, min(len(self._training), 30_000)))
        placed(self._backbone, self.device)

    def losses(self, steps: int, rng: np.random.Generator) -> Iterator[Tensor]:
        count = -(-steps // _PROMPTS_PER_PICTURE) * self.batch_size
        chosen = rng.choice(len(self._training), count, replace=count > len(self._training))
        pictures = [_picture(example, index, rng) for example, index in map(self._training.__getitem__, chosen)]
        sight = self._look(pictures)
        order = np.concatenate([rng.permutation(count) for _ in range(_PROMPTS_PER_PICTURE)])
        for batch in order.reshape(-1, self.batch_size)[:steps]:
            maps, truth, scored = self._tensors([(pictures[index], _maps(pictures[index], rng)) for index in batch])
            answer, guess = self.network(Sight(*(part[batch] for part in sight)), maps)
            yield _loss(answer, truth, scored) + 0.4 * _loss(guess, truth, scored)

    def score(self) -> float:
        """From each object's best High ellipse, counted in cells."""
        sight, (maps, truth, scored) = self._held_out
        return float(_f1((self.network(sight, maps)[0] > 0).float(), truth, scored).mean())

    @cached_property
    def _held_out(self) -> tuple[Sight, tuple[Tensor, ...]]:
        objects = self._validation[:: -(-len(self._validation) // _MOST_VALIDATED)]
        pictures = [_picture(example, index, None) for example, index in objects]
        none = np.zeros((CELLS, CELLS), dtype=bool)
        maps = [each.frame.maps("ellipse", each.frame.ellipse_cover(each.ellipses[0]), none, none) for each in pictures]
        return self._look(pictures), self._tensors(list(zip(pictures, maps, strict=True)))

    def _look(self, pictures: list[_Picture]) -> Sight:
        pixels = as_batch((each.pixels[:, :: -1 if each.mirrored else 1] for each in pictures), self.device)
        sights = [look(self._backbone, batch) for batch in pixels.split(16)]
        return Sight(*map(torch.cat, zip(*sights, strict=True)))

    def _tensors(self, prompted: list[tuple[_Picture, Array]]) -> tuple[Tensor, ...]:
        """The prompts' maps, the truth, and where it is scored."""
        layers = [
            np.concatenate([maps, [each.truth, each.scored]])[..., :: -1 if each.mirrored else 1]
            for each, maps in prompted
        ]
        return torch.from_numpy(np.stack(layers)).to(self.device).tensor_split([-2, -1], dim=1)


@lru_cache(maxsize=50_000)
def _ellipses(target: Target, image: str, index: int) -> list[Ellipse]:
    """Not by the example, whose pixels the cache would keep after training."""
    return prompts.spelled_ellipses(target.patch(), generator("lexicons", image, index))


def _picture(example: Example, index: int, rng: np.random.Generator | None) -> _Picture:
    """Varied by `rng`, or else as the refiner frames the best High ellipse."""
    truth, ellipses = example.targets[index].patch(), _ellipses(example.targets[index], example.id, index)
    wide = rng is not None and rng.random() < _WIDE_SHARE
    if rng is None:
        frame = Frame.around(ellipse_box(ellipses[0]), truth.shape)
    elif wide:
        side = max(np.subtract(truth.box[2:], truth.box[:2])) * np.exp(rng.uniform(-0.6, 1.3))
        corner = rng.uniform(truth.box[:2], truth.box[2:]) - side / 2
        frame = Frame.around((*corner, *(corner + side)), truth.shape)
    else:
        box = ellipse_box(ellipses[rng.integers(4)]) if rng.random() < 0.75 else truth.box
        frame = Frame.around(prompts.shaken_box(box, 0.05, rng), truth.shape, room=rng.uniform(1.35, 1.7))
    pixels, scored = frame.picture(example.pixels()), frame.box_cover((0, 0, *truth.shape))
    if rng is not None:
        pixels = recoloured(pixels, rng)
        if rng.random() < _PAINTED_SHARE:
            pixels = _painted(pixels, frame.cover(truth, cells=SIDE), rng)
    mirrored = rng is not None and rng.random() < 0.5
    return _Picture(frame, pixels, frame.cover(truth), scored, truth.box, ellipses, wide, mirrored)


def _painted(pixels: Image, cover: Array, rng: np.random.Generator) -> Image:
    """Object and ground each washed toward a flat colour, as in drawings and slides. Photographs seldom show that."""
    colours = rng.uniform(0, 255, (2, rng.choice([1, 3], p=[0.3, 0.7])))
    flat = colours[0] + cover[..., None] * (colours[1] - colours[0])
    washed = flat + (pixels - flat) * 0.6 * rng.random() ** 2 + rng.normal(0, rng.uniform(0, 6), (SIDE, SIDE, 1))
    return washed.clip(0, 255).astype(np.uint8)


def _maps(picture: _Picture, rng: np.random.Generator) -> Array:
    frame, truth = picture.frame, picture.truth > 0.5
    rest = (picture.scored > 0.5) & ~truth
    style = "clicks" if picture.wide else rng.choice(list(_SHARES), p=list(_SHARES.values()))
    if style == "clicks":
        return frame.maps(None, picture.truth, *prompts.first_clicks(truth, rest, rng))
    kind, cover = _outline(picture, style, rng)
    if rng.random() < (_CORRECTED_SHARE if style == "spelled" else 2 * _CORRECTED_SHARE):
        return frame.maps(kind, cover, *prompts.corrections(truth, rest, cover > 0.5, rng))
    return frame.maps(kind, cover, np.zeros_like(truth), np.zeros_like(truth))


def _outline(picture: _Picture, style: str, rng: np.random.Generator) -> tuple[Kind, Array]:
    if style == "mask":
        return "mask", prompts.rough_cover(picture.truth, rng) * picture.scored
    if style == "box":
        return "box", picture.frame.box_cover(prompts.shaken_box(picture.box, rng.uniform(0, 0.08), rng))
    if style == "in box":  # as the guided method asks
        ellipse = Ellipse.in_box(prompts.shaken_box(picture.box, rng.uniform(0, 0.12), rng))
    elif style == "sloppy":
        ellipse = prompts.shaken_ellipse(picture.ellipses[rng.choice([0, 4])], rng.uniform(0, 0.2), rng)
    else:
        ellipse = prompts.shaken_ellipse(picture.ellipses[rng.integers(4)], 0.015, rng)
    return "ellipse", picture.frame.ellipse_cover(ellipse)


def _f1(chances: Tensor, truth: Tensor, scored: Tensor) -> Tensor:
    shared, total = ((each * scored).sum((1, 2, 3)) for each in (chances * truth, chances + truth))
    return (2 * shared + 1) / (total + 1)


def _loss(logits: Tensor, truth: Tensor, scored: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, scored)
    return entropy + 1 - _f1(logits.sigmoid(), truth, scored).mean()
