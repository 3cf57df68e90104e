"""`ellipselex study`: a copy task, for measuring and for calibrating."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models
from ellipselex_ui.commands import options
from ellipselex_ui.commands.errors import errors_in_window
from ellipselex_ui.console import messages_are_lost, say


def study(
    data: Annotated[
        Path | None,
        typer.Argument(help="Labelled pictures, as `simulate` takes them. Left out, drawn shapes.", show_default=False),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each session gets a new folder in it.")] = Path(
        "ellipselex-study"
    ),
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Who takes part, for `pool`. Left out, the profile's name.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help="What is being tried. Left out, `pool` goes by the settings.")
    ] = None,
    source: options.Source = None,
    profile_name: Annotated[
        str | None, typer.Option("--profile", metavar="NAME", help="An existing profile, for its device and display.")
    ] = None,
    targets: Annotated[int, typer.Option(metavar="N", min=1, help="How many objects to copy.")] = 5,
    answers: Annotated[int, typer.Option(metavar="N", min=1, help="The most answers for one target.")] = 40,
    calibration: options.CalibrationFile = None,
    markers: options.MarkerStream = None,
    record: options.Record = None,
    method: options.Method = None,
    refine: options.Refine = "sam",
    error_rate: options.ErrorRate = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Fixes the targets and all other chance.")] = 0,
    sam: options.Sam = DEFAULT_SAM,
    detector: options.Detector = DEFAULT_DETECTOR,
) -> None:
    """Show targets to select, and write accuracy, bit rate and F1, and a calibration for a BCI's scores."""
    with errors_in_window(messages_are_lost(), profile_name, source):
        from importlib import metadata

        from msgspec.structs import replace

        import ellipselex_simulate as lab
        from ellipselex.calibration import Calibration
        from ellipselex.decoders.registry import DEFAULT_METHOD, method_name
        from ellipselex_devices.signals import now
        from ellipselex_ui.profiles import Display, Profile
        from ellipselex_ui.study.copy_task import CopyTask
        from ellipselex_ui.study.session_files import SessionFiles, SessionSettings
        from ellipselex_ui.study.timeline import Timeline
        from ellipselex_ui.window.app import run
        from ellipselex_ui.workflow.engine import Workflow
        from ellipselex_ui.workflow.options import RunOptions

        run_options = RunOptions(
            method=DEFAULT_METHOD if method is None else method,
            refine=options.unless_none(refine),
            error_rate=error_rate,
            seed=seed,
            models=Models(sam=sam, detector=options.unless_none(detector)),
        )
        dataset = (lab.generate() if data is None else lab.load_dataset(data)).sample(targets, seed=seed)
        usual = Profile(display=Display(full_screen=False))  # a lab has its recorder on the same screen
        profile = (Profile.named(profile_name) if profile_name else usual).given(source)
        if profile_name and profile.is_new:
            raise EllipselexError(f"there is no profile {profile_name!r}; `ellipselex select --profile` sets one up")
        with options.listener_for(profile.active_input, calibration, record) as listener:
            timeline = Timeline(listener.filter, markers)
            settings = SessionSettings(
                participant=(participant or profile_name or "").strip(),
                condition=(condition or "").strip(),
                release=metadata.version("ellipselex"),
                started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
                started_time=now() + timeline.offset,
                clock=timeline.clock,
                data=str(data or dataset.name),
                targets=len(dataset),
                most_answers=answers,
                seed=seed,
                method=method_name(run_options.method),
                refine=run_options.refine,
                error_rate=error_rate,
                models={"sam": sam, "detector": run_options.models.detector} if run_options.uses_models else {},
                input=",".join([listener.spec.device, *map("=".join, listener.spec.settings.items())]),
                device=listener.spec.device,
                calibration={"file": str(calibration), **asdict(Calibration.load(calibration))}
                if calibration
                else None,
                markers=markers,
                profile=profile_name,
            )
            sheets = SessionFiles(out, lambda: replace(settings, **timeline.timings()))
            try:
                task = CopyTask(dataset, run_options, sheets, most_answers=answers, profile=profile, timeline=timeline)
                try:
                    run(Workflow(task), listener, markers=timeline)
                finally:
                    timeline.close()
                    task.write_rows()
            finally:
                for line in sheets.finish():
                    say(line)
