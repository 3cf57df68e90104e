"""A finished cut-out, as it will be saved, and the ways to change it first."""

from dataclasses import replace

from ellipselex_ui.workflow import labelling, places, transitions
from ellipselex_ui.workflow.changing import changes
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import State
from ellipselex_ui.workflow.transitions import Next, back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace


@screen_of(places.CutoutReview)
def review(place: places.CutoutReview, state: State, workspace: Workspace) -> Menu | Next:
    if not (picture := workspace.cutout):
        return back_to_work(state)
    selection, attempt = workspace.current_selection, state.current_attempt
    is_refused = bool(state.labelling) and selection.stage == "fix" and not (attempt.has_work or attempt.replaces)
    if labelling.is_settled(state, workspace):
        title, save = "Save this cut-out?", labelling.save_unasked(state, workspace)
        saving = [Option("save", "Save it", save, 0.8, stake=Stake.SURE, question=title)]
    else:
        label = labelling.ranked_labels(state, workspace)[0].name
        title, save = f"Save this cut-out as “{label}”?", transitions.save(state, workspace, label)
        relabel = go(state, places.LabelList())
        saving = [
            Option("save", f"Save as “{label}”", save, 0.58, stake=Stake.SURE, question=title),
            Option("label", "Another label", relabel, 0.22, question="Save it with another label?"),
        ]
    if is_refused:  # it is a proposal that the person has turned down as it is
        saving[0] = replace(saving[0], weight=0.04)
    has_more = selection.stage != "fix"  # fixing again is the way to more of its questions
    options = [
        *saving,
        has_more and Option("more", "More questions", transitions.decline_cutout(state), 0.1),
        *changes(state, task=workspace.options.task, weight=0.15 if is_refused else 0.07),
        bool(selection.versions) and Option("versions", "An earlier version", go(state, places.Versions()), 0.03),
        Option("leave", "Leave this object", transitions.leave_object(state), 0.015, stake=Stake.SURE),
    ]

    def has_new_edges() -> bool:
        return workspace.cutouts.best(selection) is not picture.cutout

    hint = "The chequered part will be transparent."
    return Menu(Stage.REVIEW, title, options, hint=hint, picture=picture, expired=has_new_edges)
