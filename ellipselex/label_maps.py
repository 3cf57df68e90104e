"""Label maps as people save them: BSDS's `.mat` and `.seg`, lossless images, and NumPy's `.npy`."""

import io
import stat
import unicodedata
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as Pillow

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown, write_atomically
from ellipselex.images.decoding import decode_common, decode_tiff
from ellipselex.images.picture import set_upright
from ellipselex.images.samples import Samples, check_size

LabelSource: TypeAlias = str | PathLike[str] | Array
LabelSources: TypeAlias = LabelSource | Iterable[LabelSource]

LABEL_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".bmp", ".gif", ".npy", ".mat", ".seg"})


def read_label_maps(path: str | PathLike[str]) -> list[Array]:
    """Each (H, W) map of whole numbers in a file. Only a `.mat` file can hold more than one.

    Grey levels and a palette's indices are kept. A colour's label is R + 256 G + 65536 B, as in COCO's panoptic files.
    """
    path = Path(path)
    with explained("read", path):
        try:
            if path.exists() and not path.is_file():
                raise EllipselexError("it is a folder" if path.is_dir() else "it is not a regular file")
            with path.open("rb") as file:
                head = file.read(8)
            name, read = _format(head, path.suffix.lower())
            try:
                return [as_label_map(labels) for labels in read(path)]
            except EllipselexError:
                raise
            except Exception as error:  # the decoders raise errors of every type on bad data
                raise EllipselexError(f"the {name} file is truncated or damaged") from error
        except EllipselexError as error:
            raise EllipselexError(f"cannot read {shown(path)}: {error}") from error


def read_label_map(path: str | PathLike[str]) -> Array:
    """The map in a file that holds just one."""
    first, *others = read_label_maps(path)
    if others:
        raise EllipselexError(f"{shown(Path(path))} holds {len(others) + 1} label maps, where one is needed")
    return first


def find_label_maps(path: Path, *, below: bool = False) -> list[Path]:
    """A file itself, or the label maps in a folder and, if asked, in the folders below it."""
    with explained("read", path):
        if not stat.S_ISDIR(path.stat().st_mode):
            return [path]
        files = sorted(path.glob("**/*" if below else "*"))
    visible = (file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts))
    if found := [file for file in visible if file.suffix.lower() in LABEL_SUFFIXES and not file.is_dir()]:
        return found
    raise EllipselexError(f"there are no label maps in the folder {shown(path)}")


def image_name(path: Path) -> str:
    """What the label maps of one image have in common. macOS may store an accent as a letter of its own."""
    return unicodedata.normalize("NFC", path.stem)


def label_maps_by_image(folder: Path) -> dict[str, Path]:
    """A folder's one label map for each image."""
    found: dict[str, Path] = {}
    for file in find_label_maps(folder):
        if (other := found.setdefault(image_name(file), file)) != file:
            raise EllipselexError(f"{shown(other)} and {shown(file)} are both label maps of one image; keep one")
    return found


def write_label_map(path: Path, labels: Array) -> None:
    """As `.npy`, or as a grey `.png` of 8 or 16 bits."""
    content = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(content, labels)
    elif path.suffix.lower() != ".png":
        raise EllipselexError(f"cannot write {shown(path)}: a label map's name must end in .png or .npy")
    elif labels.min() < 0 or labels.max() > 65_535:
        raise EllipselexError(f"cannot write {shown(path)}: a PNG holds labels from 0 to 65535; use .npy")
    else:
        Pillow.fromarray(labels.astype(np.uint8 if labels.max() < 256 else np.uint16)).save(content, "PNG")
    write_atomically(path, content.getvalue())


def as_label_map(value: ArrayLike) -> Array:
    """An (H, W) array of an integer type."""
    labels = np.asarray(value)
    if labels.ndim != 2 or not labels.size:
        raise EllipselexError(f"a label map must have the shape (H, W), not {labels.shape}")
    if labels.dtype.kind in "iu":
        return labels.astype(labels.dtype.newbyteorder("="), copy=False)
    if labels.dtype.kind == "b":
        return labels.astype(np.uint8)
    if labels.dtype.kind != "f" or not (np.abs(labels) < np.float64(2**63)).all() or (labels % 1).any():
        raise EllipselexError(f"a label map must hold whole numbers, and this one of {labels.dtype} does not")
    return labels.astype(np.int64)


def as_label_maps(sources: LabelSources) -> list[Array]:
    """The label maps of one image, from one array or file or from several."""
    single = isinstance(sources, str | PathLike) or getattr(sources, "ndim", 3) != 3
    if isinstance(sources, np.ndarray) and sources.shape[2:] in ((3,), (4,)):
        raise EllipselexError("the array looks like a colour image; give label maps of shape (H, W) in a list")
    listed: Iterable[Any] = sources if isinstance(sources, Iterable) and not single else [sources]
    maps: list[Array] = []
    sizes: dict[str, str] = {}
    for source in listed:
        is_file = isinstance(source, str | PathLike)
        for labels in read_label_maps(source) if is_file else [as_label_map(source)]:
            maps.append(labels)
            name = shown(Path(source)) if is_file else f"map {len(maps)}"
            sizes.setdefault(f"{labels.shape[1]} x {labels.shape[0]}", name)
        if len(sizes) > 1:
            both = " and ".join(f"{name} has {size} pixels" for size, name in sizes.items())
            raise EllipselexError(f"the label maps differ in size: {both}")
    return maps


