"""The settings that a person can change for themselves."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ellipselex_ui.first_start import practice
from ellipselex_ui.first_start.binding import Binding
from ellipselex_ui.job.screen import Stage
from ellipselex_ui.menus.menu import Menu, Option
from ellipselex_ui.menus.search import Stake
from ellipselex_ui.profiles import Profile

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

_TEXT_SIZES = 1.0, 1.25, 1.5, 2.0
_PACE_STEP = 1.25
_PACES = {"scan": (0.5, 60.0), "wait": (2.0, 600.0)}  # the least and the most seconds


def menu(job: "Job") -> Menu:
    profile = job.profile
    display, sound, pace = profile.display, profile.sound, "scan" if job.scanning else "wait"
    seconds, (least, most) = getattr(profile.tuning, pace), _PACES[pace]
    larger = next((size for size in _TEXT_SIZES if size > display.text_size), _TEXT_SIZES[0])

    def change(changed: Profile) -> None:
        job.change_profile(changed)
        job.show(menu(job))

    def option(name: str, question: str, changed: Profile) -> Option:
        return Option(name, partial(change, changed), 0.06, question=question)

    def switch(table: str, name: str) -> Option:
        settings, said = getattr(profile, table), name.replace("_", " ")
        on = getattr(settings, name)
        changed = replace(profile, **{table: replace(settings, **{name: not on})})
        return option(f"{said.capitalize()}: {'on' if on else 'off'}", f"Turn {said} {'off' if on else 'on'}?", changed)

    def paced(name: str, factor: float) -> Option:
        new = f"{min(max(seconds * factor, least), most):.3g}" if seconds else f"{type(profile.tuning).wait:g}"
        said = "Scan" if job.scanning else "Menu after"
        return option(
            f"{name} ({new} s)", f"{said} {new} seconds?", replace(profile, input=profile.input.changed({pace: new}))
        )

    options = [
        Option("Go back", job.go_back, 0.4, question="Leave the settings?"),
        paced("Slower", _PACE_STEP),
        paced("Faster", 1 / _PACE_STEP),
        option(
            f"Text size: {display.text_size:.0%}",
            f"Make the text {larger:.0%}?",
            replace(profile, display=replace(display, text_size=larger)),
        ),
        *(switch("display", name) for name in ("high_contrast", "reduced_motion", "full_screen")),
        *(switch("sound", name) for name in vars(sound)),
        switch("work", "next_by_itself"),
        Option("Practise", partial(practice.offer, job), 0.03),
        Option("Set up switches", lambda: job.enter(Binding(job)), 0.03, stake=Stake.SURE),
    ]
    return Menu(Stage.SETTINGS, "Settings", options, hint=f"They are kept in {profile.path}" if profile.path else "")
