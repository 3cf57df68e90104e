"""Training in rounds. Each ends with validation and a checkpoint, from which the next can start exactly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ellipselex.arrays import Array
from ellipselex.models.weights import Weights
from ellipselex_simulate.seeds import generator

_STATE = "state/"
_NOISE = 0.015  # a few validation images cannot tell scores this close apart


class Learner(Protocol):
    measure: str  # what `validate` gives
    steps: int
    round_steps: int
    settings: dict[str, Any]  # what its segmenter needs beside the arrays

    def learn(self, steps: range, rng: np.random.Generator) -> Iterator[float]:
        """Take these steps, giving the loss after each. All chance must come from `rng`."""

    def validate(self) -> float:
        """Higher is better."""

    def arrays(self) -> dict[str, Array]:
        """A copy of the model as it stands."""

    def state(self) -> dict[str, Array]:
        """All that `restore` needs to go on from here."""

    def restore(self, state: dict[str, Array]) -> None: ...


@dataclass(frozen=True)
class Progress:
    stage: str  # "reading" images, "starting", "resuming" or "training"
    done: int
    total: int
    measure: str = ""
    loss: float | None = None  # with `score`, at the end of a round
    score: float | None = None
    summary: str = ""  # of the data, on starting


def kept_round(history: list[dict[str, Any]]) -> dict[str, Any]:
    """The latest that is about as good as any."""
    highest = max(entry["score"] for entry in history)
    return next(entry for entry in reversed(history) if entry["score"] >= highest - _NOISE)


def restore(learner: Learner, checkpoint: Weights) -> None:
    arrays, history = checkpoint.arrays, checkpoint.settings["history"]
    state = {name.removeprefix(_STATE): array for name, array in arrays.items() if name.startswith(_STATE)}
    if not (state and kept_round(history) and range(history[-1]["step"])):
        raise ValueError("no round has been finished")
    learner.restore(state)


def run_rounds(
    learner: Learner,
    blank: Weights,
    *,
    seed: int,
    checkpoint: Path,
    resumed: Weights | None,
    progress: Callable[[Progress], None],
) -> Weights:
    """`blank` with the best round's arrays, and the history. A checkpoint is that model with the state beside it.

    `resumed` is the one that the learner has been restored from.
    """
    history: list[dict[str, Any]] = resumed.settings["history"] if resumed else []
    settings = {**blank.settings, **learner.settings, "measure": learner.measure, "history": history}
    best, first = {}, 0
    if resumed:
        best = {name: array for name, array in resumed.arrays.items() if not name.startswith(_STATE)}
        first = history[-1]["step"]
        progress(Progress("resuming", first, learner.steps))
    for start in range(first, learner.steps, learner.round_steps):
        steps, losses = range(start, min(start + learner.round_steps, learner.steps)), []
        for loss in learner.learn(steps, generator("round", seed, start)):
            losses.append(loss)
            progress(Progress("training", start + len(losses), learner.steps))
        loss, score = float(np.mean(losses)), learner.validate()
        history.append({"step": steps.stop, "loss": loss, "score": score})
        if kept_round(history) is history[-1]:
            best = learner.arrays()
        state = {_STATE + name: array for name, array in learner.state().items()}
        Weights(blank.method, settings, best | state).save(checkpoint)
        progress(Progress("training", steps.stop, learner.steps, learner.measure, loss, score))
    return Weights(blank.method, settings, best)