def renumbered(labels: Array) -> Array:
    """The same regions in the same order, numbered from 0 with no gaps."""
    if labels.min() < 0 or labels.max() > 4 * labels.size:
        return np.unique(labels, return_inverse=True)[1].reshape(labels.shape).astype(np.int32)
    present = np.zeros(int(labels.max()) + 1, dtype=bool)
    present[labels] = True
    return (np.cumsum(present, dtype=np.int32) - 1)[labels]


def parse_seg(text: str) -> Array:
    """BSDS300's format: a header, `data`, then a line `label row first-column last-column` for each run."""
    lines = (words for line in text.lower().splitlines() if (words := line.partition("#")[0].split()))
    header = {words[0]: " ".join(words[1:]) for words in iter(lambda: next(lines, ["data"]), ["data"])}
    if not all(header.get(side, "").isdecimal() for side in ("height", "width")):
        raise EllipselexError("its header does not give the width and the height")
    height, width = int(header["height"]), int(header["width"])
    check_size(height, width)
    runs = []
    for words in lines:
        if len(words) != 4 or not all(word.isdecimal() and len(word) < 10 for word in words):
            raise EllipselexError(f"the line {' '.join(words)[:40]!r} is not a label, a row and two columns")
        label, row, first, last = map(int, words)
        if row >= height or not first <= last < width:
            raise EllipselexError(f"the line {' '.join(words)!r} is not a run within {width} x {height} pixels")
        runs.append((row * width + first, row * width + last + 1, label))
    starts, stops, labels = np.array(sorted(runs), dtype=np.int64).reshape(-1, 3).T
    ends, beginnings = np.append(0, stops), np.append(starts, height * width)
    for end, beginning in zip(ends[ends != beginnings], beginnings[ends != beginnings], strict=True):
        row, column = divmod(int(min(end, beginning)), width)
        raise EllipselexError(f"row {row}, column {column} has {'no label' if end < beginning else 'two labels'}")
    return np.repeat(labels.astype(np.int32), stops - starts).reshape(height, width)


def _format(head: bytes, suffix: str) -> tuple[str, Callable[[Path], list[Array]]]:
    if not head:
        raise EllipselexError("the file is empty")
    if head.startswith(b"\xff\xd8"):
        raise EllipselexError("it is a JPEG, whose compression changes labels; save label maps as PNG")
    if head.startswith((b"\x89PNG", b"BM", b"GIF8", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "image", _read_image
    if head.startswith(b"\x93NUMPY"):
        return "NumPy", _read_npy
    if suffix == ".mat":
        return "MATLAB", _read_mat
    if suffix == ".seg":
        return ".seg", lambda path: [parse_seg(path.read_text(encoding="utf-8-sig", errors="replace"))]
    raise EllipselexError("it is not a label map in PNG, TIFF, BMP, GIF, .npy, .mat or .seg format")


def _read_image(path: Path) -> list[Array]:
    with path.open("rb") as file:
        is_tiff = file.read(2) in (b"II", b"MM")
        file.seek(0)
        samples = decode_tiff(file) if is_tiff else decode_common(file)
        if not is_tiff and (opened := Pillow.open(file)).mode == "P":  # two indices may share a colour
            samples = Samples(np.atleast_3d(np.asarray(opened)), orientation=samples.orientation)
    labels = _colour_labels(samples.colours)
    if samples.alpha is not None and samples.alpha.any() and not samples.alpha.all():
        # What is transparent is one region, whatever colours it hides. Paint that is black needs another label.
        labels = np.where(samples.alpha == 0, 0, np.where(labels == 0, labels.max().item() + np.int64(1), labels))
    if samples.orientation in range(2, 9):
        labels = set_upright(labels.astype(np.float64), samples.orientation)
    return [labels]


def _colour_labels(colours: Array) -> Array:
    if (colours == colours[..., :1]).all():
        return colours[..., 0]
    if colours.dtype not in (np.uint8, np.uint16) or colours.shape[2] != 3:
        raise EllipselexError("a label map in colour must be RGB, of 8 or 16 bits")
    return colours @ (256**colours.itemsize) ** np.arange(3, dtype=np.int64)


def _read_npy(path: Path) -> list[Array]:
    stored = np.load(path, mmap_mode="r")  # a header cannot then ask for more memory than the file has
    if stored.ndim > 2:  # a batch or a channel of one
        stored = stored.squeeze()
    return [np.array(stored)]


def _read_mat(path: Path) -> list[Array]:
    """BSDS500's `groundTruth`, or else the one variable that is a matrix or a cell array of them."""
    from scipy.io import loadmat

    try:
        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except NotImplementedError as error:
        raise EllipselexError("it is in MATLAB's format 7.3; save it with -v7") from error
    if "groundTruth" in variables:
        maps = [person["Segmentation"].flat[0] for person in variables["groundTruth"].flat]
    else:
        found = [value for value in variables.values() if value.dtype == object or min(value.shape) > 1]
        if len(found) != 1:
            raise EllipselexError(f"it must hold groundTruth or one matrix, and holds: {', '.join(variables)}")
        maps = list(found[0].flat) if found[0].dtype == object else found
    if not maps:
        raise EllipselexError("it holds no label map")
    return [np.ascontiguousarray(labels) for labels in maps]
