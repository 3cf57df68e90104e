"""Make the README's animation, from a real job on a bundled sample.

    python benchmarks/animation.py

A simulated person cuts out the model shuttle with the default settings, gets one answer wrong, and makes a sticker.
Their true mask is SAM's for a box around it. Every screen that takes a press is shown, for a fixed time.
"""

from collections.abc import Iterator

from screenshot import ASTRONAUT, HAND, IMAGES, at_rest, painted, started, wanting

from ellipselex.error_model import Answer
from ellipselex_devices.signals import NO, YES
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Screen, Stage

WRONG_ANSWER = 3
SIZE = (840, 504)
READING, PRESSING, ADMIRING = 1300, 350, 2500  # milliseconds


def moments() -> Iterator[tuple[Screen, Answer | None, int]]:
    """Each screen, the switch that is lit on it, and how long it stays."""
    person, likes_stickers = wanting("shuttle", task="cutout"), Profile().changed("work", {"last_use": "sticker"})
    with started(ASTRONAUT, RunOptions(task="cutout"), likes_stickers) as workflow:
        while (screen := at_rest(workflow)).stage is not Stage.READY:
            is_question = screen.stage is Stage.ASKING
            yes = not is_question or person.answer(screen.question) != (len(screen.answers) + 1 == WRONG_ANSWER)
            yield screen, None, READING if is_question else ADMIRING
            yield screen, Answer(yes), PRESSING
            HAND.press(workflow, YES if yes else NO)
        yield screen, None, ADMIRING


def main() -> None:
    painter, shown = Painter(), list(moments())
    first, *rest = (painted(painter, SIZE, screen, lit) for screen, lit, _ in shown)
    times = [milliseconds for *_, milliseconds in shown]
    first.save(IMAGES / "selecting.webp", save_all=True, append_images=rest, duration=times, quality=70)
    print(f"{len(shown) // 2} presses")


if __name__ == "__main__":
    main()
