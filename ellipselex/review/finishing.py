"""Makes a proposal's outline fit to show and to save."""

from collections.abc import Sequence
from dataclasses import replace

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.estimate import finished_patch
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.geometry import Patch
from ellipselex.masks import pieces, without_specks
from ellipselex.review.names import plain_name
from ellipselex.review.pool import has_models
from ellipselex.review.proposals import Proposal

_SCRAP = 0.06  # a separate piece under this share of the largest


def finished(scene: BaseScene, proposal: Proposal, earlier: Sequence[Proposal]) -> Proposal:
    """The proposal as a selection would finish it, less its scraps and what lies on earlier ones of its label.

    Things of other labels may well overlap it, as a cup does a table.
    """

    def traced() -> Outline:
        return Outline(finished_patch(scene, proposal.patch, with_sam=has_models(scene)))

    patch = scene.once(("finished", proposal.outline), traced).patch
    own = patch.pixels
    for other in earlier:
        if plain_name(other.label) == plain_name(proposal.label):
            own = own > other.patch.within(patch.box)
    numbers, areas = pieces(own if own.any() else patch.pixels)
    kept = without_specks((areas >= _SCRAP * areas.max())[numbers])
    return replace(proposal, outline=Outline(Patch.at(kept, *patch.box[:2], scene.shape)))
