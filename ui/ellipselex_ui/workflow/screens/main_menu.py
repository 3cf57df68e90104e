"""Between objects: the whole picture with its saved objects, and all that can be done from there."""

from msgspec.structs import replace

from ellipselex_ui.workflow import effects, places, transitions
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.MainMenu)
def main_menu(place: places.MainMenu, state: State, workspace: Workspace) -> Menu:
    """The first two options never change places, so that the hands can learn them."""
    image, hint = workspace.image, f"{state.news} Take your time. Pick an object, and keep it in mind.".strip()
    state = replace(state, export_report="")  # it has been seen once any option is taken
    begin, take_up = back_to_work(state, effects.Begin()), back_to_work(state, effects.TakeUp())
    if image.objects:
        select = Option("select", "Another object", begin, 0.45, question="Select another object here?")
    else:
        select = Option("select", "Select an object", begin, 0.55, question="Ready to select an object?")
    if workspace.has_next:
        then = transitions.next_image(state, workspace)
        onward = Option("next", "Next picture", then, 0.3, question="Go on to the next picture?")
    else:
        onward = Option("finish", "Finish", go(state, places.ConfirmFinishing()), 0.3, question="Are you finished?")
    previous = transitions.open_image(state, image.index - 1, "previous")
    empty = back_to_work(state, effects.MarkEmpty(), effects.OpenImage(image.index + 1, "next"))
    options = [
        select,
        onward,
        *_for_last_object(state, workspace),
        workspace.has_unfinished
        and Option("unfinished", "Unfinished object", take_up, 0.12, question="Go back to your unfinished object?"),
        bool(image.objects or image.removed)
        and Option("change", "Change an object", go(state, places.SavedObjects()), 0.07),
        image.index > 0 and Option("previous", "Previous picture", previous, 0.04),
        Option("pause", "Pause", go(state, places.Paused()), 0.025),
        len(workspace.queue.paths) > 1
        and Option("pictures", "Choose a picture", go(state, places.PictureList()), 0.02),
        Option("folders", "Choose a folder", go(state, places.Folders()), 0.015),
        Option("export", "Export", go(state, places.ExportFormats()), 0.01),
        Option("settings", "Settings", go(state, places.SettingsMenu()), 0.04),
        Option("quit", "Quit", go(state, places.ConfirmQuitting()), 0.01),
        not image.objects
        and Option(
            "empty", "Nothing to select", empty, 0.01, stake=Stake.SURE, question="Is there nothing to select here?"
        ),
    ]
    return Menu(Stage.READY, "What next?", options, hint=hint)


def _for_last_object(state: State, workspace: Workspace) -> list[Option]:
    """A short way to the likeliest change: to a label that was only a guess, or to a cut-out of several objects."""
    image = workspace.image
    if (guessed := image.find(state.guessed_id)) and not guessed.removed:
        rename, question = go(state, places.LabelList(guessed.id)), f"Is “{guessed.label}” the wrong label?"
        return [Option("rename", "Rename it", rename, 0.13, question=question)]
    if workspace.options.task == "cutout" and image.objects:
        add = back_to_work(state, effects.Begin(image.objects[-1].id, mend=True), effects.ChangeCutout("add"))
        return [Option("add", "Add to the cut-out", add, 0.13, question="Add another object to your last cut-out?")]
    return []
