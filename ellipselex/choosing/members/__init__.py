"""Our versions of the five families of semantic segmenter in the paper's pool.

They are small heads on shared evidence: DINOv2's patch features, and SAM 2's masks for DETR's boxes and for a grid of
points. The image is reduced to 512 pixels and split into cells, and a member gives each cell one class.

    cpmc      a network ranks SAM's masks by shape and coherence, and they vote for their classes by rank
    sds       SAM outlines DETR's boxes, and a classifier rescores and refines them
    ale       mean field over similar cells, SAM's segments and the detections, with a cost for classes that seldom meet
    fcn       1 x 1 convolutions on two stages, enlarged and averaged within SAM's segments
    zoom-out  a classifier on the cell, its neighbourhood, its segments and the scene

`sds` and `ale` learn which class each of the detector's categories stands for, starting from its namesake.
"""

from ellipselex.choosing.members.ale import AleMember
from ellipselex.choosing.members.base import Member
from ellipselex.choosing.members.cpmc import CpmcMember
from ellipselex.choosing.members.fcn import FcnMember
from ellipselex.choosing.members.sds import SdsMember
from ellipselex.choosing.members.zoom_out import ZoomOutMember

MEMBERS: dict[str, type[Member]] = {
    "cpmc": CpmcMember,
    "sds": SdsMember,
    "ale": AleMember,
    "fcn": FcnMember,
    "zoom-out": ZoomOutMember,
}
