"""The results of `simulate`."""

from os import PathLike
from pathlib import Path
from typing import Any

from ellipselex_simulate.conditions import Label
from ellipselex_simulate.journal import Journal
from ellipselex_simulate.rows import Row


class Results(Journal[Label, Row]):
    """`labels` are the conditions, and `score_at` the answer counts that each row's `f1` stands for."""

    KIND, VERSION = "simulation", 1
    label_type, row_type = Label, Row

    def __init__(self, header: dict[str, Any], folder: Path | None = None) -> None:
        super().__init__(header, folder)
        self.score_at: list[int] = self.settings["score_at"]


def load_results(folder: str | PathLike[str]) -> Results:
    """What a run has saved so far."""
    return Results.load(folder)
