"""Press to screen while a cut-out is being finished: python benchmarks/edges_presses.py IMAGE [MEGAPIXELS...]

It needs Xvfb. The photograph is enlarged to each size and opened in the real window. Each press comes 0.45 s after
its screen: yes to the first offer, "Save in Pictures", another object, and no to its questions until the first cut-out
is finished. A wait lasts from when a press was due until the next screen that takes one has been drawn. Saving and
using first wait 0.4 s or more to see that the switch is not firing by itself, at any size.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

PACE = 0.45  # seconds. After quicker presses, a save waits longer to see that the switch is not firing by itself


def play(picture: str, out: str) -> None:
    import timings_window as timings

    from ellipselex_ui.workflow.screen import Stage

    class Played(timings.Played):
        def early(self) -> None:
            def tap(key: int, what: str) -> float:
                self.tap(key, what, after=PACE)
                return timings.waits.pop(what)[0]

            yes, no, waits = timings.KEYS.K_y, timings.KEYS.K_n, {}
            while self._shown.stage is not Stage.USES:
                began, waits["yes to the uses"] = time.time(), tap(yes, "yes")
            waits["use to the main menu"] = tap(yes, "use")
            waits["to the next object's question"] = tap(yes, "next")
            later = []
            while self._shown.status:
                later.append(tap(no if len(self._shown.answers) < 2 else timings.KEYS.K_u, "answer"))
            if later:
                waits |= {f"{len(later)} answers meanwhile": statistics.median(later), "the slowest": max(later)}
            waits["yes until the files are written"] = time.time() - began
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print(*(f"{what} {seconds:.2f} s;" for what, seconds in waits.items()), f"peak {peak:.0f} MB", flush=True)

    timings.LAUNCHED_AT, timings.SCRIPT, timings.report = time.time(), "early", lambda _: None
    timings.app.EventLoop = Played
    timings.cli.run(["select", picture, "--task", "cutout", "--error-rate", "0", "--out", out])


def main(image: str, *sizes: str) -> None:
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        number, pixels = display.stdout.readline().strip(), cv2.imread(image)
        try:
            for megapixels in sizes or ("12", "50"):
                with tempfile.TemporaryDirectory() as scratch:
                    zoom, picture = (float(megapixels) * 1e6 / pixels[..., 0].size) ** 0.5, Path(scratch, "a.jpg")
                    cv2.imwrite(picture, cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
                    places = {"DISPLAY": f":{number}", "XDG_PICTURES_DIR": scratch, "ELLIPSELEX_PROFILES": scratch}
                    Path(scratch, "default.toml").touch()
                    print(f"{megapixels} MP:", end=" ", flush=True)
                    command = [sys.executable, __file__, "--play", picture, Path(scratch, "out")]
                    subprocess.run(command, env=os.environ | places, check=True)
        finally:
            display.terminate()


if __name__ == "__main__":
    play(*sys.argv[2:]) if sys.argv[1] == "--play" else main(*sys.argv[1:])
