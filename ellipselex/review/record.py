"""A review as plain data, from which it resumes.

It holds every mask shown and every verdict, so that neither rounding nor later proposals can change what has been.
"""

from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta, Struct

from ellipselex.arrays import Box, Shape
from ellipselex.decoders.guided.outlines import Outline
from ellipselex.error_model import Answer, ErrorModel
from ellipselex.errors import EllipselexError
from ellipselex.review.choice import MOST_SHOWN
from ellipselex.review.proposals import Proposal
from ellipselex.run_lengths import patch_from_rle

VERSION = 1

_Chance: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
_Numbers: TypeAlias = list[Annotated[int, Meta(ge=0)]]  # places in `Record.proposals`


class StoredProposal(Struct, array_like=True):
    counts: str
    label: str
    rating: _Chance
    chance: _Chance
    origin: Box

    @classmethod
    def of(cls, proposal: Proposal) -> "StoredProposal":
        return cls(proposal.code["counts"], proposal.label, proposal.rating, proposal.chance, proposal.origin)

    def proposal(self, shape: Shape) -> Proposal:
        patch = patch_from_rle({"size": shape, "counts": self.counts})
        if not patch.pixels.size:
            raise ValueError("a mask is empty")
        return Proposal(Outline(patch), self.label, self.rating, self.chance, self.origin)


class StoredStep(Struct, omit_defaults=True):
    """The answer that led to a step, if any did; the verdicts then given; and the proposals shown next."""

    answer: Answer | None = None
    accepted: _Numbers = []
    rejected: _Numbers = []
    shown: Annotated[_Numbers, Meta(max_length=MOST_SHOWN)] = []


class Record(Struct):
    """The first step's `accepted` are the taken objects."""

    version: int
    pixels_sha256: str
    shape: Shape
    labels: tuple[str, ...] | None
    errors: ErrorModel
    find_more: bool
    proposals: list[StoredProposal]
    steps: Annotated[list[StoredStep], Meta(min_length=1)]
    thorough: bool = False


class _Signature(Struct):
    version: int


def read_record(fields: object) -> Record:
    """Checks the types of what `Review.record` gave, or of its JSON once parsed."""
    if (version := msgspec.convert(fields, _Signature).version) > VERSION:
        raise EllipselexError(f"the review's record has version {version}, which needs a newer EllipseLex")
    return msgspec.convert(fields, Record)
