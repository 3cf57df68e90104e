"""How likely each candidate is to be wanted: a small network over its features, fitted on labelled images."""

import json
from pathlib import Path

import numpy as np

from ellipselex.arrays import Array
from ellipselex.decoders.guided.candidates import Candidates, Generators
from ellipselex.models.loading import loaded

_OBJECTS, _SUBJECTS = Path(__file__).with_name("prior.json"), Path(__file__).with_name("subject_prior.json")
_EVEN_SHARE = 0.04  # spread over all candidates alike, for images and wishes unlike those it was fitted on


def _networks(path: Path) -> dict[str, list[Array]]:
    fitted = json.loads(path.read_bytes())
    return {generators: [np.array(layer) for layer in layers] for generators, layers in fitted["networks"].items()}


def candidate_prior(candidates: Candidates) -> Array:
    """Each candidate's prior probability. They sum to 1, unless there are none."""
    return _prior(loaded(_networks, _OBJECTS)[candidates.generators], candidates.features)


def subject_prior(generators: Generators, features: Array) -> Array:
    """The same for a picture's main subject, from `subjects.subject_features`."""
    return _prior(loaded(_networks, _SUBJECTS)[generators], features)


def _prior(layers: list[Array], features: Array) -> Array:
    hidden_weights, hidden_biases, output_weights, direct_weights = layers
    scores = np.tanh(features @ hidden_weights + hidden_biases) @ output_weights + features @ direct_weights
    odds = np.exp(scores - scores.max(initial=-np.inf))
    return (1 - _EVEN_SHARE) * odds / odds.sum() + _EVEN_SHARE / max(len(odds), 1)
