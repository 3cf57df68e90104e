"""The launch's part of timings.py: the real window, until it is first drawn with the models. It prints seconds as JSON.

python benchmarks/timings_launch.py LAUNCHED_AT TREES_BENCHMARKS PICTURES OUT
"""

import json
import os
import sys
import time
from importlib import import_module

launched_at, benchmarks, pictures, out = sys.argv[1:]
sys.path.insert(0, benchmarks)
timed = import_module("timings_window")  # the tree's own, which knows its window


class Watched(timed.Played):
    def draw(self) -> None:
        is_waiting = getattr(self, "is_waiting_for_models", lambda: True)()  # in 0.3.0, the status alone tells
        super().draw()
        if not (is_waiting and self._shown.status):
            figures = {"launch to the first screen": timed.waits["launch to the first screen"][0]}
            print(json.dumps(figures | {"launch to the models' joining": time.time() - timed.LAUNCHED_AT}), flush=True)
            os._exit(0)


timed.LAUNCHED_AT, timed.SCRIPT = float(launched_at), "cup"
setattr(timed.app, timed.Played.__base__.__name__, Watched)
timed.cli.run(["select", "--label", "cup", pictures, "--out", out])
