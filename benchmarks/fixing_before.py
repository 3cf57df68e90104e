"""Plays `select(start=...)` for fixing.py, which runs this on an earlier release: fixing_before.py IN.npz OUT.npz"""

import sys

import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch

cases, results = np.load(sys.argv[1]), {}
for number, path in enumerate(cases["paths"].tolist()):
    scene = ellipselex.Scene(path, models=ellipselex.Models(required=True))
    for noise in cases["noises"].tolist():
        selection, rng = scene.select(start=cases[f"start {number}"], error_rate=noise), np.random.default_rng(number)
        person = lab.ExactPerson(Patch.of(cases[f"truth {number}"]), rng)
        for _ in range(cases["answers"]):
            selection.answer(person.answer(selection.question) != (rng.random() < noise))
        results[f"{noise} {number}"] = selection.mask()
np.savez_compressed(sys.argv[2], **results)
