"""The earlier versions of a cut-out, each shown large in its turn, to go back to one."""

from functools import partial

from ellipselex.geometry import Patch
from ellipselex_ui.workflow import effects, places
from ellipselex_ui.workflow.effects import Effect
from ellipselex_ui.workflow.labelling import picture_of
from ellipselex_ui.workflow.menu import Menu, Option, way_out, with_list
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Cutout, CutoutPicture, Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace

_ROOM = 8  # options beside the large picture
_OLDER = 0.6  # the weight of a version relative to the next. It is low enough to have each offered by itself.


@screen_of(places.Versions)
def versions(place: places.Versions, state: State, workspace: Workspace) -> Menu | Next:
    scene, options = workspace.image.scene, []
    earlier = _of_saved(place.saved_id, workspace) if place.saved_id else _of_selection(workspace)
    for age, (patch, effect) in enumerate(reversed(earlier)):
        if cutout := Cutout.of(scene, patch):
            number = len(earlier) - age
            option = Option(
                f"version:{number}",
                f"Version {number}",
                back_to_work(state, effect),
                _OLDER ** min(age, _ROOM),
                stake=Stake.SURE if place.saved_id else Stake.LIGHT,
                question=f"Go back to this one, version {number}?",
                short=str(number),
                thumbnail=partial(getattr, cutout, "pixels"),
                picture=CutoutPicture(scene, cutout),
            )
            options.append(option)
    if not (options and (picture := picture_of(workspace, place.saved_id))):
        return back_to_work(state)
    back = go(state, places.ObjectMenu(place.saved_id) if place.saved_id else places.CutoutReview())
    keep = way_out(back, options, name="Keep the latest")
    menu = Menu(Stage.VERSIONS, "Choose a version", [keep], hint="The later ones are kept too.", picture=picture)
    return with_list(state, menu, options, _ROOM)


def _of_selection(workspace: Workspace) -> list[tuple[Patch, Effect]]:
    return [(patch, effects.ChangeCutout(index)) for index, patch in enumerate(workspace.current_selection.versions)]


def _of_saved(saved_id: str, workspace: Workspace) -> list[tuple[Patch, Effect]]:
    """The distinct masks that a saved object has had, but its present one."""
    if not (saved := workspace.image.find(saved_id)):
        return []
    distinct = {
        str(each.geometry): each for each in workspace.store.revisions(saved) if each.geometry != saved.geometry
    }
    return [
        (each.patch(), effects.ChangeObject(saved_id, "revert", revision=each.revision)) for each in distinct.values()
    ]
