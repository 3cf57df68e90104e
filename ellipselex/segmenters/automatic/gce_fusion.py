"""Many quick K-means segmentations, fused by their global consistency error (Khelifi and Mignotte)."""

from typing import TYPE_CHECKING

from ellipselex.fusion.settings import Members, Merging, Weight
from ellipselex.prompt import Prompt
from ellipselex.segmenters.automatic._clustering import Seed
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_gce_fusion(
    scene: "Scene",
    prompt: Prompt,
    *,
    members: Members = 60,
    merging: Merging = 0.12,
    entropy: Weight = None,
    beta: Weight = None,
    seed: Seed = 0,
) -> Partition:
    """`entropy` and `beta` are those of `ellipselex.fuse`."""
    from ellipselex.fusion.ensembles import colour_ensemble

    ensemble = colour_ensemble(scene.image, members, merging=merging, seed=seed)
    return Partition(ensemble.fused(beta=beta, entropy=entropy))
