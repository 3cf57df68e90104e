"""Effects: descriptions of all that the workflow does to the selection, the disk and the profile.

They are plain data. Those still to be done are stored with the state, and are done after a kill, so doing one
twice must be harmless. The code that carries them out is in handlers/.
"""

import operator
from functools import reduce
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct

from ellipselex.arrays import Box
from ellipselex.error_model import Answer
from ellipselex_devices.spec import Spec
from ellipselex_ui.workflow.screen import Stage


class Effect(Struct, frozen=True, tag=True):
    """The base of all effects. By default an effect is quick, and changes only what is in memory."""

    # What the window shows meanwhile. An effect that has it runs only once the draft has been written.
    busy: ClassVar[tuple[Stage, str] | None] = None
    # It cannot be taken back, so it waits until the press is known not to be one of a rapid run. It needs `busy`.
    lasting: ClassVar[bool] = False
    failure: ClassVar[str] = "That did not work"  # begins the notice, if it fails


_SAVING = Stage.SAVING, "Saving…"
_RESUMING = Stage.OPENING, "Picking up where you left off…"


class Begin(Effect, frozen=True):
    """Start selecting a new object, or the replacement for a saved one."""

    replaces: str | None = None
    mend: bool = False  # fix the mask of the object that it replaces


class ChangeCutout(Effect, frozen=True):
    """Begin the next step on the cut-out, give up a part that is being selected, or go back to a version."""

    how: Literal["fix", "add", "subtract", "invert", "abandon"] | int  # a number is an index in `Selection.versions`

    failure = "The cut-out is unchanged"


class LookForFlaws(Effect, frozen=True):
    """Choose the first question of fixing, which takes longer than the others."""

    busy = Stage.CUTTING, "Looking for flaws…"


class Weigh(Effect, frozen=True):
    """Give the selection the answer to the question on show."""

    answer: Answer | int  # in a sweep, the index of the step that was picked
    never_rests: bool = False  # the input cannot wait for the menu, so the menu must come up from time to time


class Undo(Effect, frozen=True):
    """Take the last press's answers back from the selection."""


class CutOut(Effect, frozen=True):
    """Show the cut-out for the person to review, and begin finishing its edges."""

    is_accepted: bool = False  # the person has said yes to it in the questions, so it needs no review

    busy = Stage.CUTTING, "Cutting it out…"


class Save(Effect, frozen=True):
    """Save the cut-out, with the attempt's label."""

    revisions: tuple[str, ...]  # of the picture's objects beforehand. If they differ, the save was done before a kill.
    occasion: Literal["chosen", "quitting", "terminated"] = "chosen"

    busy, lasting, failure = _SAVING, True, "Not saved"


class SetAside(Effect, frozen=True):
    """Keep the unfinished object for later, and stop working on it."""

    busy, lasting = (Stage.SAVING, "Keeping your answers…"), True


class TakeUp(Effect, frozen=True):
    """Go on with the latest object that was set aside in this picture."""

    busy, lasting = _RESUMING, True


class DeleteSetAside(Effect, frozen=True):
    """Delete the file of an object that has been taken up, now that the draft holds it."""

    name: str

    busy, lasting = _RESUMING, True


class Resume(Effect, frozen=True):
    """Rebuild the selection from the log in the draft."""

    busy = _RESUMING


class FinishInterrupted(Effect, frozen=True):
    """Finish the cut-outs, and make the uses, that a run was killed in the middle of."""

    busy = _RESUMING


class Judge(Effect, frozen=True):
    """Give the review the answer to the proposals on show or, with None, take its last answer back."""

    answer: Answer | None
    never_rests: bool = False


class SaveProposals(Effect, frozen=True):
    """Save the objects that the review has accepted, and remove any that it has taken back."""

    busy, lasting, failure = _SAVING, True, "Not saved"


class TakeProposal(Effect, frozen=True):
    """Make the proposal on show, or the near miss with this box, a cut-out that can be renamed and fixed."""

    near_miss: Box | None = None


class ChangeObject(Effect, frozen=True):
    saved_id: str
    change: Literal["relabel", "remove", "restore", "revert"]
    label: str = ""
    revision: int = 0  # whose mask to go back to

    busy, lasting = _SAVING, True


class UseObject(Effect, frozen=True):
    """Copy a saved cut-out, or make a picture from it, in the background."""

    saved_id: str
    use: str

    busy, lasting = _SAVING, True


class MarkFinished(Effect, frozen=True):
    """Record that the picture has nothing more to select. Exports may use it as background if it has no objects."""

    busy, lasting = _SAVING, True


class OpenImage(Effect, frozen=True):
    """Open the queue's picture at this index or, if that cannot be used, the nearest one beyond it."""

    index: int
    direction: Literal["chosen", "next", "previous"] = "chosen"

    busy = Stage.OPENING, "Opening the picture…"


class OpenFolder(Effect, frozen=True):
    """Go through another folder's pictures."""

    path: str

    busy, lasting = (Stage.SEARCHING, "Looking for pictures…"), True


class Export(Effect, frozen=True):
    """Start an export in the background."""

    format: str

    busy, lasting = (Stage.EXPORTING, "Exporting…"), True


class ChangeSettings(Effect, frozen=True):
    """Change some settings in one table of the profile."""

    table: str
    values: dict[str, bool | int | float | str]

    busy, lasting = _SAVING, True


class ChangeInput(Effect, frozen=True):
    """Replace the profile's device and its settings."""

    spec: Spec
    keep_device: bool = False  # write the device to the profile even if `--input` named it only for this run

    busy, lasting = _SAVING, True


class Close(Effect, frozen=True):
    finished: bool = False

    busy, lasting = (Stage.SAVING, "Closing…"), True


# Keep this last: an effect that is defined after it could not be loaded from a draft.
if TYPE_CHECKING:
    AnyEffect = Effect
else:  # msgspec decodes a tagged union, and not a base class
    AnyEffect = reduce(operator.or_, Effect.__subclasses__())
