"""What can be done with one saved object, and the question before it is removed."""

from msgspec.structs import replace

from ellipselex.coco.documents import DEFAULT_LABEL
from ellipselex.store import SavedObject
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.changing import changes
from ellipselex_ui.workflow.labelling import picture_of
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.ObjectMenu)
def object_menu(place: places.ObjectMenu, state: State, workspace: Workspace) -> Menu | Next:
    saved, picture = workspace.image.find(place.saved_id), picture_of(workspace, place.saved_id)
    if not (saved and picture):
        return back_to_work(state)
    back = Option("back", "Go back", back_to_work(state), 0.1)
    if saved.removed:
        restore = back_to_work(state, effects.ChangeObject(saved.id, "restore"))
        pair = [Option("restore", "Bring it back", restore, 0.1, stake=Stake.SURE), back]
        return Menu(Stage.OBJECT, f"Bring back {_name(saved)}?", pair, picture=picture)
    has_versions = len({str(each.geometry) for each in workspace.store.revisions(saved)}) > 1
    relabel = go(replace(state, guesses=workspace.guesses(picture.cutout)), places.LabelList(saved.id))
    options: list[Option | bool] = [
        *changes(state, effects.Begin(saved.id, mend=True), task=workspace.options.task),
        has_versions and Option("versions", "An earlier version", go(state, places.Versions(saved.id)), 0.1),
        Option(
            "use", "Use it", go(state, places.UseCutout(saved.id)), 0.06, question="Copy it, or make a picture of it?"
        ),
        Option("label", "Change its label", relabel, 0.3 if workspace.options.task == "label" else 0.02),
        Option("remove", "Remove it", go(state, places.ConfirmRemoving(saved.id)), 0.12),
        back,
    ]
    return Menu(Stage.OBJECT, f"Change {_name(saved)}", options, hint=f"This is {_name(saved)}.", picture=picture)


@screen_of(places.ConfirmRemoving)
def confirm_removing(place: places.ConfirmRemoving, state: State, workspace: Workspace) -> Menu | Next:
    if not (saved := workspace.image.find(place.saved_id)):
        return back_to_work(state)
    remove = back_to_work(state, effects.ChangeObject(saved.id, "remove"))
    options = [Option("remove", "Remove it", remove, stake=Stake.SURE), Option("back", "Keep it", back_to_work(state))]
    hint, picture = "You can bring it back later.", picture_of(workspace, saved.id)
    return Menu(Stage.REMOVE, f"Remove {_name(saved)}?", options, hint=hint, picture=picture)


def _name(saved: SavedObject) -> str:
    return f"cut-out {saved.number}" if saved.label == DEFAULT_LABEL else f"object {saved.number}, “{saved.label}”"
