"""The chance that a person would draw a boundary between two superpixels: a logistic model of the cues there."""

import json
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import expit

from ellipselex.arrays import Array

WEIGHTS = Path(__file__).with_name("borders.json")  # from `python benchmarks/fusion.py BSDS fit`


def border_strengths(model: Literal["appearance", "deep"], cues: Array) -> Array:
    *weights, bias = json.loads(WEIGHTS.read_bytes())[model]
    return expit(cues @ np.array(weights) + bias)
