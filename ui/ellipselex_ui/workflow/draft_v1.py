"""Reads version 1 of the draft, which 0.3.0 wrote."""

from typing import Any

import msgspec

from ellipselex.error_estimates import ErrorEstimates
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.state import Attempt, RunPosition, State

# Version 1 kept a place in the menus as the captions of the options that had led there.
_PLACES: dict[str, places.Place] = {
    "Another label": places.LabelList(),
    "Pause": places.Paused(),
    "Settings": places.SettingsMenu(),
    "Quit": places.ConfirmQuitting(),
    "Finish": places.ConfirmFinishing(),
    "Change an object": places.SavedObjects(),
    "Choose a picture": places.PictureList(),
    "Choose a folder": places.Folders(),
    "Export": places.ExportFormats(),
}
_PLACES_ASIDE: dict[str, places.Place] = {"menu": places.QuestionMenu(is_unasked=True), "keep on": places.KeepWorking()}


class _Flags(msgspec.Struct):
    aside: str  # the screen that had come before the questions
    accepted: bool  # the object was being saved


class _Draft(msgspec.Struct):
    revisions: list[str]  # the file names of the picture's records
    profile: str
    trust: ErrorEstimates
    attempt: dict[str, Any] | None
    trail: list[tuple[str, str]]  # each menu's stage, and the caption of the option taken in it


def state_from_v1(fields: dict[str, Any]) -> tuple[State, tuple[Effect, ...]]:
    """The state and the pending effects. A choice that was half made in a menu starts again."""
    draft, pending = msgspec.convert(fields, _Draft), list[Effect]()
    attempt = None
    place: places.Place = places.Closed()  # 0.3.0 resumed from the main menu as it did after quitting
    if draft.attempt:
        attempt, flags = msgspec.convert(draft.attempt, Attempt), msgspec.convert(draft.attempt, _Flags)
        place = _PLACES_ASIDE.get(flags.aside, places.CurrentWork())
        if flags.accepted:
            pending.append(effects.Save(tuple(name.removesuffix(".json") for name in draft.revisions)))
    for stage, caption in draft.trail:
        place = _after(place, stage, caption)
    position = msgspec.convert(fields, RunPosition)
    return State(position=position, place=place, attempt=attempt, person=draft.profile, errors=draft.trust), (*pending,)


def _after(place: places.Place, stage: str, caption: str) -> places.Place:
    """Where an option led. Inside the lists of objects, pictures and folders, the place stays at the list's top."""
    if stage in ("READY", "MENU", "REVIEW"):
        return _PLACES.get(caption, place)
    if isinstance(place, places.LabelList) and caption == "New label":
        return places.Spelling()
    if not isinstance(place, places.Spelling):
        return place
    if caption == "Go back":
        return places.LabelList()
    edits = {"Delete": place.text[:-1], "Space": f"{place.text} "}
    return places.Spelling(text=edits.get(caption, place.text + caption if len(caption) == 1 else caption))
