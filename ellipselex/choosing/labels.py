"""Maps of classes in PASCAL VOC's manner: 0 is the background, and 255 is not scored."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from ellipselex.arrays import Array, Shape
from ellipselex.choosing.scoring import VOID
from ellipselex.errors import EllipselexError
from ellipselex.files import shown, write_atomically
from ellipselex.images.picture import set_upright
from ellipselex.label_maps import LabelSource, as_label_map, read_label_map

VOC_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
# VOC deals a label's bits out to red, green and blue in turn, from the top bit down.
PALETTE = np.array(
    [[sum((label >> 3 * bit + band & 1) << 7 - bit for bit in range(3)) for band in range(3)] for label in range(256)],
    dtype=np.uint8,
)


def class_map(source: LabelSource, classes: Sequence[str], shape: Shape, photograph: Path | None = None) -> Array:
    """The uint8 labels of an image of this shape, from a file or an array."""
    if isinstance(source, str | PathLike):
        name, labels = shown(Path(source)), _read(Path(source), len(classes))
    else:
        name, labels = "the label map", as_label_map(source)
    if (unknown := labels[(labels < 0) | (labels >= len(classes)) & (labels != VOID)]).size:
        raise EllipselexError(
            f"{name} holds the label {unknown[0]}, but the classes run from 0 to {len(classes) - 1}, and {VOID} is void"
        )
    labels = labels.astype(np.uint8)
    if photograph and labels.shape == shape[::-1] != shape:  # of the stored pixels of a photograph taken on its side
        with suppress(OSError), Pillow.open(photograph) as opened:
            labels = set_upright(labels, opened.getexif().get(ExifTags.Base.Orientation))
    if labels.shape != shape:
        raise EllipselexError(
            f"{name} is {labels.shape[1]} x {labels.shape[0]} pixels, but its image is {shape[1]} x {shape[0]}"
        )
    return labels


def check_some_object(truths: Iterable[Array]) -> None:
    if not any(((labels != 0) & (labels != VOID)).any() for labels in truths):
        raise EllipselexError(
            f"the true label maps hold no object to learn from: classes are numbered from 1, and {VOID} is not scored"
        )


def write_class_map(path: Path, labels: Array) -> None:
    """A PNG whose indices are the classes, in VOC's colours."""
    picture, content = Pillow.fromarray(labels.astype(np.uint8)), io.BytesIO()
    picture.putpalette(PALETTE.tobytes())
    picture.save(content, "PNG")
    write_atomically(path, content.getvalue())


def _read(path: Path, count: int) -> Array:
    """Indices and grey levels are the classes. Full colours must be VOC's."""
    labels, known = read_label_map(path), {tuple(PALETTE[label].tolist()): label for label in (*range(count), VOID)}
    try:
        with Pillow.open(path) as opened:
            if opened.mode == "P" and opened.format != "TIFF":  # the reader gives a TIFF's colours, not its indices
                _check_palette(path, labels, opened.getpalette() or [], known)
                return labels
            in_colour = opened.mode in ("P", "RGB", "RGBA")
            if not in_colour and not opened.has_transparency_data:
                return labels
            pixels = np.asarray(ImageOps.exif_transpose(opened).convert("RGBA"))
    except OSError:  # not an image, so it has no colours
        return labels
    colours, hidden = pixels[..., :3], pixels[..., 3] == 0
    if hidden.any() and not hidden.all():
        if not colours[~hidden].any(axis=1).all():
            raise EllipselexError(
                f"{shown(path)} has both transparent and black pixels, so its background is unclear; "
                "save it with no transparency"
            )
        colours = colours * ~hidden[..., None]
    if not in_colour:
        return labels
    is_grey = (colours == colours[..., :1]).all()
    has_levels = is_grey and labels.max() < 256  # of 16 bits, Pillow's colours keep only the upper 8
    values, which = np.unique(labels if has_levels else colours @ 256 ** np.arange(3), return_inverse=True)
    used = [(value,) * 3 if has_levels else tuple(value.to_bytes(3, "little")) for value in values.tolist()]
    if strange := [colour for colour in used if colour not in known]:
        if is_grey:
            return labels
        raise EllipselexError(
            f"{shown(path)} holds the colour {strange[0]}, which is that of no class in VOC's palette"
        )
    return np.array([known[colour] for colour in used])[which].reshape(labels.shape)


def _check_palette(path: Path, labels: Array, palette: list[int], known: dict[tuple[int, ...], int]) -> None:
    used = np.unique(labels).tolist()
    meant = [known.get(tuple(palette[3 * index : 3 * index + 3])) for index in used]
    if None not in meant and len(set(meant)) == len(used) and meant != used:
        raise EllipselexError(
            f"in {shown(path)}, the palette's indices and its VOC colours name different classes; "
            "save it as RGB to go by the colours, or as grey indices to go by those"
        )
