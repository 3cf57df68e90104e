"""The interface to the pretrained models: what they find in a scene, as NumPy arrays.

Each result is computed once for a scene, and kept on disk if `Models.cache_dir` is set.
"""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from ellipselex.arrays import Array
from ellipselex.base_scene import BaseScene
from ellipselex.models.cache import cached
from ellipselex.models.detector import Detector
from ellipselex.models.hub import local_folder, model_folder
from ellipselex.models.loading import loaded
from ellipselex.models.sam import SamEncoder, SamEncoding, sam_decoder
from ellipselex.models.settings import Models
from ellipselex.models.shaper import shaper_network
from ellipselex.models.tiling import tiled_detections
from ellipselex.panoramas import section_count


def sam_encoding(scene: BaseScene, *, small: bool = False) -> SamEncoding:
    """Encodes the image with SAM, ready for prompts. `small` uses a smaller input, for data sets of small images."""
    key = "small features 3" if small else "features 2"

    def encode() -> SamEncoding:
        folder, device = model_folder(scene.models.sam), scene.models.device

        def compute() -> dict[str, Array]:
            return loaded_encoder(scene.models).encode(scene.image, small=small)

        features = stored(scene, key, [folder], compute)
        return SamEncoding(loaded(sam_decoder, folder, device), features, scene.shape)

    return scene.once("small sam" if small else "sam", encode)


def detections(scene: BaseScene, name: str) -> dict[str, Array]:
    """The named detector's `boxes` (N, 4), their `scores` for being an object, and their `classes`, best first."""
    folder = model_folder(name)

    def detect() -> dict[str, Array]:
        return tiled_detections(scene.image, loaded_detector(name, scene.models).detect)

    return scene.once(("detections", name), lambda: stored(scene, "detections 3", [folder], detect))


def loaded_encoder(models: Models) -> SamEncoder:
    """The SAM encoder that all scenes with these settings share."""
    return loaded(SamEncoder, model_folder(models.sam), models.device, models.low_memory)


def loaded_detector(name: str, models: Models) -> Detector:
    """The named detector, which all scenes with these settings share."""
    return loaded(Detector, model_folder(name), models.device, models.low_memory)


def load_networks(models: Models, *, with_detector: bool) -> None:
    """Loads the networks before an image needs them. It downloads nothing, and skips a model that is not here.

    With `low_memory`, each is loaded for its run, so this loads only the one that runs first.
    """
    if with_detector and models.detector and local_folder(models.detector):
        loaded_detector(models.detector, models)
        if models.low_memory:
            return
    if folder := local_folder(models.sam):
        loaded_encoder(models)
        loaded(sam_decoder, folder, models.device)
        shaper_network()


def stored(
    scene: BaseScene, key: str, folders: list[Path], compute: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """Reads arrays from the disk cache, or computes and stores them.

    Args:
        scene: the arrays depend on its working image.
        key: what they are. End it in a number, and raise that whenever `compute` changes.
        folders: those of the models that they depend on.
        compute: gives the arrays by name.
    """
    if scene.models.cache_dir is None:
        return compute()
    pixels = scene.once("working image's hash", lambda: sha256(scene.image.tobytes()).hexdigest())
    weights = [(folder / "model.safetensors").resolve() for folder in folders]
    versions = [(str(file), file.stat().st_mtime_ns) for file in weights]
    identity = key, pixels, scene.shape, section_count(scene.shape), versions
    return cached(scene.models.cache_dir, repr(identity), compute)
