"""`select` with `--once`, a camera or a video."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ellipselex_devices.listener import Listener
from ellipselex_ui.picking.result import Picked
from ellipselex_ui.picking.session import PickSession
from ellipselex_ui.picking.sources import live_source
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow.options import RunOptions


def pick_in_window(
    sources: Sequence[Path],
    out: Path,
    options: RunOptions,
    profile: Profile,
    listener: Listener,
    markers: str | None,
    *,
    once: bool,
) -> Picked | None:
    """Gives the first object that the person accepts. Without `once`, a camera or a video goes on until they quit."""
    if live_source(sources[0]) is None:
        options = replace(options, models=replace(options.models, low_memory=True))  # for saving a large picture
        with PickSession(options, profile, listener, out=out, markers=markers, files=sources) as session:
            return session.pick_in_files()
    with PickSession(options, profile, listener, out=out, markers=markers) as session:
        while not session.has_quit:
            if (picked := session.pick(sources[0])) and once:
                return picked
    return None
