"""The paper's three tables, what each step adds, and how sure the gain is. Figures are percentages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ellipselex.arrays import Array
from ellipselex.choosing.cases import FEATURES, Case, tallies_of
from ellipselex.choosing.chooser import Chooser
from ellipselex.choosing.policy import STEPS
from ellipselex.choosing.revision import REVISIONS
from ellipselex.choosing.scoring import best_members, class_iou, losses, mean_iou, oracle, resampled
from ellipselex.choosing.selectors import Selector
from ellipselex_simulate.report.tables import NONE, Table

TABLES = {
    "accuracy": "How often the image's best member is chosen",
    "attributes": "The effect of attributes, with each member the best equally often",
    "steps": "Mean IoU after each step",
    "iou": "IoU by class",
    "gain": "The selector against its best member, with 95% bootstrap intervals",
}
TRAINING_TABLES = {"accuracy", "attributes"}  # a saved chooser cannot make these
_ACCURACY_ROWS = {
    "CNN": ["cnn"],
    "classical": ["classical"],
    "CNN and classical": ["cnn", "classical"],
    "with attributes and agreement": FEATURES,
}
_ATTRIBUTE_ROWS = {"CNN": ["cnn"], "attributes": ["attributes"], "CNN and attributes": ["cnn", "attributes"]}


class Report(NamedTuple):
    tables: dict[str, Table]
    verdict: str

    def text(self) -> str:
        return "\n\n".join([*(f"{TABLES[name]}\n{table.text()}" for name, table in self.tables.items()), self.verdict])


def report(chooser: Chooser, cases: Sequence[Case], predicted: int) -> Report:
    """On `cases`, those of the `predicted` images that can be scored. Two tables need the chooser's training cases."""
    members, names = tallies_of(cases), chooser.settings.names
    ours, ideal = chooser.policy.tallies(cases), members[np.arange(len(cases)), oracle(members)]
    totals = np.array([*members.sum(axis=0), ours.sum(axis=0), ideal.sum(axis=0)])
    rows = (*zip(chooser.settings.classes, class_iou(totals).T, strict=True), ("mean", mean_iou(totals)))
    best = int(mean_iou(totals[:-2]).argmax())
    gain, verdict = _gain(ours, members[:, best], ideal, names[best])
    tables = {"accuracy": _accuracy(chooser, cases), "attributes": _attributes(chooser, cases)} if chooser.cases else {}
    tables |= {
        "steps": _steps(chooser, cases),
        "iou": Table(["class", *names, "selector", "oracle"], [[name, *map(_percent, row)] for name, row in rows]),
        "gain": gain,
    }
    return Report(tables, f"Scored {len(cases)} of {predicted} images. {verdict}")


def _gain(ours: Array, best: Array, ideal: Array, name: str) -> tuple[Table, str]:
    score, rival, bound = (float(mean_iou(each.sum(axis=0))) for each in (ours, best, ideal))
    rows = {
        "selector": (score, resampled(ours)),
        f"best member ({name})": (rival, resampled(best)),
        "oracle": (bound, resampled(ideal)),
        "gain": (score - rival, resampled(ours) - resampled(best)),
    }
    figures = {title: [value, *np.quantile(samples, [0.025, 0.975])] for title, (value, samples) in rows.items()}
    gain, low, high = figures["gain"]
    table = Table(["", "mean IoU", "from", "to"], [[title, *map(_percent, row)] for title, row in figures.items()])
    if np.array_equal(ours, best):
        return table, f"The selector kept to its best member, {name}, so it gains nothing."
    verdict = f"The selector is {_percent(abs(gain))} points {'below' if gain < 0 else 'above'} its best member"
    if score > bound:  # the oracle gives a whole image to one member
        verdict += ", and above the oracle"
    elif gain > 0:
        verdict += f", {gain / (bound - rival):.0%} of the way to the oracle"
    if len(ours) < 2:
        return table, f"{verdict}, on one image."
    return table, verdict + (". That is within chance: the interval holds 0." if low <= 0 <= high else ".")


def _accuracy(chooser: Chooser, cases: Sequence[Case]) -> Table:
    best = best_members(tallies_of(cases))

    def accuracy(kind: str, features: Sequence[str]) -> str:
        chosen = Selector.fit(chooser.cases, kind, features, chooser.settings.seed).choose(cases)
        return _percent(best[np.arange(len(cases)), chosen].mean())

    lines = [
        [title, accuracy("svm", features), accuracy("ann", features)] for title, features in _ACCURACY_ROWS.items()
    ]
    usual = best_members(tallies_of(chooser.cases)).sum(axis=0).argmax()
    baselines = {"none: the usual winner": best[:, usual].mean(), "none: at random": best.mean()}
    return Table(
        ["features", "SVM", "ANN"], lines + [[title, *[_percent(each)] * 2] for title, each in baselines.items()]
    )


def _attributes(chooser: Chooser, cases: Sequence[Case]) -> Table:
    """The paper draws as many examples for each winner. Here they are weighted so."""
    taught, asked = (losses(tallies_of(each)).argmin(axis=1) for each in (chooser.cases, cases))
    best, lines = best_members(tallies_of(cases)), []
    weights, training_weights = (1 / np.bincount(winners)[winners] for winners in (asked, taught))
    for title, features in _ATTRIBUTE_ROWS.items():
        selector = Selector.fit(chooser.cases, "ann", features, chooser.settings.seed, weights=training_weights)
        lines.append(
            [title, _percent(np.average(best[np.arange(len(cases)), selector.choose(cases)], weights=weights))]
        )
    return Table(
        ["features", "ANN"], [*lines, ["none: at random", _percent(np.average(best.mean(axis=1), weights=weights))]]
    )


def _steps(chooser: Chooser, cases: Sequence[Case]) -> Table:
    policies = {
        "best member in training": replace(chooser.policy, steps=0),
        STEPS[1]: replace(chooser.policy, steps=1),
        **{f"{STEPS[2]}: {rule}": replace(chooser.policy, steps=2, revision=rule) for rule in REVISIONS[::-1]},
    }
    lines = [[title, _percent(mean_iou(policy.tallies(cases).sum(axis=0)))] for title, policy in policies.items()]
    return Table(["step", "mean IoU"], lines)


def _percent(share: float | Array) -> str:
    return NONE if np.isnan(share) else f"{100 * share:.2f}"
