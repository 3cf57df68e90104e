"""Between objects: the whole picture with its saved objects, and all that can be done from there."""

import dataclasses

from msgspec.structs import replace

from ellipselex_ui.workflow import effects, places, transitions
from ellipselex_ui.workflow.menu import Menu, Option
from ellipselex_ui.workflow.menu_search import Stake
from ellipselex_ui.workflow.screen import Stage
from ellipselex_ui.workflow.state import Labelling, State
from ellipselex_ui.workflow.transitions import back_to_work, go
from ellipselex_ui.workflow.view import screen_of
from ellipselex_ui.workflow.workspace import Workspace

_NEWCOMERS_DETOURS = 0.3  # the share of choices that the weights below give to all but the first two options
_HABIT_STEP, _FEWEST_DETOURS = 0.15, 0.15


@screen_of(places.MainMenu)
def main_menu(place: places.MainMenu, state: State, workspace: Workspace) -> Menu:
    """The two likeliest options come first: more work on this picture, and going on from it."""
    image = workspace.image
    advice = "The saved objects are marked." if state.labelling else "Take your time to look at the picture."
    hint = f"{state.news} {advice}".strip()
    state = replace(state, export_report="")  # it has been seen once any option is taken
    take_up = back_to_work(state, effects.TakeUp())
    if workspace.has_next:
        then = transitions.next_image(state, workspace)
        onward = Option("next", "Next picture", then, 0.3, question="Go on to the next picture?")
    else:
        onward = Option("finish", "Finish", go(state, places.ConfirmFinishing()), 0.3, question="Are you finished?")
    finished = back_to_work(state, effects.MarkFinished(), effects.OpenImage(image.index + 1, "next"))
    if state.labelling:
        select = Option(
            "select", "Select it", back_to_work(state, effects.Begin()), 0.5, question="Is anything missing?"
        )
        done = Option("done", "Nothing is missing", finished, 0.35, stake=Stake.SURE, question="Finish this picture?")
        again = Option("label-all", "Proposals again", back_to_work(replace(state, labelling=Labelling())), 0.015)
        unfinished = dataclasses.replace(onward, weight=0.02, stake=Stake.SURE)
        leading = [select, done, *_for_last_object(state, workspace), unfinished, *[again] * workspace.options.proposes]
    else:
        first, *second = _ways_to_begin(state, workspace)
        leading = [first, onward, *_for_last_object(state, workspace), *second]
    previous = transitions.open_image(state, image.index - 1, "previous")
    options = [
        *leading,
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
        not (image.objects or state.labelling)
        and Option(
            "empty", "Nothing to select", finished, 0.01, stake=Stake.SURE, question="Is there nothing to select here?"
        ),
    ]
    return Menu(Stage.READY, "What next?", _by_habit([each for each in options if each], state), hint=hint)


def _by_habit(options: list[Option], state: State) -> list[Option]:
    """Weigh all but the first two options by how often the person has lately taken any of them.

    Someone who seldom does is then asked about the first two again soon after a wrong no, and confirms less often.
    """

    def weighed(option: Option, *, is_detour: bool) -> Option:
        lately = (1 - _HABIT_STEP) * state.detours + _HABIT_STEP * is_detour / _NEWCOMERS_DETOURS
        then = option.then._replace(state=replace(option.then.state, detours=min(max(lately, _FEWEST_DETOURS), 1)))
        return dataclasses.replace(option, then=then, weight=option.weight * (state.detours if is_detour else 1))

    return [weighed(option, is_detour=index > 1) for index, option in enumerate(options)]


def _ways_to_begin(state: State, workspace: Workspace) -> list[Option]:
    """Selecting one object and labelling everything. The one that the person took last comes first."""
    image, begin = workspace.image, back_to_work(replace(state, labels_all=False), effects.Begin())
    if image.objects:
        select = Option("select", "Another object", begin, 0.45, question="Select another object here?")
    else:
        select = Option("select", "Select an object", begin, 0.55, question="Ready to select an object?")
    if workspace.options.task == "cutout":
        return [dataclasses.replace(select, question=f"Cut {'something else' if image.objects else 'something'} out?")]
    then = back_to_work(replace(state, labelling=Labelling(), labels_all=True, news=""))
    label_all = Option("label-all", "Label everything", then, 0.55, question="Label everything in this picture?")
    is_preferred = workspace.options.labels_all_at_first if state.labels_all is None else state.labels_all
    if is_preferred and not workspace.store.is_finished(image.scene):
        return [label_all, dataclasses.replace(select, weight=0.14)]
    return [select, dataclasses.replace(label_all, weight=0.08 if workspace.options.proposes else 0.02)]


def _for_last_object(state: State, workspace: Workspace) -> list[Option]:
    """Short ways to what is likeliest to be wanted with the last object: another label, another part, or a use."""
    image = workspace.image
    if (latest := image.find(state.labelled_id)) and not latest.removed:
        rename, question = go(state, places.LabelList(latest.id)), f"Is “{latest.label}” the wrong label?"
        return [Option("rename", "Rename it", rename, 0.08, question=question)]
    if workspace.options.task == "cutout" and image.objects:
        add = back_to_work(state, effects.Begin(image.objects[-1].id, mend=True), effects.ChangeCutout("add"))
        use = go(state, places.UseCutout(image.objects[-1].id))
        return [
            Option("add", "Add to the cut-out", add, 0.16, question="Add another object to your last cut-out?"),
            Option("use", "Use the cut-out", use, 0.08, question="Do something more with your last cut-out?"),
        ]
    return []
