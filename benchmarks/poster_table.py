"""Our figures beside the poster's, for the benchmarks that check them."""

from ellipselex_simulate import Results, summarise
from ellipselex_simulate.simulation.poster import beside_poster
from ellipselex_simulate.simulation.tables import poster_table


def print_beside_poster(results: Results) -> list[float]:
    """Gives each cell's difference from the poster's."""
    summaries = summarise(results)
    cells = list(beside_poster(summaries))
    print(poster_table(summaries).text())
    print(f"The widest 95% interval of a cell is +-{max(cell.ours.margin for cell in cells):.3f}.")
    return [cell.difference for cell in cells]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
