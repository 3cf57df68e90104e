"""`ellipselex icon`: starting with no terminal."""

import os
from typing import Annotated

import typer

from ellipselex.errors import EllipselexError
from ellipselex_ui.console import say, tell

_MOVE_FILES = "HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE", "ELLIPSELEX_PROFILES"


def icon(
    profile_name: Annotated[
        str | None, typer.Option("--profile", metavar="NAME", help="Whose icon it is. Each person can have one.")
    ] = None,
    at_login: Annotated[bool, typer.Option("--at-login", help="Also start EllipseLex at log-in.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the icons, and the start at log-in.")] = False,
) -> None:
    """Put an icon on the desktop and in the Start menu, which goes back to your last pictures."""
    if remove and at_login:
        raise EllipselexError("give --remove or --at-login; with neither, the icons stay and the start at log-in goes")

    from ellipselex_ui.desktop_icons import make_icons, remove_icons
    from ellipselex_ui.profiles import DEFAULT_NAME, Profile
    from ellipselex_ui.workflow.last_run import remember_nearby_output

    profile = Profile.named(profile_name or DEFAULT_NAME)
    if remove:
        tell("\n".join(f"removed {path}" for path in remove_icons(profile.title)) or "there were no icons")
        return
    remember_nearby_output(profile)
    for path in make_icons(profile.title, ["--profile", profile_name] if profile_name else [], at_login=at_login):
        tell(f"made {path}")
    if names := [name for name in _MOVE_FILES if os.environ.get(name)]:
        say(f"an icon does not see this terminal's variables; set {' and '.join(names)} for your whole account too")
