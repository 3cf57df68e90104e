"""Lists of labels to choose from."""

import json
import unicodedata
from os import PathLike
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.files import shown

# The 80 categories of Lin et al. 2014, in the order of their ids.
# fmt: off
COCO_LABELS: tuple[str, ...] = (
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow",
    "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella", "handbag", "tie", "suitcase", "frisbee",
    "skis", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove", "skateboard", "surfboard",
    "tennis racket", "bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple",
    "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch",
    "potted plant", "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone",
    "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors", "teddy bear",
    "hair drier", "toothbrush",
)
# fmt: on
MOST_TEXT_BYTES = 10**7
_NO_LABELS = "__ignore__", "_background_"  # the first lines of a list made for LabelMe


def read_labels(path: str | PathLike[str]) -> list[str]:
    """The lines of a text file, or the categories of a COCO file. Of two that differ in letter case, the first."""
    from ellipselex.store import coco

    path = Path(path)
    content = coco.content_of(path)
    encoding = json.detect_encoding(content)
    if content.startswith(rb"{\rtf"):  # as TextEdit saves by default
        raise EllipselexError(f"{shown(path)} is rich text; save it as plain UTF-8 text")
    if path.suffix.lower() == ".json" or content[:256].decode(encoding, "ignore").lstrip().startswith("{"):
        names = list(map(coco.name_of, coco.read(path, needs=["categories"], content=content)["categories"]))
    else:
        names = _lines(path, content, encoding)
    labels: dict[str, str] = {}
    for name in names:
        if name and name not in _NO_LABELS:
            labels.setdefault(name.casefold(), name)
    if not labels:
        raise EllipselexError(f"there are no labels in {shown(path)}")
    return list(labels.values())


def _lines(path: Path, content: bytes, encoding: str) -> list[str]:
    if len(content) > MOST_TEXT_BYTES:
        raise EllipselexError(
            f"{shown(path)} is too large for a list of labels: the limit is {MOST_TEXT_BYTES // 10**6} MB"
        )
    # Files that were joined have a byte-order mark in the middle, and DOS ends a file with Ctrl-Z.
    text = content.decode(encoding, "replace").replace("\ufeff", "").replace("\u200b", "").rstrip("\x1a")
    lines = [" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines()]
    for number, line in enumerate(lines, 1):
        if any(c == "\ufffd" or unicodedata.category(c) == "Cc" for c in line):
            raise EllipselexError(f"line {number} of {shown(path)} is not plain UTF-8 text; save the file as that")
    return lines
