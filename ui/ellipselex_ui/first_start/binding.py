"""Binding the switches. Each is pressed twice, so that a stray press binds nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ellipselex_devices.signals import MENU, NO, ROLES, YES, Decision
from ellipselex_devices.spec import Spec
from ellipselex_devices.tuning import Tuning
from ellipselex_ui.first_start import practice
from ellipselex_ui.job.screen import Press, Pressed, Screen, Stage, Tile, Words
from ellipselex_ui.job.steps import Step

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

DESKTOP = "keyboard", "mouse", "gamepad"  # all are listened to, and their controls come as in "mouse:left"
_FIRST_SCAN = "2.5"  # seconds, until the practice has measured the person

_ASK = {
    YES: Words("Press your YES switch", "Any key, mouse button, pedal or gamepad button will do. Esc skips this."),
    NO: Words("Press your NO switch", "If you have only one switch, press the same one again."),
    MENU: Words("Have you a third switch? Press it", "It will open the menu. If you have none, press yes or no."),
}


class Binding(Step):
    def __init__(self, job: "Job") -> None:
        super().__init__(Stage.BINDING, _ASK[YES], job.sheet.bare)
        self._job = job
        self._bound: list[str] = []  # the controls for yes, no and the menu
        self._once = ""  # pressed for the role at hand, and to be pressed again

    def shown(self, screen: Screen) -> Screen:
        """Its tiles are the test light."""
        names = [*map(_name, filter(None, [*self._bound, self._once])), *["…"] * len(ROLES)]
        tiles = tuple(Tile(f"{role.title()}: {name}") for role, name in zip(ROLES, names, strict=False))
        lit = tuple(range(len(self._bound) + bool(self._once)))
        return replace(super().shown(screen), tiles=tiles, lit=lit, progress=None)

    def receive(self, press: Press, decision: Decision | None) -> None:
        if not isinstance(press, Pressed):
            return
        control, bound = press.control, self._bound
        elsewhere = bool(bound) and self._kind(control) != self._kind(bound[0])
        if not control:  # a classifier's score says by itself what it means
            self._job.change_profile(self._job.profile, with_device=True)
            self._job.show(practice.offer(self._job))
        elif "+" in control or not _name(control):  # a profile could not name it
            self._job.trouble = f"{_name(control) or 'That key'} cannot be used as a switch."
        elif control == self._once:
            self._once = ""
            if elsewhere:  # a double click on the window must not lock out the person's own switch
                bound.clear()
            self._bind(control)
        elif elsewhere:
            self._once = control
            hint = f"Press {_name(control)} once more to start again, with it as your YES switch."
            self.words = Words("All switches must be on one device", hint)
        elif control in bound and len(bound) == 2:
            self._finish()
        else:
            self._once = control
            again = "Only one switch? Press it once more" if control in bound else "Press it once more"
            self.words = Words(again, f"That was {_name(control)}. If it was a mistake, press the right one.")

    def _bind(self, control: str) -> None:
        if control not in self._bound:
            self._bound.append(control)
            if len(self._bound) < len(ROLES):
                self.words = _ASK[ROLES[len(self._bound)]]
                return
        self._finish()

    def _finish(self) -> None:
        job, kind = self._job, self._kind(self._bound[0])
        spec = job.profile.input
        if kind != spec.kind:
            spec = Spec(kind).changed({name: spec.settings[name] for name in Tuning.names() if name in spec.settings})
        names = [control.removeprefix(f"{kind}:") for control in self._bound]
        kept = {name: value for name, value in spec.settings.items() if name not in ROLES}
        spec = replace(spec, settings=kept | dict(zip(ROLES, names, strict=False)))
        if len(names) > 1:
            spec = spec.changed({"scheme": "two"})
        elif job.profile.tuning.scheme == "two":
            spec = spec.changed({"scheme": "scan", "scan": _FIRST_SCAN})
        job.change_profile(replace(job.profile, input=spec), with_device=True)
        job.show(practice.offer(job))

    def _kind(self, control: str) -> str:
        own = self._job.profile.input.kind
        return control.partition(":")[0] if own in DESKTOP else own


def _name(control: str) -> str:
    return control.removeprefix("keyboard:").replace(":", " ").replace("return", "enter").title()
