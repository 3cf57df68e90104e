"""Every classical segmenter with its defaults on scikit-image's samples: python benchmarks/gallery.py OUT.jpg"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Ellipse, Rectangle
from skimage import data

import ellipselex
from ellipselex import Prompt
from ellipselex.segmenters.overlay import overlay

COINS, COFFEE, TEXT = data.coins()[20:276], data.coffee(), data.text()[:, 100:358]
CUP = Prompt(
    points=((145, 290), (45, 290), (230, 300), (120, 190)),
    background_points=((350, 300), (200, 120), (200, 450), (100, 450), (8, 290), (80, 140)),
)
COIN = Prompt(points=((166, 347),))
SAUCER = Prompt(box=(14, 70, 394, 486))
RIM = Prompt(ellipse=ellipselex.Ellipse(y=118, x=285, angle=0, semi_major=125, ratio=0.8))
WHOLE = (
    "canny multi-scale-gradient region-merging quadtree split-and-merge watershed watershed-merging k-means"
    " agglomerative divisive mean-shift normalized-cuts superpixels"
)
TILES = [
    ("threshold", COINS, None),
    ("otsu", COINS, None),
    ("adaptive-threshold:offset=-10", COINS, None),
    ("adaptive-threshold:dark=true", TEXT, None),
    *((name, COFFEE, None) for name in WHOLE.split()),
    ("region-growing:compare=seed", COFFEE, Prompt(points=((145, 290),))),
    ("region-growing:compare=neighbour", COFFEE, RIM),
    ("region-growing", COINS, COIN),
    ("marker-watershed", COFFEE, CUP),
    ("graph-cut", COFFEE, SAUCER),
    ("graph-cut", COFFEE, CUP),
    ("grabcut", COFFEE, SAUCER),
]


def draw_prompt(axes: plt.Axes, prompt: Prompt) -> None:
    line = {"fill": False, "color": "white", "linewidth": 1.5}
    for points, marker, colour in (prompt.points, "o", "white"), (prompt.background_points, "X", "black"):
        ys, xs = np.reshape(points, (-1, 2)).T
        axes.scatter(xs, ys, 60, colour, marker=marker, edgecolors="grey")
    if prompt.box:
        top, left, bottom, right = prompt.box
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, **line))
    if prompt.ellipse:
        y, x, angle, major, ratio = prompt.ellipse
        axes.add_patch(Ellipse((x, y), 2 * major, 2 * major * ratio, angle=np.degrees(angle), **line))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    out = parser.parse_args().out
    figure, grid = plt.subplots(6, 4, figsize=(14, 15.4), layout="constrained")
    for axes, (spec, image, prompt) in zip(grid.flat, TILES, strict=True):
        scene = ellipselex.Scene(image)
        labels = ellipselex.segment(image, spec, prompt=prompt)
        axes.imshow(overlay(scene.picture.pixels, labels, clear_zero=labels.max() <= 1))
        axes.set_title(spec, fontsize=13)
        axes.set_axis_off()
        draw_prompt(axes, prompt or Prompt())
    figure.savefig(out, dpi=100)
