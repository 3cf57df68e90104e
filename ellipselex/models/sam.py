"""SAM 2: encodes an image once, then decodes many prompts on it.

The stock decoder reads all of an image's tokens for each prompt. Here it reads a small grid of them around the
prompt, which is what makes a few hundred prompts an image affordable on a CPU.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ellipselex.arrays import Array, Image, Shape
from ellipselex.models.graph_files import checkpoint_graphs
from ellipselex.models.image_input import as_input
from ellipselex.models.runtime import Network
from ellipselex.models.sam_prompts import SamMasks, SamPrompt
from ellipselex.models.tiling import tiled_features
from ellipselex.panoramas import section_count, section_shape

# The image is stretched to the nearest of these grids of 16-pixel tokens, not to 64 x 64. They follow its shape,
# and mostly fill the encoder's windows of 14 tokens with no padding.
_GRIDS = ((28, 84), (42, 56), (48, 48), (56, 42), (84, 28))
_OWN_GRID = 64, 64
_SMALL_GRIDS = dict(zip(_GRIDS, ((14, 56), (28, 42), (28, 28), (42, 28), (56, 14)), strict=True))
# The tokens across and along one tile of a panorama, and how many of the latter it shares with the next tile.
_TILE, _SMALL_TILE, _TILE_OVERLAP = (42, 70), (28, 56), 14
_BAND_ROWS = 24  # three rows of the early blocks' windows, which fit in the CPU's cache
_LEVELS = "coarse", "middle", "fine"
_MARGIN = 3  # tokens of context around a window
_LEAST_SIDE, _MOST_SIDE = 16, 112  # tokens read in full detail; only a panorama has more
_BATCH_TOKENS = 3000  # keeps a batch within the processor's cache
_MOST_CHANNELS = 128
_NOT_A_POINT, _BACKGROUND, _OBJECT, _TOP_LEFT, _BOTTOM_RIGHT = range(5)


class SamEncoder:
    """SAM's image encoder, for the checkpoint in a folder. `Network` describes `device` and `unload`."""

    def __init__(self, folder: Path, device: str | None, unload: bool = False) -> None:
        parts = checkpoint_graphs(folder, "SAM 2")[:-1]
        self._patches, self._early, self._third, self._fourth = (
            Network(part, device, large=True, unload=unload) for part in parts
        )

    def encode(self, image: Image, *, small: bool = False, square: bool = False) -> dict[str, Array]:
        """Features as (H, W, C) in float16: `coarse` with a cell for each token, `middle` with 4, `fine` with 16.

        `small` costs under half as much, for whole data sets of small photographs. `square` takes the grid that
        SAM was trained on, which costs almost twice as much and gives truer edges.
        """
        if square:
            return self._encode(image, _OWN_GRID)
        height, width = image.shape[:2]
        if section_count((height, width)) > 1:
            return tiled_features(image, self._encode, _SMALL_TILE if small else _TILE, _TILE_OVERLAP)
        nearest = min(_GRIDS, key=lambda grid: abs(math.log(grid[0] / grid[1] / (height / width))))
        return self._encode(image, _SMALL_GRIDS[nearest] if small else nearest)

    def _encode(self, image: Image, grid: Shape) -> dict[str, Array]:
        [cells] = self._patches(as_input(image, (16 * grid[0], 16 * grid[1])))
        bands = self._early.run_each([cells[:, top : top + _BAND_ROWS]] for top in range(0, cells.shape[1], _BAND_ROWS))
        middle, fine, tokens = map(np.concatenate, zip(*bands, strict=True))
        levels = *self._fourth(*self._third(tokens)), middle, fine
        return {name: level.astype(np.float16) for name, level in zip(_LEVELS, levels, strict=True)}


def sam_decoder(folder: Path, device: str | None) -> Network:
    """SAM's prompt encoder and mask decoder, for the checkpoint in a folder."""
    return Network(checkpoint_graphs(folder, "SAM 2")[-1], device)


