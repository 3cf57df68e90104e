"""Divisive clustering by colour and place: the most scattered cluster is halved, again and again."""

from typing import TYPE_CHECKING

from ellipselex.prompt import Prompt
from ellipselex.segmenters._pixels import Blur, blurred, lab
from ellipselex.segmenters.automatic._clustering import Clusters, Position, Seed, clustered, features
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_divisive(
    scene: "Scene", prompt: Prompt, *, clusters: Clusters = 8, position: Position = 60, blur: Blur = 1, seed: Seed = 0
) -> Partition:
    from sklearn.cluster import BisectingKMeans

    points = features(blurred(lab(scene.image), blur), position)
    return Partition(
        clustered(points, lambda count: BisectingKMeans(count, init="k-means++", random_state=seed), clusters, seed)
    )
