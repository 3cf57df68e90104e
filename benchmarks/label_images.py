"""How often labels are turned rightly by the edges, and how reading masks grows with their size and their objects.

python benchmarks/label_images.py DATA
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ellipselex.arrays import Array
from ellipselex.label_maps import read_label_map
from ellipselex.label_maps.turning import LEAST_EVIDENCE, edges_of, evidence
from ellipselex_simulate import load_dataset
from ellipselex_simulate.choosing.inputs import voc_items

HALF_TURN = 3  # EXIF's code


def labelled(data: Path, name: str) -> Iterator[tuple[Path, list[Array]]]:
    if name == "voc":
        items = voc_items(data / name, "val", {}, labelled=True)
        return ((item.image, [read_label_map(item.truth)]) for item in items if item.truth)
    images = load_dataset(data / name).images
    return ((Path(str(image.source)), [target.patch().mask() for target in image.targets]) for image in images)


def turns(data: Path) -> None:
    for name in "voc", "berkeley", "coco-val":
        turned = []
        for photograph, maps in labelled(data, name):
            edges = edges_of(photograph)
            turned += [
                [evidence(each[::way, ::way], HALF_TURN, edges) >= LEAST_EVIDENCE for way in (1, -1)] for each in maps
            ]
        wrongly, rightly = np.sum(turned, axis=0)
        print(f"{name}: of {len(turned)} label images, {wrongly} upright and {rightly} stored ones were turned")


def growth() -> None:
    for side, across in (2000, 4), (2000, 40), (7000, 4), (7000, 140):
        cell = np.pad(np.ones((side // across - 20,) * 2, dtype=np.uint16), 10)
        labels = np.kron(np.arange(1, across**2 + 1, dtype=np.uint16).reshape(across, across), cell)
        with tempfile.TemporaryDirectory() as folder:
            for part, pixels in ("images", labels > 0), ("masks", labels):
                (path := Path(folder, part, "a.png")).parent.mkdir()
                Pillow.fromarray(pixels).save(path, compress_level=1)
            start = time.process_time()
            count = len(load_dataset(folder))
            print(f"{labels.size / 1e6:.0f} megapixels, {count} objects: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    turns(parser.parse_args().data)
    growth()
