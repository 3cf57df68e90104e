"""From a path to its data set, by the layout found there."""

from os import PathLike
from pathlib import Path

from ellipselex.errors import EllipselexError
from ellipselex.images.finding import child
from ellipselex.label_maps.finding import files_with
from ellipselex.store.layout import ANNOTATIONS, MARKER
from ellipselex_simulate.datasets.base import MISSING_IMAGE, Dataset, described
from ellipselex_simulate.datasets.bsds import read_bsds
from ellipselex_simulate.datasets.coco import read_coco
from ellipselex_simulate.datasets.folder import read_folder
from ellipselex_simulate.datasets.voc import VocFolder, is_voc, read_voc


def load_dataset(
    path: str | PathLike[str],
    *,
    split: str | None = None,
    images: str | PathLike[str] | None = None,
    regions_per_image: int = 1,
    seed: int = 0,
    keep_greys: bool = False,
) -> Dataset:
    """A COCO instances file or its folder, a folder with images/ and masks/, or a VOC or BSDS folder.

    `split` is for VOC, BSDS (both "val" if left out) and a folder of several COCO files. `images` is the folder
    of the images, if they lie elsewhere. `regions_per_image` and `seed` say which BSDS regions are drawn.
    `keep_greys` reads areas of grey beside white in a folder's masks as labels.
    """
    root, folder = _absolute(path), None if images is None else _absolute(images)
    for given in (root, folder):
        if given and not given.exists():
            raise EllipselexError(f"{given} does not exist")
    if child(root, "groundTruth").is_dir():
        dataset = read_bsds(root, split=split or "val", regions_per_image=regions_per_image, seed=seed)
    elif is_voc(root):
        dataset = read_voc(root, split=split)
    elif child(root, "masks").is_dir() and not (root / ANNOTATIONS).is_file():
        if split:
            raise EllipselexError(f"{root} is a folder of images and masks, which has no split {split!r}")
        dataset = read_folder(root, images=folder, keep_greys=keep_greys)
    else:
        dataset = read_coco(_coco_file(root, split), images=folder)
    if not dataset.images:
        named = "a mask needs its image's name, or that with _mask; " * dataset.by_value
        hint = f"; {named}name the folder of the images with --images" * (MISSING_IMAGE in dataset.skipped)
        raise EllipselexError(f"{root} has no usable object ({described(dataset.skipped) or 'none is listed'}){hint}")
    return dataset


def training_split(root: Path, wanted: str) -> str | None:
    """`wanted` ("train" or "val") where a data set has splits to choose from, and else None."""
    if child(root, "groundTruth").is_dir():
        return wanted
    if is_voc(root):
        return wanted if VocFolder(root).has_splits else None
    return wanted if len(_coco_files(root)) > 1 and not child(root, "masks").is_dir() else None


def _absolute(path: str | PathLike[str]) -> Path:
    """Workers may have another current folder. A link to a file stays, as its images lie beside the link."""
    given = Path(path)
    return given.resolve() if given.is_dir() else given.parent.resolve() / given.name


def _coco_files(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    if (root / MARKER).is_file():  # an output folder
        return [root / ANNOTATIONS]
    files = [
        file for folder in (root, child(root, "annotations")) for file in files_with({".json"}, folder, below=False)
    ]
    return [file for file in files if file.name.casefold().startswith("instances")] or files


def _coco_file(root: Path, split: str | None) -> Path:
    files = _coco_files(root)
    if not files:
        raise EllipselexError(
            f"{root} holds no COCO file (.json), masks/, SegmentationClass/ (VOC) or groundTruth/ (BSDS)"
        )
    chosen = [file for file in files if (split or "").casefold() in file.stem.casefold()]
    if len(chosen) != 1:
        wanted = f" for the split {split!r}" if split else ""
        raise EllipselexError(f"name one COCO file{wanted}; {root} offers {', '.join(file.name for file in files)}")
    return chosen[0]
