"""Fits the guided method's prior for cut-outs. An image's subject is taken to be one of its objects, drawn by area.

python -m ellipselex_simulate.fit_subject_prior OUT.json VOC_FOLDER:130 COCO_FOLDER:45 [--cache DIR]
"""

from typing import get_args

import torch

from ellipselex import Models, Scene
from ellipselex.decoders.guided.candidates import Generators
from ellipselex.decoders.guided.outlines import AREA, measured
from ellipselex.decoders.guided.subjects import subject_features
from ellipselex_simulate.datasets.base import LabelledImage
from ellipselex_simulate.fit_prior import (
    PriorExample,
    candidate_lists,
    command_line,
    credit_of,
    fitted,
    true_outlines,
    write_networks,
)

_HIDDEN, _DECAY = 8, 2e-3
_LEAST_AREA = 0.015  # of the image
_UNKNOWN = 0.35  # the weight of subjects that the detector does not know, against those that it does


def examples(image: LabelledImage, models: Models) -> dict[Generators, PriorExample]:
    """An example for each set of models, or none if the image has no large object."""
    scene = Scene(image.source, models=models)
    least = _LEAST_AREA * scene.shape[0] * scene.shape[1]
    truths = [truth for truth in true_outlines(image, scene) if truth.measurements[AREA] > least]
    areas = torch.from_numpy(measured(truths)[:, AREA])
    return {
        found.generators: PriorExample(
            torch.from_numpy(subject_features(scene, found)), credit_of(found, truths), areas / areas.sum()
        )
        for found in (candidate_lists(scene) if truths else [])
    }


def main() -> None:
    out, images, models = command_line(__doc__)
    found = [one for image in images if (one := examples(image, models))]
    seen = {name: [one[name] for one in found] for name in get_args(Generators)}
    # The detector knows every labelled category, but people cut out anything. So its network also sees each image as
    # if nothing had been detected, with a 0 for the one feature that only a detector gives.
    seen["sam and detector"] += [
        PriorExample(torch.nn.functional.pad(features, (0, 1)), credit, _UNKNOWN * weights)
        for features, credit, weights in seen["sam"]
    ]
    write_networks(out, {name: fitted(each, _HIDDEN, _DECAY) for name, each in seen.items()})


if __name__ == "__main__":
    main()