class SamEncoding:
    """The features of one image, and SAM's decoder over them. `coarse` has each token's, as (H, W, C)."""

    def __init__(self, decoder: Network, features: dict[str, Array], shape: Shape) -> None:
        self._decoder, self._shape = decoder, shape
        self._levels = [features[name] for name in _LEVELS]
        self.coarse = features["coarse"]
        self._tokens = np.array(self.coarse.shape[:2])
        self._section = np.round(self._tokens * np.divide(section_shape(shape), shape))

    def decode(self, prompts: Sequence[SamPrompt], *, side: int | None = None) -> list[SamMasks]:
        """Each prompt's masks. With `side`, its window is sampled at that many tokens a side: quick, but rougher."""
        corners = np.array([prompt.window for prompt in prompts]).reshape(-1, 2, 2) * (self._tokens / self._shape)
        low, high = np.maximum(corners[:, 0] - _MARGIN, 0), np.minimum(corners[:, 1] + _MARGIN, self._tokens)
        needed = np.round(high - low).astype(int)
        grid = np.minimum(side or np.clip(needed.max(axis=0), _LEAST_SIDE, _MOST_SIDE), self._tokens)
        spans = np.maximum(needed, grid)
        starts = np.clip(np.round((low + high - spans) / 2).astype(int), 0, self._tokens - spans)
        size = max(1, _BATCH_TOKENS // int(grid.prod()))
        batches = (slice(first, first + size) for first in range(0, len(prompts), size))
        return [masks for batch in batches for masks in self._decode(prompts[batch], starts[batch], spans[batch], grid)]

    def _decode(self, prompts: Sequence[SamPrompt], starts: Array, spans: Array, grid: Array) -> list[SamMasks]:
        """Each prompt's window begins at token `starts` (B, 2), is `spans` long, and is read as a `grid`."""
        windows = (
            _sampled(level, starts * zoom, spans * zoom, grid * zoom)
            for level, zoom in zip(self._levels, (1, 2, 4), strict=True)
        )
        # SAM knows places from 0 to 1 in a photograph. In a panorama, they run over a section around the window.
        extents = np.maximum(spans, self._section)
        origins = np.clip(starts + (spans - extents) / 2, 0, self._tokens - extents)
        ys, xs = (_centres((starts - origins)[:, i], spans[:, i], grid[i]) / extents[:, i, None] for i in (0, 1))
        places = np.stack(np.broadcast_arrays(xs[:, None], ys[:, :, None]), -1, dtype=np.float32)
        each = [_marks(prompt) for prompt in prompts]
        length = max(map(len, each)) + 1  # SAM was trained with at least one mark that is no point
        marks = np.array([marks + [(0, 0, _NOT_A_POINT)] * (length - len(marks)) for marks in each])
        points = (marks[..., :2] * self._tokens / self._shape - origins[:, None]) / extents[:, None]
        roles = marks[..., 2].astype(np.int64)
        logits, scores = self._decoder(*windows, places, points[..., ::-1].astype(np.float32), roles)
        seen = np.hstack([starts, starts + spans]) * np.tile(self._shape / self._tokens, 2)
        return [
            SamMasks(four, score, tuple(box), self._shape)
            for four, score, box in zip(logits, scores, seen.tolist(), strict=True)
        ]


def _sampled(level: Array, starts: Array, spans: Array, grid: Array) -> Array:
    """Windows of a float16 feature map (H, W, C), as (B, rows, columns, C) in float32."""
    windows = np.empty((len(starts), *grid, level.shape[2]), dtype=np.float32)
    for window, (top, left), (height, width) in zip(windows, starts, spans, strict=True):
        crop = level[top : top + height, left : left + width]
        # OpenCV widens float16 many times faster than NumPy, but takes only so many channels.
        crop = cv2.add(crop.reshape(height, -1), 0, dtype=cv2.CV_32F).reshape(crop.shape)
        for first in range(0, level.shape[2], _MOST_CHANNELS):
            channels = np.s_[..., first : first + _MOST_CHANNELS]
            window[channels] = cv2.resize(crop[channels], (grid[1], grid[0]), interpolation=cv2.INTER_LINEAR)
    return windows


def _marks(prompt: SamPrompt) -> list[tuple[float, float, int]]:
    """A prompt as SAM's (y, x, role) marks."""
    corners = [] if prompt.box is None else [(*prompt.box[:2], _TOP_LEFT), (*prompt.box[2:], _BOTTOM_RIGHT)]
    inside = [(y + 0.5, x + 0.5, _OBJECT) for y, x in prompt.points]
    outside = [(y + 0.5, x + 0.5, _BACKGROUND) for y, x in prompt.background_points]
    return [*corners, *inside, *outside]


def _centres(starts: Array, spans: Array, count: int) -> Array:
    return starts[:, None] + spans[:, None] * (np.arange(count) + 0.5) / count
