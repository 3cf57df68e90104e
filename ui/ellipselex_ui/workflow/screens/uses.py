"""What can be done with a saved cut-out, each with a preview of its result."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ellipselex.errors import EllipselexError
from ellipselex.images import reduced
from ellipselex.uses.names import parsed
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.engine import Transition
from ellipselex_ui.workflow.handlers.uses import after_uses
from ellipselex_ui.workflow.labelling import picture_of
from ellipselex_ui.workflow.menu import Menu, Option, way_out
from ellipselex_ui.workflow.screen import Screen, ScreenPicture, Stage, Tile
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.use_previews import UsePreviews
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace

# Each use's name in the menu, its question, and its weight while it is not the first.
_USES = {
    "crop": ("Save in Pictures", "Save the cut-out in your Pictures?", 0.09),
    "copy": ("Copy it", "Copy the cut-out, to paste it elsewhere?", 0.09),
    "sticker": ("Sticker", "Save it as a sticker?", 0.04),
    "blur": ("Blurred background", "Save it with its background blurred?", 0.03),
    "hide": ("Blur it out", "Save the photograph with this blurred out?", 0.025),
    "grey": ("Grey background", "Save it with its background in black and white?", 0.02),
}
_COLOURS = {
    "white": "white",
    "black": "black",
    "lightblue": "light blue",
    "navy": "navy",
    "pink": "pink",
    "gold": "yellow",
    "green": "green",
    "crimson": "red",
}
_PLAIN = "plain:white"  # the preview of the option that opens the colours
_HINT = "Your cut-out is kept. You can also make something of it, to send or to paste."
_THUMBNAIL = 400  # pixels


@screen_of(places.UseCutout)
def use_cutout(place: places.UseCutout, state: State, workspace: Workspace) -> Menu | Next:
    """The last use comes first, and then the ways out. The plain colours are a range that opens as a menu."""
    saved, picture = workspace.image.find(place.saved_id), picture_of(workspace, place.saved_id)
    if not (saved and picture):
        return back_to_work(state)

    def option(use: str, weight: float) -> Option:
        name, question = _words_of(use)
        return Option(use, name, go(state, place, effects.UseObject(saved.id, use)), weight, question=question)

    def opening(*ranges: int) -> Next:
        return Transition(replace(state, ranges=ranges, menu=None))

    if state.ranges:
        colours = [option(f"plain:{colour}", 5 if colour == "white" else 1) for colour in _COLOURS]
        title, options = "Which colour?", [*colours, way_out(opening(), colours)]
    else:
        first = _last_use(workspace)
        add = back_to_work(state, effects.Begin(saved.id, mend=True), effects.ChangeCutout("add"))
        title = "What shall be done with it?"
        options = [
            option(first, 0.5),
            Option("back", "Go on", after_uses(state, workspace), 0.32, question="Go on without using it?"),
            Option("change", "Change it", go(state, places.ObjectMenu(saved.id)), 0.21, question="Change the cut-out?"),
            Option("add", "Add an object", add, 0.14, question="Add another object to it?"),
            *(option(use, weight) for use, (_, _, weight) in _USES.items() if use != first),
            Option("colours", "Plain background…", opening(0), 0.025, question="Choose a colour for its background?"),
        ]
    return _UsesMenu(title, options, picture, UsePreviews.of(workspace, saved), workspace)


class _UsesMenu(Menu):
    """Shows each preview from when it is ready: small beside its option, and large while that is lit alone."""

    def __init__(
        self,
        title: str,
        options: Sequence[Option],
        picture: ScreenPicture,
        previews: UsePreviews,
        workspace: Workspace,
    ) -> None:
        def is_outdated() -> bool:
            return workspace.image.objects is not objects

        objects = workspace.image.objects  # they are read again when one is finished
        super().__init__(Stage.USES, title, options, hint=_HINT, picture=picture, expired=is_outdated)
        self._previews, self._workspace = previews, workspace
        self._uses = [
            {"back": "", "change": "", "add": "", "colours": _PLAIN}.get(option.id, option.id) for option in options
        ]
        self._pictured: dict[int, Tile] = {}

    def show(self, state: State, screen: Screen) -> Screen:
        screen, pictures = super().show(state, screen), list(map(self._previews.picture, self._uses))
        plain = self._previews.picture("crop") or screen.picture
        for index, (tile, picture) in enumerate(zip(screen.tiles, pictures, strict=True)):
            if picture and index not in self._pictured:
                self._pictured[index] = Tile(tile.name, reduced(picture.pixels, _THUMBNAIL))
        return dataclasses.replace(
            screen,
            tiles=tuple(self._pictured.get(index, tile) for index, tile in enumerate(screen.tiles)),
            items=tuple(item._replace(picture=pictures[item.tiles[0]] or plain) for item in screen.items),
            picture=(len(screen.lit) == 1 and pictures[screen.lit[0]]) or plain,
        )

    def next_chore(self) -> Callable[[], None] | None:
        return self._previews.next_chore(filter(None, self._uses), self._workspace)


def _last_use(workspace: Workspace) -> str:
    with suppress(EllipselexError):  # there is none yet, or someone has mistyped it in the profile
        name, colour = parsed(workspace.profile.work.last_use)
        return f"plain:{colour}" if name == "plain" else name
    return "crop"


def _words_of(use: str) -> tuple[str, str]:
    name, colour = parsed(use)
    if name != "plain":
        return _USES[name][:2]
    colour = _COLOURS.get(colour, colour)
    return f"On {colour}", f"Save it on a plain {colour} background?"
