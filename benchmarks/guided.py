"""The guided method's quality: python benchmarks/guided.py DATA PART... [--cache FOLDER] [--out FOLDER]

DATA holds the folders coco-val, bsds, berkeley and fine. All the people are simulated.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

import ellipselex
import ellipselex_simulate as lab
from ellipselex.geometry import Patch
from ellipselex.masks import as_mask
from ellipselex.metrics import f1
from ellipselex_simulate.seeds import generator

COUNTS = (10, 20, 30)
NOISES = (0, 0.05, 0.1)
LEXICONS = ("ellipse-low", "ellipse-high")
FLAWLESS = lab.grid(["guided"], channels=[0])
REALISTIC = lab.grid(["guided"], people=["imprecise"], channels=[0.1], told=["nothing"])

MOST_ANSWERS = 80
PASSABLE, REFUSALS = 0.5, 2  # the F1 that a person settles for, after refusing the right object on so many occasions


@dataclass
class Player:
    """An imprecise person who answers until each mask is accepted. The decoder is never told their error rate."""

    wrong: float
    carries: bool = True  # whether what is learned of the rate passes from one object to the next
    errors: ellipselex.ErrorModel | None = None
    rows: list[dict[str, float]] = field(default_factory=list)

    def select(self, scene: ellipselex.Scene, truth: np.ndarray, task: str, taken: list[np.ndarray]) -> np.ndarray:
        person = lab.ImprecisePerson(Patch.of(truth), generator("person", len(self.rows)), task=task)
        flips = generator("channel", len(self.rows)).random(MOST_ANSWERS) < self.wrong
        selection = scene.select(task=task, error_rate=self.errors if self.carries else None, taken=taken)
        refusals, was_offer, done, bars, began = 0, False, None, [], time.process_time()
        for count, flip in enumerate(flips, 1):
            question = selection.question
            meant, is_offer = person.answer(question), question.kind == "match"
            if is_offer and not meant and f1(question.area, truth) >= PASSABLE:
                meant = refusals >= REFUSALS
                refusals += not was_offer
            was_offer = is_offer
            bars.append(selection.progress)
            selection.answer(meant != flip)
            if selection.done and not done:
                done = count, f1(selection.mask(), truth)
            if selection.accepted:
                break
        score, self.errors = f1(selection.mask(), truth), selection.error_model
        row = dict(zip(("answers until done", "F1 then"), done or (count, score), strict=True))
        row |= {"until accepted": count, "F1": score, "accepted": selection.accepted}
        row["by a wrong press"] = selection.accepted and not meant
        # The person wavers, and so now and then means no to a mask that does meet their standard.
        row["against intent"] = row["by a wrong press"] and not person.true_answer(question)
        row["of another object"] = selection.accepted and score < PASSABLE
        row["progress off by"] = np.abs(bars - np.arange(count) / count).mean()
        self.rows.append(row | {"ms an answer": 1000 * (time.process_time() - began) / count})
        return selection.mask()

    def report(self, name: str) -> None:
        counts = [row["until accepted"] for row in self.rows]
        print(f"{name}, {len(counts)} objects, {self.wrong:.0%} wrong, learned {'on' if self.carries else 'afresh'}:")
        print("  ", "; ".join(f"{key} {np.mean([row[key] for row in self.rows]):.3g}" for key in self.rows[0]))
        interval = 1.96 * np.std(counts) / np.sqrt(len(counts))
        print(f"   until accepted: ± {interval:.1f}, median {np.median(counts):g}", flush=True)


class Bench:
    def __init__(self, data: Path, cache: Path | None, out: Path | None) -> None:
        self.data, self.cache, self.out = data, cache, out
        self.coco = lab.load_dataset(data / "coco-val")

    def run(self, dataset: lab.Dataset, conditions: list[lab.Condition], **options) -> lab.Results:
        options.setdefault("models", ellipselex.Models(cache_dir=self.cache))
        out = self.out and self.out / "run-{}"
        results = lab.simulate(dataset, conditions, out=out, **{"score_at": COUNTS} | options)
        for label, summary in lab.summarise(results).items():
            print(f"{dataset.name}, {len(summary.rows)} objects: {', '.join(map(str, label))}")
            print("   F1", " / ".join(f"{summary.f1(count)}" for count in COUNTS))
            if label.method == "guided":
                print(f"   answers until done {summary.answers_until_done()}")
                columns = "stopped_f1", "done", "boundary_f", "specks", "close_calls"
                print("  ", "; ".join(f"{column} {summary.mean(column)}" for column in columns))
                print("  ", ", ".join(f"{kind} {share:.1%}" for kind, share in summary.kinds().items()), flush=True)
        return results

    def play(self, name: str, pictures: Iterable[tuple[Path, list]], task: str, *players: Player, **models) -> None:
        for source, truths in pictures:
            scene = ellipselex.Scene(source, models=ellipselex.Models(cache_dir=self.cache, required=True, **models))
            for player in players:
                taken = []
                for truth in truths:
                    working = as_mask(truth, "the object", scene.shape, scene.full_shape)
                    taken.append(player.select(scene, working, task, taken))
        for player in players:
            player.report(name)

    def subjects(self, *folders: str) -> Iterator[tuple[Path, list]]:
        """Each picture with its one given mask."""
        for folder in folders:
            masks = {path.stem: path for path in (self.data / folder / "masks").iterdir()}
            for path in sorted((self.data / folder / "images").iterdir()):
                yield path, [cv2.imread(str(masks[path.stem]), cv2.IMREAD_GRAYSCALE) > 127]

    def picks(self, count: int) -> Iterator[tuple[Path, list]]:
        """The first pictures of COCO, each with up to three of its objects."""
        for image in sorted(self.coco.images, key=lambda image: image.source.name)[:count]:
            drawn = generator("picks", 0, image.id).permutation(len(image.targets))[:3]
            yield image.source, [image.targets[index].patch().mask() for index in drawn]

    def cutouts(self) -> None:
        """Answers until a main subject is done, and until it is accepted."""
        for folders in (["berkeley"], ["fine/alphamatting", "fine/carvana", "fine/p3m"]):
            players = Player(0), Player(0, carries=False), Player(0.1), Player(0.1, carries=False)
            self.play(" ".join(folders), self.subjects(*folders), "cutout", *players)

    def cutouts_with_no_detector(self) -> None:
        self.play("berkeley", self.subjects("berkeley"), "cutout", Player(0), detector=None)

    def picking(self) -> None:
        self.play("coco-val", self.picks(50), "label", Player(0), Player(0.1))

    def intent(self) -> None:
        """What is accepted for someone who gets a quarter of their presses wrong."""
        self.play("berkeley", self.subjects("berkeley"), "cutout", Player(0.25))
        self.play("coco-val", self.picks(40), "label", Player(0.25))

    def main(self) -> None:
        """The table on COCO, and stopping by itself beside a fixed count."""
        conditions = [*lab.grid(["guided"], channels=NOISES), *REALISTIC]
        counts = (10, 13, 16, 20, 24, 30)
        results = self.run(self.coco.sample(400), conditions, score_at=counts, until_done=60)
        for label, summary in lab.summarise(results).items():
            length = summary.mean("stopped_at").value
            fixed = np.interp(length, counts, summary.scores.mean(axis=0))
            print(f"{label.person}, {label.channel}: a fixed count of {length:.1f} has F1 {fixed:.3f}")

    def regions(self) -> None:
        self.run(lab.load_dataset(self.data / "bsds", regions_per_image=2).sample(150), FLAWLESS + REALISTIC)

    def berkeley(self) -> None:
        self.run(lab.load_dataset(self.data / "berkeley").sample(50), FLAWLESS + REALISTIC)

    def learning(self) -> None:
        """Told the rate, against learning it through runs of 20 objects."""
        conditions = lab.grid(["guided"], channels=[0, 0.2], told=["true", "carry"])
        results = self.run(self.coco.sample(200), conditions, run_length=20)
        for label, summary in lab.summarise(results).items():
            later = lab.Summary([row for row in summary.rows if row.position >= 5], COUNTS)
            print(
                f"{label.channel}, told {label.told}, from the fifth object on:",
                *(format(later.f1(n).value, ".3f") for n in COUNTS),
            )

    def no_detector(self) -> None:
        models = ellipselex.Models(cache_dir=self.cache, detector=None)
        self.run(self.coco.sample(150), FLAWLESS + REALISTIC, models=models)

    def no_models(self) -> None:
        guided = lab.grid(["guided"], refiners=["grabcut"], channels=NOISES)
        self.run(self.coco.sample(300), guided + lab.grid(LEXICONS, channels=NOISES))

    def lexicons_with_sam(self) -> None:
        self.run(self.coco.sample(300), lab.grid(LEXICONS, refiners=["sam"], channels=[0, 0.1]), outlines=False)

    def mending(self) -> None:
        """Objects of over 1,000 pixels, with 15 to 35% cut off by a line, or with a touching object added."""
        removed: dict[str, list[float]] = {"part cut off": [], "neighbour added": []}
        for image in self.coco.images:
            scene = ellipselex.Scene(image.source, models=ellipselex.Models(cache_dir=self.cache, required=True))
            masks = [target.patch().mask() for target in image.targets]
            rng = generator("mending", 0, image.id)
            for fault, shares in removed.items():
                spoiled = (
                    (truth, cut(truth, rng) if fault == "part cut off" else with_neighbour(truth, masks))
                    for truth in (masks[index] for index in rng.permutation(len(masks)))
                    if truth.sum() > 1000
                )
                truth, start = next((pair for pair in spoiled if pair[1] is not None), (None, None))
                if truth is not None:
                    selection, person = scene.select(start=start), lab.ExactPerson(Patch.of(truth), rng)
                    for _ in range(8):
                        selection.answer(person.answer(selection.question))
                    shares.append(1 - (selection.mask() ^ truth).sum() / (start ^ truth).sum())
        for fault, shares in removed.items():
            print(f"{fault}, {len(shares)} objects: {np.mean(shares):.0%} removed (median {np.median(shares):.0%})")


def cut(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    along = np.tensordot([np.sin(angle), np.cos(angle)], np.indices(truth.shape), 1)
    return truth & (along <= np.quantile(along[truth], rng.uniform(0.65, 0.85)))


def with_neighbour(truth: np.ndarray, masks: list[np.ndarray]) -> np.ndarray | None:
    beside = cv2.dilate(truth.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool)
    fitting = (mask for mask in masks if (mask & beside).any() and 0.15 < (mask > truth).sum() / truth.sum() < 1.5)
    return next((truth | mask for mask in fitting), None)


if __name__ == "__main__":
    parts = ["main", "regions", "berkeley", "learning", "no_detector", "no_models", "lexicons_with_sam", "mending"]
    parts += ["cutouts", "cutouts_with_no_detector", "picking", "intent"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--cache", type=Path, help="keeps the models' outputs")
    parser.add_argument("--out", type=Path, help="keeps the rows, so that a stopped run goes on")
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.cache, arguments.out)
    for part in arguments.parts:
        getattr(bench, part)()
