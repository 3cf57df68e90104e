"""Hand it a frame, and get back the object that a person picks in it."""

import atexit
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from ellipselex.base_scene import Source
from ellipselex.calibration import Calibration
from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.decoders.base import Effort, Task
from ellipselex.decoders.registry import DEFAULT_METHOD, Method, describe_method
from ellipselex.error_model import ErrorModel
from ellipselex.errors import EllipselexError, unknown
from ellipselex.models.settings import Models
from ellipselex_devices.listener import Listener
from ellipselex_ui.picking.result import Picked
from ellipselex_ui.picking.session import PickSession
from ellipselex_ui.profiles import DEFAULT_NAME, Profile
from ellipselex_ui.workflow.options import RunOptions

_shared: list[tuple[dict[str, Any], "Picker"]] = []  # at most one: that of `pick`, with its settings


class Picker(PickSession):
    """Keeps a window, a device and the models for many calls of `pick`. Use it in a `with` block, or `close` it.

    Args:
        input: where answers come from, as for `--input`. Left out, the profile's device.
        profile: whose switches and settings. Left out, the default profile's.
        labels: the person chooses each object's label from these. Left out, nobody is asked: the label is the
            detector's if that is fairly sure, and otherwise "object".
        out: also save each object in this output folder. Left out, nothing of a frame is written to disk.
        markers: the name of an LSL stream for screens, answers and results.
        calibration: a file from `study`, for a BCI's scores.
        record: a new file for the device's signals.
        task: "cutout" expects a prominent subject, and "label" any object.
        effort: "quick" or "careful". Left out, the profile's.
        models: as for `Scene`.
        method, refine, error_rate, seed: as for `Scene.select`.
    """

    def __init__(
        self,
        input: str | None = None,
        *,
        profile: str | None = None,
        labels: Iterable[str] | None = None,
        out: str | PathLike[str] | None = None,
        markers: str | None = None,
        calibration: str | PathLike[str] | None = None,
        record: str | PathLike[str] | None = None,
        task: Task = "label",
        effort: Effort | None = None,
        models: Models | None = None,
        method: Method = DEFAULT_METHOD,
        refine: str | None = "sam",
        error_rate: float | None = None,
        seed: int = 0,
    ) -> None:
        for name, text in {"input": input, "profile": profile, "markers": markers}.items():
            if not isinstance(text, str | None):
                raise EllipselexError(f"{name} must be text, not {type(text).__name__}")
        for name, path in {"out": out, "calibration": calibration, "record": record}.items():
            if not isinstance(path, str | PathLike | None):
                raise EllipselexError(f"{name} must be a path, not {type(path).__name__}")
        if not isinstance(models, Models | None):
            raise EllipselexError(f"models must be an ellipselex.Models, not {type(models).__name__}")
        labels = _listed(labels)
        if task not in get_args(Task):
            raise unknown("task", task, get_args(Task))
        if labels and task == "cutout":
            raise EllipselexError('the task "cutout" asks for no label; leave out labels or task')
        describe_method(method), ErrorModel.of(error_rate)  # each refuses a bad value, before anything opens
        person = _existing_profile(profile).given(input)
        options = RunOptions(
            method=method,
            refine=refine,
            error_rate=error_rate,
            task=task,
            effort=effort or person.work.effort,
            seed=seed,
            label=None if labels else DEFAULT_LABEL,
            labels=labels,
            models=models or Models(),
        )
        scaling = Calibration.load(Path(calibration)) if calibration else None
        listener = Listener(person.active_input, calibration=scaling, record=Path(record) if record else None)
        folder = Path(out) if out else None
        super().__init__(options, person, listener, out=folder, markers=markers, guesses_labels=not labels)


def pick(frame: Source | int, **settings: Any) -> Picked | None:
    """Opens a window in which a person selects one object, and waits until they have.

    The window, the device and the models stay for the next call with the same settings.

    Args:
        frame: an RGB array or an image file; or a video file or a camera's number, which a press freezes.
        settings: those of `Picker`, such as `input="udp:5005"`.

    Returns:
        The object, or None if the person left the frame or closed the window.
    """
    settings["labels"] = _listed(settings.get("labels"))
    if not _shared or _shared[0][0] != settings:
        _close_shared()
        _shared.append((settings, Picker(**settings)))
        atexit.register(_close_shared)  # only now, so that it runs before the exit hooks of what the picker uses
    return _shared[0][1].pick(frame)


def _existing_profile(name: str | None) -> Profile:
    """A mistyped name must not give someone the usual switches in the place of their own."""
    profile = Profile.named(name or DEFAULT_NAME)
    if name and name != DEFAULT_NAME and profile.is_new:
        raise EllipselexError(f"there is no profile {name!r}; `ellipselex --profile NAME` sets one up")
    return profile


def _listed(labels: object) -> tuple[str, ...]:
    if labels is None:
        return ()
    if isinstance(labels, Iterable) and not isinstance(labels, str):
        names = list(labels)
        if all(isinstance(name, str) and name.strip() for name in names):
            return tuple(dict.fromkeys(map(str, names)))  # NumPy has strings of its own
    raise EllipselexError('labels must be a list of names, such as ["cup", "spoon"]')


def _close_shared() -> None:
    while _shared:
        _shared.pop()[1].close()
