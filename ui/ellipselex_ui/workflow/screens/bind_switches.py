"""Binding the switches by pressing them. Each is pressed twice, so that a stray press binds nothing."""

from dataclasses import replace

from msgspec import structs

from ellipselex_devices.signals import MENU, NO, ROLES, YES, Decision
from ellipselex_devices.spec import Spec
from ellipselex_devices.tuning import Tuning
from ellipselex_ui.profiles import FIRST_SCAN
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.screen import Pressed, Screen, Stage, SwitchInput, Tile, Words
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, go
from ellipselex_ui.workflow.view import View, screen_of
from ellipselex_ui.workflow.workspace import Workspace

_DESKTOP_DEVICES = "keyboard", "mouse", "gamepad"  # all are listened to, and their controls come as in "mouse:left"

_ASK = {
    YES: Words("Press your YES switch", "Any key, mouse button, pedal or gamepad button will do. Esc skips this."),
    NO: Words("Press your NO switch", "If you have only one switch, press the same one again."),
    MENU: Words("Have you a third switch? Press it", "It will open the menu. If you have none, press yes or no."),
}


@screen_of(places.BindSwitches)
class BindingView(View):
    def __init__(self, place: places.BindSwitches, state: State, workspace: Workspace) -> None:
        self._place, self._bound, self._once = place, place.bound, place.pressed_once
        self._profile, self._picture = workspace.profile, workspace.image.bare_picture
        super().__init__(Stage.BINDING, self._words())

    def _words(self) -> Words:
        once = self._once
        if not once:
            return _ASK[ROLES[len(self._bound)]]
        if self._is_on_another_device(once):
            hint = f"Press {_name(once)} once more to start again, with it as your YES switch."
            return Words("All switches must be on one device", hint)
        heading = "Only one switch? Press it once more" if once in self._bound else "Press it once more"
        return Words(heading, f"That was {_name(once)}. If it was a mistake, press the right one.")

    def show(self, state: State, screen: Screen) -> Screen:
        """The tiles serve as a test light."""
        pressed = [_name(control) for control in (*self._bound, self._once) if control]
        names = [*pressed, *["…"] * len(ROLES)]
        tiles = tuple(Tile(f"{role.title()}: {name}") for role, name in zip(ROLES, names, strict=False))
        screen = super().show(state, screen)
        return replace(screen, picture=self._picture, tiles=tiles, lit=tuple(range(len(pressed))), progress=None)

    def press(self, state: State, workspace: Workspace, press: SwitchInput, decision: Decision | None) -> Next:
        if not isinstance(press, Pressed):
            return Transition(state)
        control, bound = press.control, self._bound
        if not control:  # a classifier's score says by itself what it means
            return self._finish(state, self._profile.input)
        if "+" in control or not _name(control):  # a profile could not name it
            notice = f"{_name(control) or 'That key'} cannot be used as a switch."
            return Transition(structs.replace(state, notice=notice))
        if control in bound and (control == self._once or len(bound) == 2):  # the person has no further switch
            return self._finish(state, self._spec_for(bound))
        if control != self._once:
            return go(state, structs.replace(self._place, pressed_once=control))
        # Another device starts again, so that a double click on the window cannot lock out the person's own switch.
        bound = (control,) if self._is_on_another_device(control) else (*bound, control)
        if len(bound) == len(ROLES):
            return self._finish(state, self._spec_for(bound))
        return go(state, structs.replace(self._place, bound=bound, pressed_once=""))

    def _finish(self, state: State, spec: Spec) -> Next:
        as_bound = effects.ChangeSettings("work", {"one_switch_on": ""})
        then = places.ChooseTask() if self._place.is_first_start else places.OfferPractice()
        return go(state, then, effects.ChangeInput(spec, keep_device=True), as_bound)

    def _spec_for(self, bound: tuple[str, ...]) -> Spec:
        spec, kind = self._profile.input, self._device_of(bound[0])
        if kind != spec.kind:
            spec = Spec(kind).changed({name: spec.settings[name] for name in Tuning.names() if name in spec.settings})
        names = [control.removeprefix(f"{kind}:") for control in bound]
        kept = {name: value for name, value in spec.settings.items() if name not in ROLES}
        spec = replace(spec, settings=kept | dict(zip(ROLES, names, strict=False)))
        if len(names) > 1:
            return spec.changed({"scheme": "two"})
        had_two = Tuning.of(self._profile.input.settings).scheme == "two"
        return spec.changed({"scheme": "scan", "scan": FIRST_SCAN}) if had_two else spec

    def _is_on_another_device(self, control: str) -> bool:
        return bool(self._bound) and self._device_of(control) != self._device_of(self._bound[0])

    def _device_of(self, control: str) -> str:
        own = self._profile.input.kind
        return control.partition(":")[0] if own in _DESKTOP_DEVICES else own


def _name(control: str) -> str:
    return control.removeprefix("keyboard:").replace(":", " ").replace("return", "enter").title()
