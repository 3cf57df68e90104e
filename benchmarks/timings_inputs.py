"""The inputs of timings.py, made from scikit-image's sample photographs. Each is made once in a folder."""

import json
import shutil
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from skimage import data

from ellipselex import Ellipse
from ellipselex.labels import COCO_LABELS

SHAPES = {"640": (427, 640), "12MP": (2828, 4242), "50MP": (5774, 8661), "120MP": (8944, 13416)}
SHAPES["50MP-phone"] = SHAPES["50MP"]
SMALL, IMAGES = (240, 320), 2000


def made_once(make: Callable[..., None]) -> Callable[..., Path]:
    """`make` fills a folder. The result gives it, below the folder of all inputs."""

    @wraps(make)
    def made(inputs: Path, *arguments: object) -> Path:
        folder = inputs / "-".join(map(str, (make.__name__, *arguments)))
        if not folder.exists():
            shutil.rmtree(draft := inputs / "unfinished", ignore_errors=True)
            draft.mkdir(parents=True)
            make(draft, *arguments)
            draft.rename(folder)
        return folder

    return made


def cup(shape: tuple[int, int]) -> np.ndarray:
    """The cup with its saucer: two fifths of the photograph, so a hard case for all that works on an object's box."""
    zoom = shape[1] / 600
    rim, saucer = (113, 291, 118, 0.81), (235, 280, 202, 0.76)
    masks = (Ellipse(y * zoom, x * zoom, 0, axis * zoom, ratio).mask(shape) for y, x, axis, ratio in (rim, saucer))
    return np.logical_or(*masks)


def _with_grain(photograph: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Without it, an enlargement would decode and compress far more quickly than a camera's file."""
    pixels = cv2.resize(photograph, shape[::-1], interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).integers(0, 13, shape, dtype=np.uint8)
    return cv2.addWeighted(pixels, 1, cv2.merge([grain] * 3), 1, -6)


@made_once
def photographs(folder: Path, size: str) -> None:
    """The cup, and a cat to go on to. A phone's are stored on their side, in wider colours than sRGB."""
    for name, photograph in ("1", data.coffee()), ("2", data.chelsea()):
        image, options = Image.fromarray(_with_grain(photograph, SHAPES[size])), {}
        if size.endswith("phone"):
            (exif := Image.Exif())[274] = 6
            options = {"exif": exif, "icc_profile": imagecodecs.cms_profile("adobergb")}
            image = image.transpose(Image.Transpose.ROTATE_90)
        image.save(folder / f"{name}.jpg", quality=92, **options)


@made_once
def other_files(folder: Path) -> None:
    """A rocket, as cameras, scanners and drawing programs store it."""
    wide, pixels = imagecodecs.cms_profile("adobergb"), _with_grain(data.rocket(), SHAPES["12MP"])
    (exif := Image.Exif())[274] = 6
    for size in "12MP", "50MP":
        image = Image.fromarray(_with_grain(data.rocket(), SHAPES[size]))
        image.save(folder / f"{size} wide, turned.jpg", quality=92, exif=exif, icc_profile=wide)
    Image.fromarray(_with_grain(data.rocket(), (800, 12000))).save(folder / "panorama.jpg", quality=92)
    Image.fromarray(pixels).convert("CMYK").save(folder / "12MP CMYK.jpg", quality=92)
    Image.fromarray(np.dstack([pixels, cup(SHAPES["12MP"]) * np.uint8(255)])).save(folder / "12MP alpha.png")
    (folder / "12MP 16 bits.tif").write_bytes(imagecodecs.tiff_encode(pixels * np.uint16(257), iccprofile=wide))


@made_once
def sessions(folder: Path, count: int) -> None:
    """Of a study in two conditions, with 200 made-up answers each."""
    from ellipselex_ui.study.session_files import SessionFiles, SessionSettings
    from ellipselex_ui.study.trials import Trial

    chance = np.random.default_rng(0)
    for number in range(count):
        settings = partial(SessionSettings, method="guided", participant=f"P{number // 2}", condition="ab"[number % 2])
        asked = Trial(1, "a", "1", 1, "most", True, duration=6, end_time=number)
        answer = asked._replace(confidence=1.0, by="device", seconds=6, f1=0.8)
        SessionFiles(folder, settings).write(
            [answer._replace(received=bool(is_right)) for is_right in chance.random(200) < 0.9]
        )


@made_once
def crops(folder: Path, count: int) -> None:
    sources, chance = [data.coffee(), data.chelsea(), data.astronaut(), data.rocket()], np.random.default_rng(0)
    for number in range(count):
        source = sources[number % len(sources)]
        top, left = chance.integers(0, np.subtract(source.shape[:2], SMALL))
        crop = source[top : top + SMALL[0], left : left + SMALL[1]]
        Image.fromarray(crop).save(folder / f"{number}.jpg", quality=90, comment=str(number))  # so no two are equal


@made_once
def annotations(folder: Path, images: int, each: int, kind: str) -> None:
    """coco.json, with made-up outlines of 24 points in the `crops`: as "polygons", or as "masks" like saved ones."""
    chance, angles, count = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False), images * each
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outlines = (chance.uniform(60, 180, (count, 1, 2)) + chance.uniform(40, 60, (count, 24, 1)) * circle).round(2)
    boxes = np.hstack([outlines.min(1), np.ptp(outlines, axis=1)]).round(2).tolist()

    def segmentation(outline: list[float]) -> object:
        if kind == "polygons":
            return [outline]
        return {"size": SMALL, "counts": coco_mask.frPyObjects([outline], *SMALL)[0]["counts"].decode()}

    size = {"height": SMALL[0], "width": SMALL[1]}
    document = {
        "images": [{"id": number, "file_name": f"{number}.jpg", **size} for number in range(images)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(COCO_LABELS)],
        "annotations": [
            {"id": index + 1, "image_id": index // each, "category_id": index % 80, "iscrowd": 0}
            | {"segmentation": segmentation(outline), "bbox": boxes[index], "area": 7800.0}
            for index, outline in enumerate(outlines.reshape(count, -1).tolist())
        ],
    }
    (folder / "coco.json").write_bytes(json.dumps(document).encode())


@made_once
def labelled(folder: Path, size: str) -> None:
    """images/ and masks/: the cup, and its mirror image."""
    pixels, mask = _with_grain(data.coffee(), SHAPES[size]), cup(SHAPES[size]) * np.uint8(255)
    for part, array, suffix in ("images", pixels, "jpg"), ("masks", mask, "png"):
        (folder / part).mkdir()
        for name, step in ("1", 1), ("2", -1):
            Image.fromarray(array[:, ::step]).save(folder / part / f"{name}.{suffix}", quality=92)


@made_once
def label_maps(folder: Path, size: str) -> None:
    """Five divisions of the cup's photograph, by the levels of a blurred channel."""
    for number in range(5):
        channel = cv2.GaussianBlur(data.coffee()[..., number % 3], (0, 0), 6 + number)
        labels = cv2.resize(channel, SHAPES[size][::-1], interpolation=cv2.INTER_LINEAR) // (40 + 5 * number)
        Image.fromarray(labels).save(folder / f"{number}.png", compress_level=1)
