"""Make the README's animation, from a real job on a bundled sample.

    python benchmarks/animation.py

A simulated person with the default settings makes stickers of the astronaut and of the model shuttle, and gets one
answer wrong. Their true masks are SAM's for boxes around the two. Every screen that takes a press is shown.
"""

from collections.abc import Iterator

from screenshot import ASTRONAUT, HAND, IMAGES, at_rest, painted, started, wanting

from ellipselex.error_model import Answer
from ellipselex_devices.signals import NO, YES
from ellipselex_ui.profiles import Profile
from ellipselex_ui.window.painter import Painter
from ellipselex_ui.workflow.options import RunOptions
from ellipselex_ui.workflow.screen import Screen, Stage

WRONG_ANSWERS = {"astronaut": None, "shuttle": 2}  # each object, and the number of the answer that goes wrong
SIZE = (840, 504)
READING, PRESSING, ADMIRING = 1300, 350, 2500  # milliseconds


def moments() -> Iterator[tuple[Screen, Answer | None, int]]:
    """Each screen, the switch that is lit on it, and how long it stays."""
    with started(ASTRONAUT, RunOptions(task="cutout"), Profile().changed("work", {"last_use": "sticker"})) as workflow:
        for name, wrong in WRONG_ANSWERS.items():
            person = wanting(name, task="cutout")
            while True:
                is_question = (screen := at_rest(workflow)).stage is Stage.ASKING
                yes = not is_question or person.answer(screen.question) != (len(screen.answers) + 1 == wrong)
                yield screen, None, READING if is_question else ADMIRING
                yield screen, Answer(yes), PRESSING
                HAND.press(workflow, YES if yes else NO)
                if screen.stage is Stage.USES:
                    break
        yield workflow.screen, None, ADMIRING


def main() -> None:
    painter, shown = Painter(), list(moments())
    first, *rest = (painted(painter, SIZE, screen, lit) for screen, lit, _ in shown)
    times = [milliseconds for *_, milliseconds in shown]
    first.save(IMAGES / "selecting.webp", save_all=True, append_images=rest, duration=times, quality=70)
    print(*(screen.words.heading for screen, lit, _ in shown if lit), sep="\n")


if __name__ == "__main__":
    main()
