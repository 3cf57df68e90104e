"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ellipselex_devices.listener import Listener
    from ellipselex_devices.spec import Spec

INPUT_HELP = (
    "Where answers come from: keyboard, mouse, gamepad, serial:PORT, contact:PORT, hid, midi, lsl:NAME, udp:PORT or"
    " replay:FILE. Settings follow, as in keyboard,scheme=scan,hold=0.2 or lsl:NAME,look=2,respond=3."
)
Source = Annotated[str | None, typer.Option("--input", metavar="SPEC", help=INPUT_HELP)]
ProfileName = Annotated[
    str | None, typer.Option("--profile", metavar="NAME", help="Whose switches and settings. A new name sets them up.")
]
CalibrationFile = Annotated[Path | None, typer.Option(metavar="FILE", help="For a BCI's scores, from `study`.")]
Record = Annotated[Path | None, typer.Option(metavar="FILE", help="Keep the device's signals, for replay:FILE.")]
MarkerStream = Annotated[str | None, typer.Option(metavar="NAME", help="Send LSL markers under this name.")]
Method = Annotated[
    str | None, typer.Option(metavar="M", help="How questions are chosen, such as guided or ellipse-low.")
]
Refine = Annotated[str, typer.Option(metavar="R|none", help="What draws the outline, such as grabcut.")]
ErrorRate = Annotated[
    float | None, typer.Option(metavar="P", help="The share of answers that are wrong. Left out, it is learned.")
]
Sam = Annotated[str, typer.Option(metavar="NAME_OR_FOLDER", help="The SAM 2 model that outlines objects.")]
Detector = Annotated[str, typer.Option(metavar="NAME|none", help="The DETR model that suggests objects.")]


def unless_none(name: str) -> str | None:
    return None if name.lower() == "none" else name


def listener_for(
    source: "Spec | str", calibration: Path | None, record: Path | None, *, endless: bool = False
) -> "Listener":
    from ellipselex.calibration import Calibration
    from ellipselex_devices.listener import Listener

    loaded = Calibration.load(calibration) if calibration else None
    return Listener(source, calibration=loaded, record=record, endless=endless)
