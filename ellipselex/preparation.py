"""Runs the models and the proposers that a method needs on a scene, before its selections ask for them."""

from contextlib import nullcontext

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.base import MethodSpec
from ellipselex.decoders.guided.proposers import proposed_regions
from ellipselex.memory import large_job
from ellipselex.models.hub import Progress, model_folder
from ellipselex.models.inference import detections, sam_encoding
from ellipselex.segmenters.registry import check_proposer


def prepare_scene(scene: BaseScene, method: MethodSpec, progress: Progress | None = None) -> bool:
    """Does the work of `Scene.prepare`. `models.fallback` decides what happens when a model fails."""

    def run_detector(name: str) -> None:
        model_folder(name, progress)
        detections(scene, name)

    def run_models() -> None:
        model_folder(scene.models.sam, progress)
        if method.uses_detector:
            scene.fallback.try_detector(run_detector)
        sam_encoding(scene)
        if method.prepare:
            with large_job if scene.models.low_memory else nullcontext():
                method.prepare(scene)

    ready = scene.once(
        ("prepared", method.uses_detector, method.prepare), lambda: scene.fallback.try_models(run_models)
    )
    if method.takes_proposals:
        run_proposers(scene)
    return ready


def run_proposers(scene: BaseScene) -> None:
    """Checks and runs the segmenters in `scene.models.proposers`."""
    for proposer in scene.models.proposers:
        check_proposer(proposer)
    proposed_regions(scene)
