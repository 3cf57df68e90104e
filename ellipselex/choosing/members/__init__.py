"""Our versions of the five families of semantic segmenter in the paper's pool."""

from ellipselex.choosing.members.ale import Ale
from ellipselex.choosing.members.base import Member
from ellipselex.choosing.members.cpmc import Cpmc
from ellipselex.choosing.members.fcn import Fcn
from ellipselex.choosing.members.sds import Sds
from ellipselex.choosing.members.zoom_out import ZoomOut

MEMBERS: dict[str, type[Member]] = {"cpmc": Cpmc, "sds": Sds, "ale": Ale, "fcn": Fcn, "zoom-out": ZoomOut}
