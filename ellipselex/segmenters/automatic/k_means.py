"""K-means on the pixels' colours. A cluster may lie in many pieces."""

from typing import TYPE_CHECKING

from ellipselex.prompt import Prompt
from ellipselex.segmenters._pixels import Blur, blurred, lab
from ellipselex.segmenters.automatic._clustering import Clusters, Position, Seed, clustered, features
from ellipselex.segmenters.base import Partition

if TYPE_CHECKING:
    from ellipselex.scene import Scene


def segment_k_means(
    scene: "Scene", prompt: Prompt, *, clusters: Clusters = 6, position: Position = 0, blur: Blur = 0, seed: Seed = 0
) -> Partition:
    from sklearn.cluster import KMeans

    points = features(blurred(lab(scene.image), blur), position)
    return Partition(clustered(points, lambda count: KMeans(count, n_init=3, random_state=seed), clusters, seed))
