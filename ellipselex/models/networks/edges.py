"""The edge network: a small U-Net over local colour models of the object and of its background."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ellipselex.models.networks.layers import enlarged, layer

_FINE_PLANES, _HALF_PLANES, _WIDTHS = 8, 8, (16, 32, 48, 64, 64)
_CELL = 4  # pixels a side, of the grid on which the colour models are fitted
_NEAR, _FAR = 5, 13  # cells a side, of the two windows that they are fitted in
_NOISE = 1e-4  # the least variance of a colour


class EdgeNetwork(nn.Module):
    """From colours (B, 3, H, W), a mask (B, 1, H, W) and its doubt (B, 1, 1, 1) to alpha.

    Colours run from 0 to 1, and the sides are multiples of 16. The doubt is how many pixels the mask's edge may be
    off by. The alpha is still to be clipped to 0 and 1. With no file, the network is untrained.
    """

    example = torch.zeros(2, 3, 64, 96), torch.zeros(2, 1, 64, 96), torch.ones(2, 1, 1, 1)
    free_axes = (0, 2, 3), (0, 2, 3), (0,)

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        pairs = list(pairwise(_WIDTHS))
        self.first, self.beside = layer(_FINE_PLANES, _WIDTHS[0]), nn.Conv2d(_HALF_PLANES, _WIDTHS[1], 1)
        self.down = nn.ModuleList(nn.Conv2d(fine, wide, 3, stride=2, padding=1) for fine, wide in pairs)
        self.across = nn.ModuleList(layer(wide, wide) for _, wide in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(wide, fine, 1) for fine, wide in pairs)
        self.up = nn.ModuleList(layer(fine, fine) for fine, _ in pairs)
        self.last = nn.Conv2d(_WIDTHS[0], 4, 3, padding=1)
        if file:
            self.load_state_dict(load_file(file))

    def forward(self, colours: Tensor, mask: Tensor, doubt: Tensor) -> tuple[Tensor]:
        return (self.alpha(*planes(colours, mask, doubt)),)

    def alpha(self, fine: Tensor, half: Tensor) -> Tensor:
        levels = [self.first(fine)]
        for down, across in zip(self.down, self.across, strict=True):
            features = down(levels[-1])
            levels.append(across((features + self.beside(half) if len(levels) == 1 else features).relu()))
        features = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + enlarged(narrow(features), 2))
        # It weighs the colour models' own estimates, which are exact where an edge mixes two plain colours.
        weights = self.last(features).float() / 4
        return 0.5 + weights[:, :1] + _dot(weights[:, 1:], fine[:, :3])


def planes(colours: Tensor, mask: Tensor, doubt: Tensor) -> tuple[Tensor, Tensor]:
    """What the U-Net sees at the full size and at half of it. The first three planes estimate alpha, from -1 to 1."""
    colours = colours - 0.5
    halved = functional.avg_pool2d(colours, 2)
    moments = functional.avg_pool2d(torch.cat([halved[:, :1] * 0 + 1, halved, _products(halved)], 1), _CELL // 2)
    cover = _mean(functional.avg_pool2d(mask, _CELL))
    # Cells far from the edge count for most, and all count a little so that each model is defined everywhere.
    sides = [moments * (share**6 + 1e-5) for share in (cover, 1 - cover)]
    near, far = (_ColourModels(*(_sums(side, cells) for side in sides)) for cells in (_NEAR, _FAR))
    local = _mean(moments[:, :7])
    scale = ((local[:, 4:] - local[:, 1:4] ** 2).mean(1, keepdim=True) + _NOISE).rsqrt() / 2
    detail = (colours - enlarged(local[:, 1:4], _CELL)) * enlarged(scale, _CELL)
    places = near.place(colours, near.plain), near.place(colours, near.fisher), far.place(colours, far.fisher)
    fine = *places, 2 * mask - 1, 2 * colours.mean(1, keepdim=True), detail.clamp(-2, 2)
    overall = torch.cat([scale.log() - 2.5, cover * 0 + doubt.log(), near.separation, far.separation], 1)
    half = *near.distances(halved), *far.distances(halved), enlarged(overall, _CELL // 2)
    return torch.cat(fine, 1), torch.cat(half, 1)


class _ColourModels:
    """For each cell, a Gaussian model of the object's colours and one of the background's, from weighted moments.

    Attributes:
        plain: the direction from one mean to the other.
        fisher: the direction that best tells the two apart, by Fisher's discriminant.
        separation: how well that does so.
    """

    def __init__(self, *sides: Tensor) -> None:
        self._means = [side[:, 1:4] / side[:, :1] for side in sides]
        self._spreads = [
            side[:, 4:] / side[:, :1] - _products(mean) for side, mean in zip(sides, self._means, strict=True)
        ]
        step = self._means[0] - self._means[1]
        fisher = _times(_inverse(self._spreads[0] + self._spreads[1]), step)
        apart = _dot(fisher, step).abs()
        self.plain, self.fisher = step / (_dot(step, step) + 3 * _NOISE), fisher / (apart + 0.5)
        self.separation = _compressed(apart)

    def place(self, colours: Tensor, direction: Tensor) -> Tensor:
        """Where full-size colours lie along a direction: -1 at the background's mean, and 1 at the object's."""
        middle = _dot(self._means[0] + self._means[1], direction)
        return (_dot(colours, enlarged(2 * direction, _CELL)) - enlarged(middle, _CELL)).clamp(-2, 2)

    def distances(self, halved: Tensor) -> Iterator[Tensor]:
        """The Mahalanobis distances of half-size colours from each model."""
        for mean, spread in zip(self._means, self._spreads, strict=True):
            away = halved - enlarged(mean, _CELL // 2)
            yield _compressed(_dot(away, _times(enlarged(_inverse(spread), _CELL // 2), away)).abs())


def _compressed(values: Tensor) -> Tensor:
    return (values + 1).log() / 2 - 1


def _products(vectors: Tensor) -> Tensor:
    """The outer products of 3-vectors. A symmetric matrix is kept as six planes: 00, 11, 22, 01, 12 and 20."""
    return torch.cat([vectors * vectors, vectors * _turned(vectors)], 1)


def _inverse(matrices: Tensor) -> Tensor:
    (a, b, c), (d, e, f) = (matrices[:, :3] + _NOISE).split(1, 1), matrices[:, 3:].split(1, 1)
    cofactors = b * c - e * e, a * c - f * f, a * b - d * d, e * f - c * d, d * f - a * e, d * e - b * f
    determinant = a * cofactors[0] + d * cofactors[3] + f * cofactors[5]
    return torch.cat(cofactors, 1) / determinant.clamp(min=_NOISE**3)


def _times(matrices: Tensor, vectors: Tensor) -> Tensor:
    diagonal, off = matrices[:, :3], matrices[:, 3:]
    return diagonal * vectors + off * _turned(vectors) + _turned(off * vectors, 2)


def _turned(vectors: Tensor, by: int = 1) -> Tensor:
    return torch.cat([vectors[:, by:], vectors[:, :by]], 1)


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(1, keepdim=True)


def _sums(values: Tensor, side: int) -> Tensor:
    """The moments' means over squares, with zeros beyond the border. Pooling would be slower."""
    count = 10  # a weight, three means and six products
    row = torch.full((count, 1, 1, side), 1 / side, device=values.device)
    rows = functional.conv2d(values, row, padding=(0, side // 2), groups=count)
    return functional.conv2d(rows, row.transpose(2, 3), padding=(side // 2, 0), groups=count)


def _mean(values: Tensor) -> Tensor:
    return functional.avg_pool2d(values, 3, 1, 1, count_include_pad=False)
