"""The `ellipselex` command."""

import functools
import os
import sys
import threading
import warnings
from typing import Annotated, Any, NoReturn

import typer

from ellipselex.errors import EllipselexError
from ellipselex_ui.commands.choose import choose
from ellipselex_ui.commands.errors import errors_in_window
from ellipselex_ui.commands.evaluate import evaluate
from ellipselex_ui.commands.export import export
from ellipselex_ui.commands.fetch import fetch
from ellipselex_ui.commands.fuse import fuse
from ellipselex_ui.commands.icon import icon
from ellipselex_ui.commands.listen import listen
from ellipselex_ui.commands.pool import pool
from ellipselex_ui.commands.rehearse import rehearse
from ellipselex_ui.commands.score import score
from ellipselex_ui.commands.segment import segment
from ellipselex_ui.commands.select import SelectCommand, select
from ellipselex_ui.commands.simulate import simulate
from ellipselex_ui.commands.study import study
from ellipselex_ui.commands.train import train
from ellipselex_ui.commands.use import use
from ellipselex_ui.console import expanded, messages_are_lost, open_missing_streams, say, write_utf_8
from ellipselex_ui.workflow import BACKGROUND_THREAD

_DLL_ERRORS = 126, 1114  # as loading a library gives on a Windows with no C++ runtime, or an old one

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
app.command(cls=SelectCommand)(select)
for command in (
    icon,
    use,
    export,
    listen,
    study,
    rehearse,
    pool,
    fetch,
    simulate,
    segment,
    evaluate,
    train,
    fuse,
    score,
    choose,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="With no command: whose last run.")] = None,
) -> None:
    """Select any object in a picture with yes/no answers, some of them wrong, and save its mask.

    With no command, it goes back to your last pictures and output folder, or at first opens sample photographs.
    """
    if version:
        from importlib import metadata

        typer.echo(f"ellipselex {metadata.version('ellipselex')}")
        raise typer.Exit
    if context.invoked_subcommand:
        if profile is not None:
            raise EllipselexError(f"put --profile after {context.invoked_subcommand}")
        return
    # A desktop may send an icon's stderr to a log that nobody reads.
    with errors_in_window(messages_are_lost() or not sys.stderr.isatty(), profile):
        from ellipselex_ui.launch import resume_in_window
        from ellipselex_ui.profiles import DEFAULT_NAME, Profile

        resume_in_window(Profile.named(profile or DEFAULT_NAME))


def main() -> NoReturn:
    open_missing_streams()
    write_utf_8()
    status = run(expanded(sys.argv[1:]) if sys.platform == "win32" else None)
    # A download or a model run cannot be interrupted, and Python's own shutdown would wait for it or abort in it.
    if any(thread.name == BACKGROUND_THREAD for thread in threading.enumerate()):
        for stream in sys.stdout, sys.stderr:
            stream.flush()
        os._exit(status)
    sys.exit(status)


def run(arguments: list[str] | None = None) -> int:
    """Run the command line, and give its exit status. A user's mistake gives one line on stderr."""
    _say_our_warnings()
    try:
        return typer.main.get_command(app).main(arguments, prog_name="ellipselex", standalone_mode=False) or 0
    except EllipselexError as error:
        say(error)
        return 1
    except typer.TyperException as error:
        say(error.format_message())
        return error.exit_code
    except (OSError, ImportError) as error:
        if getattr(error, "winerror", None) not in _DLL_ERRORS and "DLL load failed" not in str(error):
            raise
        say(f"a library did not load; install the latest Microsoft Visual C++ Redistributable ({error})")
        return 1


def _say_our_warnings() -> None:
    """The library's warnings are for the user, so each comes once, as a plain line."""
    say_once, show_as_usual = functools.cache(say), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if category.__module__.startswith("ellipselex"):
            say_once(str(message))
        else:
            show_as_usual(message, category, *where, **more)

    warnings.showwarning = show
