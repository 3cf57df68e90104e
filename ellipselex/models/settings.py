"""Which pretrained models a scene uses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
SMALL_SAM = "facebook/sam2.1-hiera-small"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"


@dataclass(frozen=True, kw_only=True)
class Models:
    """The pretrained models that a scene uses. Each is a name on the Hugging Face hub, or a folder.

    Attributes:
        sam: SAM 2.1 tiny or small. Any other SAM 2 is converted once, which needs the research extra.
        detector: a DETR, likewise, or None to go without one.
        proposers: segmenters whose regions the guided method also takes as candidates.
        device: "cpu", "gpu" for Intel graphics, or a torch device such as "cuda". Left out, the pretrained models
            run on the CPU.
        cache_dir: a folder that keeps the models' outputs for each image, for later runs.
        required: if True, an unavailable default model is an error, and GrabCut does not stand in for it.
        low_memory: unload each large network once it has run. That frees 200 to 350 MB, and slows the next image
            by a third.
    """

    sam: str = DEFAULT_SAM
    detector: str | None = DEFAULT_DETECTOR
    proposers: tuple[str, ...] = ()
    device: str | None = None
    cache_dir: Path | None = None
    required: bool = False
    low_memory: bool = False

    def __post_init__(self) -> None:
        for name in ("sam", "detector", "device"):  # a Path or a torch.device could not be logged
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        proposers = (self.proposers,) if isinstance(self.proposers, str) else tuple(self.proposers)
        object.__setattr__(self, "proposers", proposers)

    def names(self) -> dict[str, Any]:
        """The names that a log records: those that change a selection's result."""
        proposers = {"proposers": list(self.proposers)} if self.proposers else {}
        return {"sam": self.sam, "detector": self.detector, **proposers}
