"""The list of labels, in the order of the alphabet. The likeliest are lit first."""

from dataclasses import replace

from ellipselex_ui.workflow import labelling, places
from ellipselex_ui.workflow.menu import Menu, Option, way_out, with_list
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace

_ROOM = 84  # labels that fit in the window with text of the usual size
_MOST_LIKELY = 6  # labels that also stand before a list that has to be folded


@screen_of(places.LabelList)
def labels(place: places.LabelList, state: State, workspace: Workspace) -> Menu | Next:
    saved_id = place.saved_id
    if not (picture := labelling.picture_of(workspace, saved_id)):
        return back_to_work(state)
    if place.has_declined:
        ranked = labelling.other_labels(state, workspace, saved_id)
    else:
        ranked = labelling.ranked_labels(state, workspace)
    options = [
        Option(
            f"label:{name}",
            name,
            labelling.apply_label(state, workspace, saved_id, name),
            weight,
            stake=Stake.LABEL,
            question=f"Label it “{name}”?",
        )
        for name, weight in ranked
    ]
    room = int(_ROOM / workspace.profile.display.text_size**2)
    least, is_folded = options[-1].weight, len(options) + 2 > room
    likely = [option for option in options[:_MOST_LIKELY] if is_folded and option.weight > 1.5 * least]
    repeated = [replace(option, weight=least) for option in likely]
    by_name = sorted([*repeated, *options[len(likely) :]], key=lambda option: option.name.casefold())
    spell = way_out(go(state, places.Spelling(saved_id)), options, "new", "New label")
    back = way_out(go(state, places.ObjectMenu(saved_id) if saved_id else places.CutoutReview()), options)
    if not place.has_declined:  # the person has just accepted the outline
        back = replace(back, weight=back.weight / 5)
    menu = Menu(Stage.LABELS, "Choose a label", [*likely, spell, back], picture=picture, grid=True)
    return with_list(state, menu, by_name, room, at=len(likely))
