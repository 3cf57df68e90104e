"""Which pretrained models a scene uses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"


@dataclass(frozen=True, kw_only=True)
class Models:
    """Each model is a name on the Hugging Face hub, or a folder."""

    sam: str = DEFAULT_SAM  # any SAM 2 or 2.1
    detector: str | None = DEFAULT_DETECTOR  # any DETR, or None to go without
    proposers: tuple[str, ...] = ()  # segmenters whose regions the guided method takes as candidates too
    device: str | None = None  # a torch device; left out, a CUDA GPU if there is one
    cache_dir: Path | None = None  # keeps what the models found in each image, for later runs
    required: bool = False  # a default model that cannot be had is an error, and GrabCut does not stand in

    def __post_init__(self) -> None:
        for name in ("sam", "detector", "device"):  # a Path or a torch.device could not be logged
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        proposers = (self.proposers,) if isinstance(self.proposers, str) else tuple(self.proposers)
        object.__setattr__(self, "proposers", proposers)

    def names(self) -> dict[str, Any]:
        """What a log keeps of them: all that changes a selection's result."""
        proposers = {"proposers": list(self.proposers)} if self.proposers else {}
        return {"sam": self.sam, "detector": self.detector, **proposers}
