"""The presses that a person's own examples save with no detector, with every menu counted.

    python benchmarks/examples.py DATA [--labels NAME ...] [--images N] [--wrong P] [--cache DIR]

A simulated person labels all objects of the pictures at the window, once as it ships and once with nothing learned.
With `--labels`, each is a job of its own, on pictures that have it. Objects count from their label's fourth example
on, and every press on a proposal is charged to them.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from presses import at_working_size, scores, wanted

import ellipselex
import ellipselex_simulate as lab
from ellipselex_ui.simulated.labeller import Labeller, Wish, play
from ellipselex_ui.simulated.user import Hand, launched
from ellipselex_ui.workflow.options import RunOptions

FIRST_EXAMPLES = 3


def job(folder: Path, wishes: dict[str, list[Wish]], label: str | None, given: argparse.Namespace) -> Counter[str]:
    """Play once, and count the presses and the objects from the fourth of each label on."""
    total, labels, seen = Counter[str](), Counter[str](), set[str]()
    scenes = {name: ellipselex.Scene(folder / name) for name in wishes}
    options = RunOptions(label=label, models=ellipselex.Models(cache_dir=given.cache, detector=None, required=True))
    labeller = Labeller(at_working_size(wishes, scenes), lab.ImprecisePerson, labels_all=True)
    with tempfile.TemporaryDirectory() as out, launched(folder, Path(out), options) as (workflow, workspace):
        workspace.queue.prefetcher.begin = lambda *_, **__: None
        hand, on_proposal = Hand(given.wrong), False

        def count(_: object) -> None:
            nonlocal on_proposal
            total["presses" if on_proposal else "uncharged"] += hand.presses.total() - total["all"]
            total["all"] = hand.presses.total()
            for saved in (each for each in workspace.image.objects if each.id not in seen):
                seen.add(saved.id)
                labels[saved.label] += 1
                if labels[saved.label] > FIRST_EXAMPLES:
                    total.update(objects=1, proposed=on_proposal, presses=total["uncharged"])
                total["uncharged"] = 0
            on_proposal = bool(
                (state := workflow.state).labelling and not (state.labelling.is_reviewed or state.attempt)
            )

        play(workflow, labeller, hand, watch=count)
        found = [score for name in wishes for score in scores(workspace.store.objects(scenes[name]), wishes[name])]
    total.update(found=len(found), f1=sum(found), wanted=sum(map(len, wishes.values())))
    return total


def report(name: str, before: Counter[str], after: Counter[str]) -> None:
    old, new = (each["presses"] / max(each["objects"], 1) for each in (before, after))
    old_f1, new_f1 = (each["f1"] / max(each["found"], 1) for each in (before, after))
    print(
        f"{name}, {after['objects']} objects: {old:.1f} presses without examples, {new:.1f} with them",
        f"({1 - new / (old or 1):.0%} fewer); {after['proposed'] / max(after['objects'], 1):.0%} were proposed.",
        f"Of all {after['wanted']}, {before['found']} and {after['found']} were found,",
        f"at F1 {old_f1:.2f} and {new_f1:.2f}.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", nargs="+", default=[None])
    parser.add_argument("--images", type=int, default=10, help="pictures in each job")
    parser.add_argument("--wrong", type=float, default=0, help="the share of presses that are wrong")
    parser.add_argument("--cache", type=Path, help="a folder for the models' outputs")
    given, totals = parser.parse_args(), (Counter[str](), Counter[str]())
    for label in given.labels:
        with tempfile.TemporaryDirectory() as folder:
            wishes, runs = wanted(given.data, "label", given.images, Path(folder), label), []
            for learning in (patch.object(ellipselex.Examples, "add"), nullcontext()):
                with learning:
                    runs.append(job(Path(folder), wishes, label, given))
        report(label or "all labels", *runs)
        for total, run in zip(totals, runs, strict=True):
            total.update(run)
    if len(given.labels) > 1:
        report("together", *totals)


if __name__ == "__main__":
    main()
