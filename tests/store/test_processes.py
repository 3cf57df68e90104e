import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ellipselex.store import Store

# Saves and exports COUNT times. It dies with no clean-up just before its FATAL-th rename, if there is one.
WORKER = """
import itertools, os, sys
from ellipselex import Scene
from ellipselex.store import Store

image, folder, count, fatal = sys.argv[1:]
store, selection, renames = Store(folder), Scene(image).select("ellipse-low", refine=None), itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == int(fatal) and os._exit(9))
print("ready", flush=True)
input()
for _ in range(int(count)):
    store.save(selection)
    store.export()
"""


def start(scene, store, count, fatal=-1):
    command = [sys.executable, "-c", WORKER, scene.path, store.folder, str(count), str(fatal)]
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    worker.stdout.readline()
    return worker


def check(store, scene, count):
    objects, document = store.objects(scene), json.loads(store.export().read_bytes())
    assert [saved.number for saved in objects] == list(range(1, count + 1))
    assert all(saved.mask_path.exists() and saved.cutout_path.exists() and saved.log_path.exists() for saved in objects)
    assert [(entry["id"], entry["ellipselex"]) for entry in document["annotations"]] == [
        (saved.number, saved.id) for saved in objects
    ]
    assert len(document["images"]) == 1


def test_two_processes_and_a_thread_share_a_folder(store, photo, ring):
    scene = photo()
    workers = [start(scene, store, 8) for _ in range(2)]
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(worker.communicate, b"\n") for worker in workers]
        for _ in range(8):
            store.save(ring(scene))
            jobs.append(pool.submit(store.export))
    assert all(job.exception() is None for job in jobs)
    assert [worker.returncode for worker in workers] == [0, 0]
    check(store, scene, 24)


STEPS = ["mask", "cut-out", "log", "record", "labels", "export", "ledger"]


@pytest.mark.parametrize(("fatal", "step"), list(enumerate(STEPS)))
def test_a_kill_at_each_write_leaves_the_folder_consistent(store, photo, ring, fatal, step):
    scene = photo()
    store.save(ring(scene))
    path = store.export()
    worker = start(scene, store, 1, fatal)
    worker.communicate(b"\n")
    assert worker.returncode == 9
    assert len(json.loads(path.read_bytes())["annotations"]) == 1 + (step == "ledger")
    later = Store(store.folder)
    later.save(ring(scene))
    check(later, scene, 2 + (fatal > STEPS.index("record")))
    assert later.labels() == ["object"]
