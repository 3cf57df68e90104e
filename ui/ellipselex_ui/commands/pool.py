"""`ellipselex pool`: one report of a study's sessions."""

from pathlib import Path
from typing import Annotated

import typer

from ellipselex_ui.commands.experiments import Run
from ellipselex_ui.console import say, tell


def pool(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="Sessions, or folders that hold them. Left out, ellipselex-study.", show_default=False),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the report and its tables.")] = Path("pooled-study"),
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="What to call a participant or a condition. Repeat it."),
    ] = None,
) -> None:
    """Pool the sessions of `study` by participant and condition, and write a report."""
    from ellipselex_ui.study import report
    from ellipselex_ui.study.pooling import Pool

    pooled = Pool(folders or [Path("ellipselex-study")], Run(name=name).names())
    page = report.write_report(pooled, out)
    tell("\n\n".join(table.text() for table in report.main_tables(pooled).values() if table.lines))
    for notice in pooled.notices:
        say(notice)
    tell(f"Report: {page}")
