"""The window's part of timings.py: the real `ellipselex select`, with a thread that presses keys in it.

    python benchmarks/timings_window.py LAUNCHED_AT cup ARGUMENT...

`cup` needs `--label` among the arguments, or its first yes would label everything.

A wait lasts from when a press was due until the next screen that takes one has been drawn. It prints seconds as JSON.
"""

import atexit
import json
import os
import statistics
import sys
import threading
import time
import traceback
from collections import defaultdict

from ellipselex_ui import cli
from ellipselex_ui.window import app
from ellipselex_ui.workflow.screen import Command, Stage

PACE, LOOK = 0.6, 1.5  # seconds over a question, and over a cut-out or a new picture
ANSWERS, IDLE_SECONDS = 12, 2
KEYS = app.pygame

waits: dict[str, list[float]] = defaultdict(list)


class Played(app.EventLoop):
    """Notes when each screen that takes a press is first drawn."""

    turn, drawn_at, drawn = None, 0.0, threading.Event()

    def draw(self) -> None:
        super().draw()
        if self._shown.choices and self._shown.turn != self.turn:
            if self.turn is None:
                waits["launch to the first screen"].append(time.time() - LAUNCHED_AT)
                threading.Thread(target=self.play, daemon=True).start()
            self.turn, self.drawn_at = self._shown.turn, time.time()
            self.drawn.set()

    def tap(self, key: int, what: str = "", *, after: float = PACE) -> None:
        due = time.time() + after  # this thread can be held up too
        time.sleep(after)
        self.drawn.clear()
        for kind in KEYS.KEYDOWN, KEYS.KEYUP:
            KEYS.event.post(KEYS.Event(kind, key=key, mod=0))
        if not self.drawn.wait(60):
            raise TimeoutError(f"nothing came after {self._shown.words.heading}")
        if what:
            waits[what].append(self.drawn_at - due)

    def play(self) -> None:
        try:
            getattr(self, SCRIPT)()
        except Exception:
            traceback.print_exc()
            os._exit(1)
        atexit.register(report, time.time())
        self.press(Command.CLOSE, 0, 0)

    def cup(self) -> None:
        self.tap(KEYS.K_y, "press to the first question")
        answers = 0
        while self.is_waiting_for_models():  # to and fro, so that the questions cannot end before the models have come
            key = KEYS.K_u if answers == 4 else KEYS.K_y if self.is_true() else KEYS.K_n
            self.tap(key, "press to question, while the models load")
            answers = len(self._shown.answers)
        waits["launch to the models' joining"].append(time.time() - LAUNCHED_AT)
        while len(self._shown.answers) < ANSWERS and self._shown.stage is Stage.ASKING:
            self.tap(KEYS.K_y if self.is_true() else KEYS.K_n, "press to question, while the next picture is prepared")
        if self._shown.stage is Stage.ASKING:
            self.tap(KEYS.K_s, "press to the cut-out")
        else:
            waits["press to the cut-out"].append(waits["press to question, while the next picture is prepared"].pop())
        self.tap(KEYS.K_s, "save to the next screen", after=LOOK)
        self.tap(KEYS.K_y, "press to the next object's first question", after=LOOK)
        while self._shown.status:  # the next picture is prepared only after the search for further objects
            time.sleep(0.02)
        time.sleep(2 * LOOK)  # so that the run lasts until the next picture has been prepared, and counts its memory
        self.tap(KEYS.K_PAGEDOWN, "press to the next picture")
        while self.is_waiting_for_models():
            time.sleep(0.02)
        waits["from there to the models' joining"].append(time.time() - self.drawn_at)
        while self._shown.status:  # the search for further objects
            time.sleep(0.02)
        for _ in range(20):  # what is prepared ahead shows no status
            if _share_of_a_core(0.5) < 0.1:
                break
        waits["idle, % of a core"].append(100 * _share_of_a_core(IDLE_SECONDS))

    def is_waiting_for_models(self) -> bool:
        """The screen's status would not tell, as it also covers the search for further objects that follows."""
        return self._worker._workflow.task.workspace.image.models.pending

    def is_true(self) -> bool:
        """Of the cup, whose outline is written out here, as importing the simulator would delay the models.

        Offers are turned down, since a yes would save. The offer to keep working gets a yes.
        """
        import numpy as np

        question, (height, width) = self._shown.question, self._shown.picture.scene.shape
        if not question or question.kind == "match":
            return not question
        ys, xs = (axis * (600 / width) for axis in np.ogrid[:height:4, :width:4])
        cup = (np.hypot((ys - 113) / 0.81, xs - 291) < 118) | (np.hypot((ys - 235) / 0.76, xs - 280) < 202)
        if question.kind == "point":
            return bool(cup[question.point[0] // 4, question.point[1] // 4])
        area = question.area[::4, ::4]
        return bool((area & cup).sum() > (cup.sum() / 2 if question.kind == "most" else 0))


def _share_of_a_core(seconds: float) -> float:
    used = time.process_time()
    time.sleep(seconds)
    return (time.process_time() - used) / seconds


def report(closed_at: float) -> None:
    figures = {what: statistics.median(times) for what, times in waits.items()}
    for what, times in waits.items():
        if len(times) > 3:
            figures[f"{what}, slowest"] = max(times)
    print(json.dumps(figures | {"closing to the command's end": time.time() - closed_at}), flush=True)


if __name__ == "__main__":
    LAUNCHED_AT, SCRIPT = float(sys.argv[1]), sys.argv[2]
    app.EventLoop = Played
    sys.exit(cli.run(["select", *sys.argv[3:]]))
