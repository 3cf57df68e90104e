"""Matches the names that the detector and the examples give to those of the person's list of labels."""

from collections.abc import Iterable

from ellipselex.base_scene import BaseScene
from ellipselex.errors import EllipselexError
from ellipselex.models.hub import local_folder
from ellipselex.models.naming import class_names

_NO_CLASS = "n/a"  # DETR's name for the ids that COCO does not use
# PASCAL VOC's names for COCO's categories, which YOLO's first lists also use.
_COCO_NAMES = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def checked_labels(labels: Iterable[str] | None) -> tuple[str, ...] | None:
    """A caller's list of labels. One string is one label."""
    if labels is None:
        return None
    return tuple(
        map(checked_label, labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels])
    )


def checked_label(label: object) -> str:
    if not isinstance(label, str) or not label.strip():
        raise EllipselexError(f"a label must be a name, not {label!r}")
    return str(label)


def spellings(names: Iterable[str], labels: Iterable[str] | None) -> dict[str, str]:
    """For each of the names that is in the list, the list's spelling. With no list, the first of like names stands."""
    names = [name for name in names if name.casefold() != _NO_CLASS]
    listed = {plain_name(label): label for label in reversed(names if labels is None else list(labels))}
    return {name: listed[plain_name(name)] for name in names if plain_name(name) in listed}


def is_detected(scene: BaseScene, label: str) -> bool:
    """Whether the scene has a detector that knows the label."""
    detector = scene.models.detector
    return bool(detector and local_folder(detector) and spellings(class_names(detector).values(), [label]))


def plain_name(name: str) -> str:
    """The form in which names are compared."""
    plain = " ".join(name.casefold().replace("_", " ").split())
    return _COCO_NAMES.get(plain, plain)
