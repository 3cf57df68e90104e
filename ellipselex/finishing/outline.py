"""An object's outline at the picture's full size, from its mask at the working size."""

from numpy.typing import ArrayLike

from ellipselex.arrays import Mask
from ellipselex.base_scene import BaseScene
from ellipselex.finishing.edges import edge_alpha
from ellipselex.finishing.recent import Recent
from ellipselex.finishing.reduction import Reduction
from ellipselex.geometry import Patch, window
from ellipselex.masks import as_mask, enlarged
from ellipselex.run_lengths import to_rle

_recent = Recent[Patch]()


def true_outline(scene: BaseScene, mask: ArrayLike, *, with_sam: bool) -> Mask:
    """The same object at full size, with its edge moved onto the photograph's. Any thread may call it.

    The last few results for a scene are remembered.

    Args:
        scene: The scene.
        mask: The object, at the working size.
        with_sam: Whether SAM is ready, and may look at enlarged parts of the edge.
    """
    checked = as_mask(mask, "the mask", scene.shape, scene.shape)
    key = to_rle(checked)["counts"], scene.shape, with_sam and scene.models.sam
    return _recent.get(scene.picture, key, lambda: Patch.of(_outline(scene, checked))).mask()


def _outline(scene: BaseScene, mask: Mask) -> Mask:
    full = enlarged(mask, scene.full_shape).copy()
    reduction = Reduction.around(full)
    alpha = edge_alpha(reduction.of(scene.picture.pixels), reduction.of(full))
    full[window(reduction.box)] = reduction.restored(alpha) > 127
    return full
