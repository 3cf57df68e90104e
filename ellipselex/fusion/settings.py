"""The options that the fusing segmenters share."""

from typing import Annotated, TypeAlias

from ellipselex.segmenters.options import Range

Members: TypeAlias = Annotated[int, Range(1, 500)]
Merging: TypeAlias = Annotated[
    float, Range(0, 1)
]  # a member loses borders that a person is less likely than this to draw
Weight: TypeAlias = Annotated[float, Range(0)] | None
