"""What every data set looks like once it is read."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ellipselex.arrays import Image, Mask, Shape
from ellipselex.errors import EllipselexError
from ellipselex.geometry import Patch
from ellipselex.label_maps.finding import bare
from ellipselex.label_maps.masks import UnclearMaskError
from ellipselex.label_maps.turning import warn_of_unclear_turns
from ellipselex.run_lengths import patch_from_rle, to_rle
from ellipselex_simulate.seeds import lot

MISSING_IMAGE = "image file missing"
EMPTY_MASK = "empty mask"


class UnusableError(EllipselexError):
    """An object or an image that is left out. The message is the reason under which it is counted."""

    @classmethod
    def of_mask(cls, error: EllipselexError) -> Self:
        """With the cause and not the file's name, so that like faults are counted together."""
        if isinstance(error, UnclearMaskError):
            return cls(str(error))
        cause = error.__cause__
        return cls(f"mask unreadable ({cause})" if isinstance(cause, EllipselexError) else "mask unreadable")


@dataclass(frozen=True, slots=True)
class Target:
    """One true object. Its mask is kept as COCO's run-length code, so a million of them fit in memory."""

    id: str  # unique within its image
    category: str
    shape: Shape
    counts: str

    @classmethod
    def of(cls, id: str, category: str, mask: Mask) -> Self:
        return cls(id, category, (mask.shape[0], mask.shape[1]), to_rle(mask)["counts"])

    @property
    def rle(self) -> dict[str, Any]:
        return {"size": list(self.shape), "counts": self.counts}

    def patch(self) -> Patch:
        """The mask at the image's full size."""
        return patch_from_rle(self.rle)


@dataclass(frozen=True, eq=False, slots=True)
class LabelledImage:
    id: str
    source: Path | Image  # what `Scene` takes
    targets: tuple[Target, ...]
    void: Target | None = None  # pixels that the labellers left undecided, which are not scored
    crowds: tuple[Target, ...] = ()  # where objects lie that have no mask of their own, so no background


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    images: tuple[LabelledImage, ...]
    skipped: Counter[str] = field(default_factory=Counter)  # objects left out, by reason
    empty_images: tuple[LabelledImage, ...] = ()  # labelled as holding no object, which only training can use
    by_value: bool = False  # each target is the pixels of one value in a mask file, and its id is that value
    unlabelled_images: int = 0  # left out, as nothing says what they show

    def __len__(self) -> int:
        return sum(len(image.targets) for image in self.images)

    def objects(self) -> Iterator[tuple[LabelledImage, Target]]:
        return ((image, target) for image in self.images for target in image.targets)

    def warn_of_unclear_turns(self) -> None:
        """It opens every image's file, so it is for the sample that is used, and no part of loading."""
        labelled = (image for image in self.images if image.targets)
        warn_of_unclear_turns(
            (each.source, each.targets[0].shape) for each in labelled if isinstance(each.source, Path)
        )

    def sample(self, count: int, *, seed: int = 0) -> Self:
        """So many objects at random, or all if there are fewer. A larger sample holds every smaller one."""
        if count < 1:
            raise EllipselexError(f"a sample needs at least 1 object, not {count}")
        keys = ((image.id, target.id) for image, target in self.objects())
        return self.only(heapq.nsmallest(count, keys, key=lambda key: lot("sample", seed, *key)))

    def of_images(self, ids: Iterable[str]) -> Self:
        """The objects of these images, all of which must be there. Each is named by its id or by its file."""
        alike = defaultdict(set)
        for image in self.images:
            for name in (image.id, *([image.source.name] if isinstance(image.source, Path) else [])):
                alike[bare(name)].add(image.id)
        known = {image.id for image in self.images}
        wanted = {name if name in known or len(each := alike[bare(name)]) != 1 else min(each) for name in ids}
        if absent := sorted(wanted - known):
            raise EllipselexError(
                f"{self.name} has no usable object in {len(absent)} of those images, such as {absent[0]!r}"
            )
        return replace(self, images=tuple(image for image in self.images if image.id in wanted))

    def only(self, keys: Iterable[tuple[str, str]]) -> Self:
        """The objects named by (image id, object id)."""
        kept = set(keys)
        images = (
            replace(image, targets=tuple(target for target in image.targets if (image.id, target.id) in kept))
            for image in self.images
        )
        return replace(self, images=tuple(image for image in images if image.targets))


def described(skipped: Counter[str]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
