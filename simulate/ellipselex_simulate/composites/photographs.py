"""Lays a generated object on a background as a camera would see it, and makes a rough mask of it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ellipselex.arrays import Array, Image, Mask
from ellipselex_simulate.composites.fields import blurred, log_uniform, signed_depth, smooth_noise
from ellipselex_simulate.composites.shapes import Figure
from ellipselex_simulate.composites.surfaces import Surfaces


class Composite(NamedTuple):
    image: Image
    alpha: Array  # the truth, from 0 to 1


def photographed(rng: Generator, figure: Figure, surfaces: Surfaces) -> Composite:
    side, hairy, solid = len(figure.alpha), figure.kind in ("fur", "hair"), figure.kind == "solid"
    front, back = surfaces.take(side, plainness=0.2 if solid else 0.65), surfaces.take(side, plainness=0.3)
    depth = blurred(signed_depth(figure.alpha > 0.5), 0.8)
    if solid and rng.random() < 0.5:
        front = _along_the_edge(rng, front, depth)
    if rng.random() < (0.3 if solid else 0.5):
        back = blurred(back, log_uniform(rng, 0.8, 5))
    if rng.random() < 0.2:
        _add_bars(rng, back)
    if rng.random() < (0.35 if solid else 0.12):  # the two are alike in colour
        front += (_mean_colour(back) - _mean_colour(front)) * rng.uniform(0.5, 1)
    if solid and rng.random() < 0.25:  # a part of the object has the background's colour
        part = (smooth_noise(rng, side, log_uniform(rng, 15, 60)) * log_uniform(rng, 2, 20) - 2).clip(0, 1)
        front += part[..., None] * (_mean_colour(back) + rng.normal(0, 0.05) - front) * rng.uniform(0.7, 1)
    if rng.random() < 0.1:  # dark hair or clothes, at times on a dark ground
        front *= log_uniform(rng, 0.08, 0.4)
        back *= log_uniform(rng, 0.15, 1)
    front = blurred(front, 2) if hairy else front
    front *= 1 + figure.shading[..., None] * np.float32(rng.uniform(0.1, 0.7))
    _light_the_rim(rng, front, back, depth, hairy=hairy)
    if rng.random() < (0.35 if solid else 0.1):  # a shadow, or a reflection of the object
        shadow = _patches(rng, side) * np.exp(np.minimum(depth, 0) / log_uniform(rng, 3, 40))
        back += shadow[..., None] * (_mean_colour(front) * rng.choice([0, 0.7, 1]).item() - back)

    focus = log_uniform(rng, 0.3, 0.9) if rng.random() < (0.76 if solid else 0.68) else log_uniform(rng, 0.9, 4)
    fuzz = log_uniform(rng, 1, 3) if rng.random() < 0.25 else 0  # felt, wool and fine hair are soft even in focus
    alpha, front = blurred(figure.alpha, max(focus, fuzz)).clip(0, 1), blurred(front.clip(0, 1), focus)
    back = blurred(back.clip(0, 1), focus if rng.random() < 0.7 else min(focus, 0.7))  # mostly no sharper
    if rng.random() < 0.3:  # light mixes before the camera's curve, and some true mattes are measured there
        image = np.sqrt(cv2.blendLinear(front * front, back * back, alpha, 1 - alpha))
    else:
        image = cv2.blendLinear(front, back, alpha, 1 - alpha)
    return Composite(_developed(rng, image), alpha)


def _mean_colour(image: Array) -> Array:
    return np.array(cv2.mean(image)[:3], np.float32)


def _along_the_edge(rng: Generator, texture: Array, depth: Array) -> Array:
    """The texture squeezed into bands that follow the edge, as on a rounded or glossy thing."""
    side = len(depth)
    along = side / 2 + log_uniform(rng, 2, 25) * smooth_noise(rng, side, 70)
    across = np.sqrt(np.maximum(depth, 0) + 2) * log_uniform(rng, 6, 30) + 4 * smooth_noise(rng, side, 50)
    return cv2.remap(texture, along, across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _add_bars(rng: Generator, back: Array) -> None:
    """Draws lines and bars that pass behind the object, and are no part of it."""
    bars, colour = np.zeros(back.shape[:2], np.uint8), np.float32(rng.random() + rng.normal(0, 0.06, 3))
    for ends in rng.integers(-len(back) // 2, 3 * len(back) // 2, (rng.integers(1, 6), 2, 2)).tolist():
        cv2.line(bars, ends[0], ends[1], 255, round(log_uniform(rng, 1, 30)), cv2.LINE_AA)
    back += bars[..., None] / np.float32(255) * (colour - back)


def _patches(rng: Generator, side: int) -> Array:
    """A strength from 0 to 0.9 that comes and goes along an edge."""
    return (0.5 * smooth_noise(rng, side, 50) + rng.uniform(0.2, 0.9)).clip(0, 0.9)


def _light_the_rim(rng: Generator, front: Array, back: Array, depth: Array, *, hairy: bool) -> None:
    """Adds shade, highlights, reflections and trim along the edge. Their inner edges are no part of the outline."""
    side = len(depth)
    for _ in range(rng.choice([0, 1] if hairy else [0, 1, 1, 2, 3])):
        across = depth / log_uniform(rng, 1, 14) * np.exp(0.3 * smooth_noise(rng, side, 60))
        if hairy or rng.random() < 0.45:
            profile = 0.7 * np.exp(-np.maximum(across, 0))
        else:
            start = rng.choice([-9, rng.uniform(0.2, 0.8)])
            profile = (np.minimum(1 - across, across - start) * rng.uniform(3, 10)).clip(0, 1)
        shade, highlight, reflection = 0.15 * front, 0.6 * front + 0.5, _mean_colour(back)
        colour = (shade, highlight, reflection + np.float32(rng.normal(0, 0.08)))[rng.integers(2 if hairy else 3)]
        front += (profile * _patches(rng, side))[..., None] * (colour - front)


def _developed(rng: Generator, image: Array) -> Image:
    """The image after fading, exposure, sharpening, noise and compression."""
    if rng.random() < 0.2:
        image = image + (image.mean(2, keepdims=True) - image) * rng.uniform(0.7, 1)
    if rng.random() < 0.15:
        image = image * log_uniform(rng, 0.15, 0.7)
    if rng.random() < 0.3:
        image = image + (image - blurred(image, rng.uniform(0.7, 1.6))) * rng.uniform(0.2, 0.9)
    noise = rng.standard_normal((*image.shape[:2], rng.choice([1, 3])), dtype=np.float32)
    pixels = (255 * image + noise * log_uniform(rng, 0.15, 3) + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.55:
        content = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98))])[1]
        return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR))
    return pixels


def rough_mask(rng: Generator, alpha: Array, doubt: float) -> Mask:
    """A mask as a segmenter might give it: smoothed, with its edge off by about `doubt` pixels and at places more."""
    side = len(alpha)
    level = 0.5 + (rng.normal(-0.03, 0.08) + 0.1 * smooth_noise(rng, side, 30)) * min(doubt, 1.5)
    smoothed = blurred(alpha, doubt * log_uniform(rng, 0.4, 2)) > level.clip(0.12, 0.85)
    wobble = smooth_noise(rng, side, log_uniform(rng, 15, 80)) + 0.3 * smooth_noise(rng, side, log_uniform(rng, 4, 15))
    shift = 0.6 * doubt * (wobble * np.exp(0.45 * smooth_noise(rng, side, 40)) + rng.normal(0, 0.5))
    depth: Array = blurred(signed_depth(smoothed), min(0.5 * doubt, 1.2)) + shift
    if rng.random() < 0.1:  # the steps of a mask that was enlarged
        small = cv2.resize(depth, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        depth = cv2.resize(small, (side, side), interpolation=cv2.INTER_NEAREST)
    return depth > 0
