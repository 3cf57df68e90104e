"""How well flaws are fixed: python benchmarks/fixing.py DATA PART... [--cache FOLDER] [--before TREE]

DATA holds the folders berkeley, fine and coco-val. The flawed masks are SAM's from one click. TREE is a checkout of
an earlier release, whose `select(start=...)` mends the same masks; it needs that release's libraries. All the people
are simulated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch, padded
from ellipselex.masks import as_mask
from ellipselex.metrics import f1
from ellipselex_simulate import flawed_masks
from ellipselex_simulate.flawed_masks import flaw_area

ANSWERS, NOISES, MOST_ANSWERS = 12, (0.0, 0.1), 40
FOLDERS = {"berkeley": np.s_[:32], "fine/alphamatting": np.s_[::3], "fine/p3m": np.s_[:], "fine/carvana": np.s_[::8]}
COCO_IMAGES = 40
MOSTLY_RIGHT = 0.4  # the flaws of such a mask have less than this share of the object's area


class Case(NamedTuple):
    group: str
    path: Path
    truth: Patch
    start: Patch


class Bench:
    def __init__(self, data: Path, cache: Path | None, before: Path | None) -> None:
        self.data, self.cache, self.before = data, cache, before
        self.coco = sorted(lab.load_dataset(data / "coco-val").images, key=lambda image: str(image.source))

    def scene(self, path: Path) -> ellipselex.Scene:
        return ellipselex.Scene(path, models=ellipselex.Models(cache_dir=self.cache, required=True))

    def objects(self) -> Iterator[tuple[str, ellipselex.Scene, Patch]]:
        for folder, chosen in FOLDERS.items():
            for path in sorted((self.data / folder / "images").iterdir())[chosen]:
                scene = self.scene(path)
                truth = np.array(Image.open(path.parents[1] / "masks" / f"{path.stem}.png").convert("L")) > 127
                yield folder.split("/")[0], scene, Patch.of(as_mask(truth, "it", scene.shape, scene.full_shape))
        for image in self.coco[:COCO_IMAGES]:
            scene = self.scene(image.source)
            yield from (("coco-val", scene, truth) for truth in flawed_masks.large_objects(image, scene)[:1])

    @cached_property
    def cases(self) -> list[Case]:
        clicked = (Case(group, s.path, truth, flawed_masks.clicked(s, truth)[0]) for group, s, truth in self.objects())
        return [case for case in clicked if flaw_area(case.start, case.truth)]

    def twelve(self) -> None:
        """The flaws that twelve answers remove."""
        self._twelve("fix", NOISES, "sam")
        if self.before:
            masks = self._mended_before()
            for noise in NOISES:
                self._report("before", noise, [Patch.of(masks[f"{noise} {n}"]) for n in range(len(self.cases))])

    def no_models(self) -> None:
        self._twelve("fix with no models", NOISES[:1], "grabcut")

    def bci(self) -> None:
        """Scores from N(±0.674, 1), of which 75% have the right sign, for twice as many answers."""
        masks = []
        for number, case in enumerate(self.cases):
            selection, rng = self.scene(case.path).fix(case.start.mask(), error_rate=0), np.random.default_rng(number)
            person = lab.ExactPerson(case.truth, rng)
            for _ in range(2 * ANSWERS):
                score = rng.normal(0.674 if person.answer(selection.question) else -0.674)
                selection.answer(score > 0, 1 / (1 + np.exp(-2 * 0.674 * abs(score))))
            masks.append(Patch.of(selection.mask()))
        self._report("fix by a BCI", 0.25, masks)

    def small(self) -> None:
        """The answers until a true mask's one small flaw is gone."""
        counts: dict[str, list[float]] = {"one of SAM's own": [], "a bite, bump or hole": []}
        for number, (_, path, truth, clicked) in enumerate(self.cases):
            scene, rng = self.scene(path), np.random.default_rng(number)
            starts = flawed_masks.with_one_of_its_flaws(clicked, truth, rng), flawed_masks.with_a_disc_wrong(truth, rng)
            for found, start in zip(counts.values(), starts, strict=True):
                if start:
                    selection, person = scene.fix(start.mask(), error_rate=0), lab.ExactPerson(truth, rng)
                    while (left := flaw_area(Patch.of(selection.mask()), truth)) and len(selection.answers) < 20:
                        selection.answer(person.answer(selection.question))
                    found.append(np.inf if left else len(selection.answers))
        counts["both"] = [count for each in counts.values() for count in each]
        for name, found in counts.items():
            print(f"{name}, {len(found)} masks: median {np.median(found)}, {np.isfinite(found).mean():.0%} within 20")

    def two(self) -> None:
        """Two separate objects as one cut-out, beside selecting each."""
        rows = []
        for image in self.coco[: 2 * COCO_IMAGES]:
            scene = self.scene(image.source)
            pairs = combinations(flawed_masks.large_objects(image, scene), 2)
            if pair := next((pair for pair in pairs if are_apart(*pair)), None):
                both, first = pair[0].mask() | pair[1].mask(), settled(scene.select(error_rate=0), pair[0])
                alone = settled(scene.select(error_rate=0, taken=[first.mask()]), pair[1])
                added = settled(first.then("add"), pair[1])
                answers = [len(first.answers) + len(each.answers) for each in (alone, added)]
                rows.append([*answers, f1(first.mask() | alone.mask(), both), f1(added.mask(), both)])
        each, one, each_f1, one_f1 = np.mean(rows, axis=0)
        print(f"{len(rows)} pairs: {one:.1f} answers, F1 {one_f1:.3f}; selecting each {each:.1f}, F1 {each_f1:.3f}")

    def _twelve(self, name: str, noises: tuple[float, ...], refine: str) -> None:
        masks, seconds = {noise: [] for noise in noises}, []
        for number, case in enumerate(self.cases):
            scene = self.scene(case.path)
            for noise in noises:
                selection = scene.fix(case.start.mask(), error_rate=noise, refine=refine)
                person = lab.ExactPerson(case.truth, rng := np.random.default_rng(number))
                for _ in range(ANSWERS):
                    begun = time.process_time()
                    question = selection.question
                    seconds.append(time.process_time() - begun)
                    selection.answer(person.answer(question) != (rng.random() < noise))
                masks[noise].append(Patch.of(selection.mask()))
        for noise in noises:
            self._report(name, noise, masks[noise])
        times = 1000 * np.reshape(seconds, (-1, ANSWERS))
        later = "/".join(f"{each:.0f}" for each in np.percentile(times[:, 1:], (50, 75, 95)))
        print(f"   processor ms: the first question {np.median(times[:, 0]):.0f}, later ones {later} (50/75/95%)")

    def _report(self, name: str, noise: float, masks: list[Patch]) -> None:
        first = np.array([flaw_area(case.start, case.truth) for case in self.cases])
        last = np.array([flaw_area(mask, case.truth) for mask, case in zip(masks, self.cases, strict=True)])
        groups = {
            group: np.array([case.group == group for case in self.cases]) for group in ("berkeley", "fine", "coco-val")
        }
        groups[f"the {np.sum(first < MOSTLY_RIGHT)} that were mostly right"] = first < MOSTLY_RIGHT
        by_group = (f"{group} {1 - last[each].sum() / first[each].sum():.0%}" for group, each in groups.items())
        print(
            f"{name}, noise {noise:.0%}, {len(masks)} masks: removed {1 - last.sum() / first.sum():.1%} of the flaws",
            f"({', '.join(by_group)}); of a mask's, mean {1 - np.mean(last / first):.0%} and median",
            f"{1 - np.median(last / first):.0%}; over a tenth worse {np.mean(last > 1.1 * first):.1%}",
            flush=True,
        )

    def _mended_before(self) -> dict[str, np.ndarray]:
        """The earlier release's masks. They are kept in the cache, as it is slow."""
        given = {"paths": [str(case.path) for case in self.cases], "noises": NOISES, "answers": ANSWERS}
        for number, case in enumerate(self.cases):
            given |= {f"start {number}": case.start.mask(), f"truth {number}": case.truth.mask()}
        key = sha256(str(self.before).encode() + b"".join(np.array(each).tobytes() for each in given.values()))
        with tempfile.TemporaryDirectory() as folder:
            if not (results := (self.cache or Path(folder)) / f"mended-{key.hexdigest()[:16]}.npz").exists():
                np.savez_compressed(inputs := Path(folder, "cases.npz"), **given)
                path = os.pathsep.join(str(self.before / each) for each in ("", "simulate"))
                command = [sys.executable, Path(__file__).with_name("fixing_before.py"), inputs, results]
                subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
            return dict(np.load(results))


def are_apart(one: Patch, other: Patch) -> bool:
    return not other.within(padded(one.box, 5, one.shape)).any()


def settled(selection: ellipselex.Selection, truth: Patch) -> ellipselex.Selection:
    person = lab.ExactPerson(truth, np.random.default_rng(0))
    while not (selection.done or selection.accepted) and len(selection.answers) < MOST_ANSWERS:
        selection.answer(person.answer(selection.question))
    return selection


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["twelve", "small", "two", "no_models", "bci"])
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    parser.add_argument("--before", type=Path, help="an earlier release to compare with")
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.cache, arguments.before)
    for part in arguments.parts:
        getattr(bench, part)()
