"""The keys that work beside any device, for an assistant or for whoever has more than two."""

import pygame

from ellipselex.error_model import Answer
from ellipselex_devices.signals import MENU, YES
from ellipselex_devices.sources.desktop import KEYS, is_for_the_desktop, key_name
from ellipselex_ui.workflow.screen import (
    CANNOT_TELL,
    OUTLAST_THE_MENU_SWITCH,
    SETTING_UP,
    Command,
    Input,
    Screen,
    Stage,
)

_MEANINGS: dict[str, Input] = {
    **{key: Command.MENU if role == MENU else Answer(role == YES) for key, role in KEYS.items()},
    "c": CANNOT_TELL,
    **dict.fromkeys(("backspace", "u", "z"), Command.UNDO),
    "s": Command.SAVE,
    "pagedown": Command.NEXT,
    **dict.fromkeys(("escape", "q"), Command.QUIT),
}
ASSISTANT_KEYS = _MEANINGS.keys()


def key_hints(screen: Screen) -> list[tuple[str, str]]:
    """The keys that do something on a screen, each with a word for what it does."""
    if screen.stage is Stage.CLOSED:
        return []
    if screen.stage in SETTING_UP:
        return [("Esc", "skip")]
    unsure = [("C", "can't tell")] if screen.stage is Stage.ASKING else []
    if screen.target:
        return [*unsure, ("PgDn", "next target"), ("Esc", "quit")]
    asked = screen.stage in (Stage.ASKING, Stage.REVIEW)
    back = "U" if screen.stage in OUTLAST_THE_MENU_SWITCH else "M", "back"
    own = [("M", "menu"), ("U", "undo"), *unsure, ("S", "save now")] if asked else [back]
    return [*(own if screen.stage is not Stage.READY else []), ("PgDn", "next picture"), ("Esc", "quit")]


def input_for(event: pygame.Event) -> Input | None:
    """The input that an assistant's key or the close button gives. pygame drops a held key's repeats."""
    if event.type == pygame.QUIT:
        return Command.QUIT
    if event.type != pygame.KEYDOWN:
        return None
    given = _MEANINGS.get(key_name(event))
    return None if key_name(event) in KEYS and is_for_the_desktop(event) else given
