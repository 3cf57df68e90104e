"""Names for the arrays that cross module boundaries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[np.uint8]  # (H, W, 3), RGB
Mask: TypeAlias = NDArray[np.bool_]  # (H, W)
Shape: TypeAlias = tuple[int, int]  # (H, W)
Point: TypeAlias = tuple[int, int]  # (y, x)
Box: TypeAlias = tuple[int, int, int, int]  # (y0, x0, y1, x1), half-open
FloatBox: TypeAlias = tuple[float, float, float, float]
Dpi: TypeAlias = tuple[float, float]  # dots per inch, across and down
