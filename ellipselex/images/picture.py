"""An image ready for use: upright, 8-bit and in sRGB."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import cv2
import numpy as np

from ellipselex.arrays import Array, Dpi, Image
from ellipselex.images.levels import as_grey, bands
from ellipselex.images.orientation import upright
from ellipselex.images.samples import Samples


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as `read_picture` gives it. A cut-out is made of `own_colours`, with `alpha` and `profile`.

    Attributes:
        pixels: What the person and the models see: upright sRGB uint8 (H, W, 3) at full size, with any transparent
            parts laid on a plain background.
        alpha: The opacity as uint8 (H, W), or None if the image is opaque.
        file_sha256: The hash of the file's bytes, or None for an array.
        path: The absolute path of the file, or None for an array.
        original: The colours before the profile and the background were applied, if those changed them.
        profile: The ICC profile of `original`, or None if that is sRGB.
        samples: The stored samples, if `own_colours` were converted from them, as from 16 bits or from CMYK.
        dpi: The dots per inch, across and down, if the file gives a print size.
    """

    pixels: Image
    alpha: Array | None = None
    file_sha256: str | None = None
    path: Path | None = None
    original: Image | None = None
    profile: bytes | None = None
    samples: Samples | None = None
    dpi: Dpi | None = None

    @property
    def own_colours(self) -> Image:
        """The colours for a cut-out: with no background, and in the colour space of `profile`."""
        return self.pixels if self.original is None else self.original

    @cached_property
    def pixels_sha256(self) -> str:
        """The hash of the size, and of the stored samples once they are upright.

        It does not depend on metadata, a colour profile, a display window, or what wholly transparent pixels hide.
        """
        colours = self.own_colours if self.samples is None else upright(self.samples.colours, self.samples.orientation)
        digest = sha256(f"{colours.shape[1]}x{colours.shape[0]}".encode())
        for rows in bands(colours):
            band = colours[rows].repeat(3, axis=2) if colours.shape[2] == 1 else colours[rows]
            if self.alpha is not None:
                alpha = self.alpha[rows, :, None]
                band = np.concatenate([np.where(alpha > 0, band, 0), alpha], axis=2)
            digest.update(np.ascontiguousarray(band, band.dtype.newbyteorder("<")).data)
        return digest.hexdigest()

    def measurements(self) -> Array | None:
        """Upright grey values (H, W) in the file's own units, for a 16-bit or float image. None for any other."""
        samples = self.samples
        if samples is None or not samples.is_measured:
            return None
        if samples.colours.dtype in (np.uint8, bool) or samples.colours.shape[2] == 4:
            return None
        return upright(as_grey(samples.colours, samples.no_data), samples.orientation)


def reduced(pixels: Image, max_side: int) -> Image:
    """Shrinks an image by averaging.

    Args:
        pixels: A uint8 image.
        max_side: The most pixels that the longer side may have.

    Returns:
        The smaller image, or `pixels` itself if it is small enough.
    """
    height, width = pixels.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), dtype=np.uint8)
