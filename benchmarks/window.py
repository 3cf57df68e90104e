"""How soon the window shows its first question, how fast it follows a press, and what it costs while idle.

    python benchmarks/window.py [FOLDER] [options of `ellipselex select`]

It needs a display (`xvfb-run -s "-screen 0 1920x1080x24"` gives one). The real command runs in a child process,
where a thread posts key events. Launch is set beside a program that only imports NumPy, OpenCV and pygame and
opens a window. It goes on to the next picture whenever that has been prepared, so that most presses fall in a
time when the one after it is being prepared.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time

LAUNCHES, PRESSES, PACE, IDLE_SECONDS = 3, 25, 0.6, 4
TIMES = {"loading": "while the models load", "ahead": "while the next picture is prepared", "ready": "otherwise"}

BARE = """
import json, time, numpy, cv2, pygame
pygame.display.set_mode((1440, 900))
pygame.display.flip()
print(json.dumps({"shown": time.time()}))
"""


def watched(full: bool, arguments: list[str]) -> None:
    """In the child: run the command, with a view that notes when it draws."""
    import psutil

    from ellipselex_ui import cli
    from ellipselex_ui.job.screen import Command, Stage
    from ellipselex_ui.window import app

    figures: dict = {name: [] for name in TIMES}
    drawn = threading.Event()

    def preparing() -> bool:
        return any(child.status() == psutil.STATUS_RUNNING for child in psutil.Process().children())

    class Watched(app.View):
        turn, turn_at = None, 0.0

        def draw(self) -> None:
            super().draw()
            if self.turn is None:
                figures["shown"] = time.time()
                threading.Thread(target=self.play, daemon=True).start()
            if self._shown.turn != self.turn:
                self.turn, self.turn_at = self._shown.turn, time.time()
                drawn.set()

        def tap(self, key: int) -> float:
            """The wait, from when the press was due, since this thread can be held up too."""
            due = time.time() + PACE
            time.sleep(PACE)
            drawn.clear()
            for kind in app.pygame.KEYDOWN, app.pygame.KEYUP:
                app.pygame.event.post(app.pygame.Event(kind, key=key, mod=0))
            drawn.wait(10)
            return self.turn_at - due

        def play(self) -> None:
            chance, keys = random.Random(0), app.pygame
            while full and len(figures["ready"]) < PRESSES:
                before = self._shown
                when = "loading" if before.status else "ahead" if preparing() else "ready"
                if when == "ready" and self._worker._job.has_next and len(figures["ahead"]) < 2 * PRESSES:
                    self.tap(keys.K_PAGEDOWN)
                    self.tap(keys.K_y)
                elif before.stage is Stage.ASKING:
                    wait = self.tap(chance.choice([keys.K_y, keys.K_n]))
                    if self._shown.stage is Stage.ASKING:
                        figures[when].append(wait)
                else:
                    self.tap(keys.K_y)
            if full:
                time.sleep(1)
                used = time.process_time()
                time.sleep(IDLE_SECONDS)
                figures["idle"] = (time.process_time() - used) / IDLE_SECONDS
            print(json.dumps(figures), flush=True)
            self.press(Command.CLOSE, 0, 0)

    app.View = Watched
    samples = sorted(map(str, cli.SAMPLES.glob("*.jpg")))
    sys.argv[1:] = ["select", *(arguments if arguments[0][0] != "-" else [*samples, *arguments])]
    cli.main()


def launched(*arguments: str) -> dict:
    began = time.time()
    done = subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, check=True)
    figures = json.loads(done.stdout.splitlines()[-1])
    return figures | {"launch": figures["shown"] - began}


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        options = [*sys.argv[1:], "--out", out]
        pairs = [(launched("-c", BARE), launched(__file__, "launch", *options)) for _ in range(LAUNCHES)]
        figures = launched(__file__, "play", *options)
    bare, ours = (statistics.median(run["launch"] for run in runs) for runs in zip(*pairs, strict=True))
    print(f"launch to the first screen: {ours:.2f} s, {ours / bare:.1f} times a bare window's {bare:.2f} s")
    for name, when in TIMES.items():
        if len(waits := figures[name]) > 1:
            median, p95 = statistics.median(waits), statistics.quantiles(waits, n=20, method="inclusive")[-1]
            print(f"press to next question, {when}: median {median:.3f} s, p95 {p95:.3f} s ({len(waits)} presses)")
    print(f"idle: {figures['idle']:.1%} of a core")


if __name__ == "__main__":
    if sys.argv[1:2] in (["launch"], ["play"]):
        watched(sys.argv[1] == "play", sys.argv[2:])
    else:
        main()
