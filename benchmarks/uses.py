"""Measure each use of a cut-out on a large photograph: processor seconds to make and encode it, and peak memory.

    python benchmarks/uses.py [--megapixels 12]

The photograph is a bundled sample, enlarged and given grain. The object covers a third of it. The matte is made
beforehand, as it is when a cut-out has just been saved.
"""

import argparse
import math
import resource
import time

import cv2
import numpy as np

from ellipselex import Ellipse, Scene, uses
from ellipselex.finishing import matte
from ellipselex.images import Picture
from ellipselex.uses.names import NAMES
from ellipselex_ui.defaults import SAMPLES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=12)
    height = round(math.sqrt(parser.parse_args().megapixels * 1e6 * 3 / 4))
    shape, path = (height, height * 4 // 3), SAMPLES / "1-coffee.jpg"
    pixels = cv2.resize(Scene(path).image, shape[::-1])
    cv2.add(pixels, np.random.default_rng(0).integers(0, 6, pixels.shape, np.uint8), dst=pixels)
    picture = Picture(pixels, path=path)
    mask = Ellipse.in_box((0.1 * height, 0.2 * shape[1], 0.9 * height, 0.73 * shape[1])).mask(shape)
    matte(picture, mask)
    for name in NAMES[1:]:  # copying is a crop, and then the desktop's work
        began = time.process_time()
        size = len(uses.make(name, picture, mask).content)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name:8} {time.process_time() - began:.2f} s  {size / 1e6:5.1f} MB file  {peak:.0f} MB peak so far")


if __name__ == "__main__":
    main()
