"""What a kind of experiment hands to the writer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ellipselex_simulate.report.spreadsheets import Sheet


class Contents(NamedTuple):
    figures: dict[str, Callable[[], Figure]]  # by the name of the file; each is drawn when its turn comes
    sheets: dict[str, Sheet]
    values: dict[str, Any]  # for the page's template
