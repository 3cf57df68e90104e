"""The wording of questions and notices that several screens share."""

from ellipselex.base_scene import BaseScene
from ellipselex.decoders.guided.probes import ONE_OF_THESE
from ellipselex.models.settings import DEFAULT_SAM
from ellipselex.questions import Kind, Question
from ellipselex_devices.tuning import Tuning
from ellipselex_ui.workflow.order_steps import STEP_OF_LETTER
from ellipselex_ui.workflow.screen import Words

NO_MODELS = "No model could be downloaded, so outlines are rougher (GrabCut). Online, run “ellipselex fetch”."
NO_DETECTOR = "The detector could not be downloaded, so objects take more answers. Online, run “ellipselex fetch”."
RAPID_PRESSES = "Answers came faster than the questions can be read, so they were taken back. Is a switch stuck?"
FAILED = "The work on this picture failed"
RESTED = "Take your time. Your answer will count. For the menu, answer no."
EMPTY_MASK = "Nothing is selected yet, so there is nothing to save."

_BY_KIND: dict[Kind, tuple[str, str, str]] = {
    "most": ("A rough guess will do. Later answers make up for a wrong one.", "Mostly clear", "Mostly striped"),
    "any": ("Even a small part counts.", "Some of it is clear", "All of it is striped"),
    "point": ("The dot is inside the small ring, between the arrows.", "On my object", "Not on my object"),
    "match": ("Look at the clear shape. It need not be perfect yet.", "That is it", "Something else, or far off"),
    "order": ("", "It comes out clear", "It comes out striped"),
    "objects": (
        "Each clear shape should be one whole object. One may come again, to be sure.",
        "All are right",
        "One or more is wrong",
    ),
    "missing": (
        "Green is in your cut-out already. Look at what is clear.",
        "A part is left out",
        "Nothing is left out here",
    ),
    "extra": (
        "Look inside the pink line. The chequered part is left out.",
        "Something else is there",
        "Only my object",
    ),
    "better": ("Look at the ringed place.", "The new one", "The old one"),
}
_ONE_OBJECT = "The clear shape should be one whole object. It may come again, to be sure.", "It is right", "It is wrong"
_ONE_OF_THESE = "Look at the clear shapes.", "It is one of them", "None of them"

_BY_ORDER_STEP = (
    "If its middle is in the dotted area, go on to step 2.",
    "But first: if its middle is not in the small box, answer by step 1. If it points along the dots, go on to step 3.",
    "But first: if step 1 or 2 does not come out dotted, answer by that step. If it ends in the dots, go on to step 4.",
    "But first: if step 1, 2 or 3 does not come out dotted, answer by the first such step.",
)

_SWEEPS = {
    "most": "Press once most of your object is clear",
    "any": "Press once any part of your object is clear",
    "missing": "Press once the part that is left out is clear",
    "extra": "Press once something else is inside the pink line",
}


def of_question(question: Question, *, sweep: bool = False) -> Words:
    # The window veils all but the marked area. People would take "marked" to mean the stripes.
    heading = question.text.replace("marked area", "clear area")
    hint, yes, no = _BY_KIND[question.kind]
    if len(question.object_patches) == 1:
        hint, yes, no = _ONE_OBJECT
    if question.text == ONE_OF_THESE:
        hint, yes, no = _ONE_OF_THESE
    if question.kind == "order":
        hint = _BY_ORDER_STEP[STEP_OF_LETTER[question.focus]]
    if sweep:
        heading, hint, yes, no = (
            _SWEEPS[question.kind],
            "The area grows. If no step will do, take None.",
            "",
            "",
        )
    return Words(heading, hint, yes, no)


def how_to_reach_menu(tuning: Tuning) -> str:
    """Tells how to reach the menu with this input."""
    if tuning.scheme == "scan":
        return f"The scan takes {tuning.scan:g} s a step. To undo, pause or quit, press when Menu lights up."
    if tuning.wait and not tuning.respond:
        return f"To undo, pause or quit, give no answer for {tuning.wait:g} seconds, and then answer no."
    return "To undo, pause or quit, use the menu that comes up from time to time."


def saved_summary(count: int, folder: object) -> str:
    if not count:
        return "Nothing was saved."
    return f"{count} object{'s' if count > 1 else ''} saved in {folder}"


def of_models(scene: BaseScene) -> str:
    """The notice that says why a model is not in use. Empty if all are."""
    if scene.missing:
        return NO_MODELS if DEFAULT_SAM in scene.missing else NO_DETECTOR
    return "The models failed on this picture, so its outlines are rougher (GrabCut)." if scene.notice else ""


def model_status(download: tuple[int, int] | None) -> str:
    if download is None:
        return "The model is looking at the picture…"
    done, total = (round(size / 1e6) for size in download)
    return f"Downloading a model, this once: {done} of {total} MB" if total else "Downloading a model, this once…"
