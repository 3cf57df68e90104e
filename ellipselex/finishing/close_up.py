"""SAM's second look at an object: on a crop of the full picture that the object fills."""

import cv2
import numpy as np

from ellipselex.arrays import Array, Box, Image, Mask, Point
from ellipselex.base_scene import BaseScene
from ellipselex.finishing.reduction import Reduction
from ellipselex.geometry import bounding_box, padded, window
from ellipselex.models.hub import model_folder
from ellipselex.models.inference import loaded_encoder, stored
from ellipselex.models.loading import loaded
from ellipselex.models.sam import SamEncoding, sam_decoder
from ellipselex.models.sam_prompts import SamPrompt, regridded

_SIDE, _CELLS = 1024, 256  # of SAM's input, and of its output
_MARGIN = 0.06  # of the object's longer side
_LEAST_SIDE, _MOST_STRETCH = 192, 2.5  # of a crop. SAM does badly on a few pixels enlarged, or on a narrow strip
_LEAST_AGREEMENT = 0.5
SURE = 1.0  # a logit at which SAM is in little doubt


def close_up_logits(scene: BaseScene, approved: Mask, reduction: Reduction) -> Array | None:
    """SAM's logits for the approved object, on the reduced pixels. None if SAM sees some other object there."""
    y0, x0, y1, x1 = np.multiply(bounding_box(approved), reduction.factor) + np.tile(reduction.box[:2], 2)
    crop = _crop_around((y0, x0, y1, x1), scene)
    top, left = reduction.box[:2]
    over = top, left, top + approved.shape[0] * reduction.factor, left + approved.shape[1] * reduction.factor
    cover = regridded(approved.view(np.uint8) * np.uint8(255), over, crop, (_SIDE, _SIDE))
    cells = cv2.resize(cover, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) > 127
    if not cells.any() or (logits := _agreeing_logits(_encoding(scene, crop), cells)) is None:
        return None
    return regridded(logits, crop, over, approved.shape)


def _crop_around(box: Box, scene: BaseScene) -> Box:
    sides = np.subtract(box[2:], box[:2])
    wanted = sides + 2 * _MARGIN * sides.max()
    spare = (np.maximum(wanted, max(_LEAST_SIDE, wanted.max() / _MOST_STRETCH)) - sides) / 2
    return padded((*(box[:2] - spare), *(box[2:] + spare)), 0, scene.full_shape)


def _as_input(pixels: Image) -> Image:
    """The crop at SAM's size, with more local contrast. That shows it the edge of a dark thing on its own shadow."""
    shrinks = min(pixels.shape[:2]) > _SIDE
    resized = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    brightness, *hue = cv2.split(cv2.cvtColor(resized, cv2.COLOR_RGB2YCrCb))
    return np.asarray(
        cv2.cvtColor(cv2.merge([cv2.createCLAHE(3, (6, 6)).apply(brightness), *hue]), cv2.COLOR_YCrCb2RGB)
    )


def _encoding(scene: BaseScene, crop: Box) -> SamEncoding:
    def encode() -> dict[str, Array]:
        return loaded_encoder(scene.models).encode(_as_input(scene.picture.pixels[window(crop)]), square=True)

    folder, key = model_folder(scene.models.sam), f"close-up of {crop} in {scene.sha256} 2"
    features = stored(scene, key, [folder], encode)
    return SamEncoding(loaded(sam_decoder, folder, scene.models.device), features, (_SIDE, _SIDE))


def _agreeing_logits(encoding: SamEncoding, cells: Mask) -> Array | None:
    """The mean of those of SAM's masks, for a box and for points, that are most like the approved one."""
    whole, zoom = (0, 0, _SIDE, _SIDE), _SIDE // _CELLS
    y0, x0, y1, x1 = (zoom * end for end in bounding_box(cells))
    inside, outside = _spread_points(cells, 4, zoom), _spread_points(~cells, 3, zoom)
    prompts = (
        SamPrompt(window=whole, box=(y0, x0, y1, x1)),
        SamPrompt(window=whole, box=(y0, x0, y1, x1), points=inside, background_points=outside),
        SamPrompt(window=whole, points=inside, background_points=outside),
    )
    logits = np.concatenate([encoding.decode([prompt])[0].logits for prompt in prompts])
    wrong = np.count_nonzero((logits > 0) ^ cells, axis=(1, 2)) / np.count_nonzero(cells)
    if wrong.min() > 1 - _LEAST_AGREEMENT:
        return None
    # Blurring takes out the chequered pattern of SAM's last layers.
    return cv2.GaussianBlur(logits[wrong < 1.5 * wrong.min() + 0.005].mean(axis=0), (0, 0), 0.55)


def _spread_points(region: Mask, count: int, zoom: int) -> tuple[Point, ...]:
    """Points deep in a region and far from each other, in the pixels of SAM's input."""
    depth = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    (ys, xs), points = np.indices(region.shape), list[Point]()
    while len(points) < count and depth.max() > 0:
        y, x = divmod(int(depth.argmax()), region.shape[1])
        points.append((zoom * y + zoom // 2, zoom * x + zoom // 2))
        depth = np.minimum(depth, 0.3 * np.hypot(ys - y, xs - x))
    return tuple(points)
