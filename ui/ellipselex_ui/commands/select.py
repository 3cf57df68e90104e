"""`ellipselex select`: the main job."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from ellipselex.errors import EllipselexError, unknown
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models
from ellipselex_ui.commands import options
from ellipselex_ui.commands.errors import errors_in_window
from ellipselex_ui.commands.options import Detector, Sam, unless_none
from ellipselex_ui.commands.use import USES_HELP, tell_of_use
from ellipselex_ui.console import messages_are_lost, say, tell
from ellipselex_ui.defaults import OUTPUT_FOLDER
from ellipselex_ui.picking.sources import live_source

if TYPE_CHECKING:
    from ellipselex_ui.workflow.options import RunOptions

_NO_OBJECT = 3  # an exit status; 1 is for an error, and 2 for a mistake in the command
_ANSWERS = {"y": True, "yes": True, "1": True, "n": False, "no": False, "0": False}


class SelectCommand(TyperCommand):
    """Lets `--mend` go without its number, which Typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        filled = ["--mend=0" if word == "--mend" and not following.isdecimal() else word for word, following in pairs]
        return super().parse_args(ctx, filled)


def select(
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE_OR_FOLDER...", show_default=False, help="Or a video, or a camera, as camera:0."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where masks, cut-outs and annotations.json go.")
    ] = OUTPUT_FOLDER,
    source: options.Source = None,
    profile_name: options.ProfileName = None,
    calibration: options.CalibrationFile = None,
    markers: options.MarkerStream = None,
    record: options.Record = None,
    method: options.Method = None,
    refine: options.Refine = "sam",
    error_rate: options.ErrorRate = None,
    task: Annotated[
        Literal["cutout", "label"] | None,
        typer.Option(help="A cut-out asks for no label. Left out, as in Settings, where it is label at first."),
    ] = None,
    effort: Annotated[
        Literal["quick", "careful"] | None,
        typer.Option(
            help="Careful asks on for a cleaner cut-out. Left out, as in Settings, where it is quick at first."
        ),
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="L", help="Give every new object this label.")] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Labels to choose from: a text or COCO file. Left out, as in Settings."),
    ] = None,
    annotations: Annotated[
        Path | None, typer.Option(metavar="COCO_FILE", help="Go on with these annotations. The file is only read.")
    ] = None,
    export: Annotated[
        list[str] | None,
        typer.Option(metavar="FORMAT", help="Also write coco-polygons, coco-dataset, labelme or yolo at the end."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Fixes all chance in the questions.")] = 0,
    sam: Sam = DEFAULT_SAM,
    detector: Detector = DEFAULT_DETECTOR,
    propose: options.Propose = None,
    device: options.Device = None,
    mend: Annotated[
        int | None,
        typer.Option(metavar="[N]", min=0, help="Reopen the picture's Nth saved object, or else its latest."),
    ] = None,
    answers: Annotated[
        str | None, typer.Option(metavar="y,n,...", help="Give these answers with no window, and save the mask.")
    ] = None,
    use: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Do this with each cut-out, with no menu: {USES_HELP}")
    ] = None,
    once: Annotated[
        bool, typer.Option("--once", help="End after one object, and print it as JSON. With none, exit with 3.")
    ] = False,
) -> None:
    """Select objects with yes and no, and save their masks, cut-outs and COCO annotations."""
    with errors_in_window(answers is None and messages_are_lost(), profile_name, source):
        has_device = source not in (None, "keyboard") or profile_name or calibration or markers or record
        if answers is not None and has_device:
            raise EllipselexError(
                "--answers takes the place of a device: drop --input, --profile, --calibration, --markers and --record"
            )
        script = None if answers is None else _parsed(answers)
        if use is not None and task == "label":
            raise EllipselexError("--use is for cut-outs: drop it, or --task label")
        task = task if use is None else "cutout"
        is_live = any(live_source(each) is not None for each in images)
        if is_live and (images[1:] or answers is not None or mend is not None or annotations):
            raise EllipselexError("name a camera or a video alone, and with no --answers, --mend or --annotations")

        from ellipselex.decoders.registry import DEFAULT_METHOD
        from ellipselex_ui.workflow.options import RunOptions

        proposers = tuple(options.listed_segmenters(propose))
        run_options = RunOptions(
            method=DEFAULT_METHOD if method is None else method,
            refine=unless_none(refine),
            error_rate=error_rate,
            task=task or "label",
            effort=effort or "quick",
            seed=seed,
            label=label,
            annotations=annotations,
            exports=tuple(name.lower() for name in export or ()),
            mend=mend,
            use=use,
            models=Models(sam=sam, detector=unless_none(detector), proposers=proposers, device=device),
        )
        if listed := labels or (None if label else annotations):
            run_options = run_options.with_labels(str(listed.absolute()))
        if script is not None:
            _answer(images, out, run_options, script, once=once)
            return

        from ellipselex_ui.launch import select_in_window, with_settings
        from ellipselex_ui.profiles import DEFAULT_NAME, Profile
        from ellipselex_ui.workflow.last_run import Overrides

        profile = Profile.named(profile_name or DEFAULT_NAME).given(source)
        run_options, notice = with_settings(run_options, profile, Overrides(task, effort, label=label))
        listener = options.listener_for(profile.active_input, calibration, record)
        # Whoever names no profile may have nobody at hand to help, and gets the usual controls.
        first_start = profile.is_new and profile_name is not None
        if not (is_live or once):
            select_in_window(
                images, out, run_options, profile, listener, markers, first_start=first_start, notice=notice
            )
            return
        if first_start:
            raise EllipselexError("set up the new profile first, with `ellipselex --profile NAME`")

        from ellipselex_ui.picking.command import pick_in_window

        if notice:
            say(notice)
        picked = pick_in_window(images, out, run_options, profile, listener, markers, once=once)
    if picked:
        tell(picked.to_json())
    elif once:
        say("no object was selected")
        raise typer.Exit(_NO_OBJECT)


def _answer(images: list[Path], out: Path, run_options: "RunOptions", script: list[bool], *, once: bool) -> None:
    from ellipselex import uses
    from ellipselex_ui.picking.result import Picked
    from ellipselex_ui.workflow.scripted import answer_each
    from ellipselex_ui.workflow.workspace import Workspace

    with Workspace(images, out, run_options, report=say) as workspace:
        for saved, scene in answer_each(workspace, script):
            tell(Picked.of(saved, scene).to_json() if once else saved.mask_path)
            made = uses.use(run_options.use, scene, saved.mask()) if run_options.use else None
            if once:
                return
            if run_options.use:
                tell_of_use(made)


def _parsed(answers: str) -> list[bool]:
    words = answers.lower().replace(",", " ").split()
    for word in words:
        if word not in _ANSWERS:
            raise unknown("answer", word, _ANSWERS)
    return [_ANSWERS[word] for word in words]
