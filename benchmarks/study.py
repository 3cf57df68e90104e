"""Rehearses a study of two simulated participants over real LSL, pools it, and checks it against the raw rows.

    unshare -rn sh -c 'ip link set lo up && python benchmarks/study.py OUT'

liblsl binds every interface, so run it in a network namespace with only loopback, as above. It runs `study`, `rehearse`
and `pool` as a user would, and records the markers as an EEG recorder would. Its last line is JSON.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from ellipselex_devices.sources.lsl import import_pylsl

COMMAND = [sys.executable, "-m", "ellipselex_ui"]
PARTICIPANTS = {"simulated-1": ["--accuracy", "0.95"], "simulated-2": ["--accuracy", "0.8", "--miss", "0.25"]}
UNSEEN = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


def rehearsed(options: argparse.Namespace) -> dict[str, list[tuple[str, float]]]:
    """Run both sessions at once, and give each one's markers with their stamps."""
    lsl, inlets = import_pylsl(), {}
    with ExitStack() as running:

        def start(*arguments: object) -> subprocess.Popen:
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=os.environ | UNSEEN)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        processes = []
        for who in PARTICIPANTS:
            names = "--input", f"lsl:{who},values=score,{options.periods}", "--markers", f"{who}-markers"
            sizes = "--targets", options.targets, "--answers", options.answers, "--method", "ellipse-low"
            named = "--participant", who, "--condition", "rehearsal", "--out", options.out / "sessions"
            processes.append(start("study", *names, *sizes, *named, "--refine", "none"))
        for who, behaviour in PARTICIPANTS.items():
            (stream,) = lsl.resolve_byprop("name", f"{who}-markers", timeout=120)
            inlets[who] = lsl.StreamInlet(stream, recover=False)
            inlets[who].open_stream()
            names = "--input", f"lsl:{who}", "--markers", f"{who}-markers"
            processes.append(start("rehearse", *names, *behaviour, "--delay", options.delay, "--seed", options.seed))
        markers: dict[str, list[tuple[str, float]]] = {who: [] for who in inlets}
        while any(process.poll() is None for process in processes):
            if any(process.returncode for process in processes):
                raise SystemExit("a session failed")
            for who, inlet in inlets.items():
                with suppress(lsl.util.LostError):
                    while (pulled := inlet.pull_sample(0.02))[0]:
                        markers[who].append((pulled[0][0], pulled[1]))
    return markers


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def recomputed(rows: list[dict[str, str]]) -> dict[str, float]:
    """The figures from the raw rows, with none of the product's code."""
    answers = [row for row in rows if row["outcome"] == "answered"]
    accuracy = sum(row["received"] == row["intended"] for row in answers) / len(answers)
    bits = 1 + sum(share * math.log2(share) for share in (accuracy, 1 - accuracy) if share) if accuracy > 0.5 else 0
    seconds = sum(float(row["duration"]) for row in rows)
    return {"accuracy": accuracy, "bits_per_minute": 60 * bits * len(answers) / seconds}


def stamp_error(rows: list[dict[str, str]], markers: list[tuple[str, float]]) -> float:
    """The greatest distance in seconds between a row's time and the nearest marker that says the same."""
    wanted = []
    for row in filter(lambda row: row["trial"], rows):
        wanted += [(f"trial {row['trial']} target {row['target']} intended {row['intended']}", row["start_time"])]
        wanted += [("respond", row["respond_time"])]
        wanted += [(f"answer {row['received']}", row["end_time"])] if row["received"] else []
    return max(min(abs(at - float(time)) for text, at in markers if text.startswith(start)) for start, time in wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--targets", type=int, default=3)
    parser.add_argument("--answers", type=int, default=20)
    parser.add_argument("--periods", default="look=0.5,respond=1,rest=0.25,idle=2")
    parser.add_argument("--delay", type=float, default=0.3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    markers = rehearsed(options)
    subprocess.run([*COMMAND, "pool", options.out / "sessions", "--out", options.out / "pooled"], check=True)
    sessions = {rows[0]["participant"]: rows for rows in map(read, options.out.glob("sessions/*/trials.csv"))}
    found = {}
    for line in read(options.out / "pooled/participants.csv"):
        rows = sessions[who := line["participant"]]
        found[who] = {
            "pooled": {name: float(line[name]) for name in ("accuracy", "bits_per_minute")},
            "recomputed": recomputed(rows),
            "rows": {each: sum(row["outcome"] == each for row in rows) for each in ("answered", "missed", "paused")},
            "stamp_error": stamp_error(rows, markers[who]),
        }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
