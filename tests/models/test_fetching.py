"""Downloads, against a stand-in for the hub on this machine."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from ellipselex.models import cache

WEIGHTS = bytes(300_000)
FETCH = """
from ellipselex.models.hub import model_folder
heard = []
folder = model_folder("someone/model", lambda *progress: heard.append(progress))
print(json.dumps([(folder / "model.safetensors").stat().st_size, heard[-1:]]))
"""
SELECT = """
import warnings, numpy, ellipselex
image = numpy.zeros((40, 50, 3), "uint8")
with warnings.catch_warnings(record=True) as warned:
    selection = ellipselex.Scene(image).select()
selection.answer(True)
try:
    ellipselex.Scene(image, models=ellipselex.Models(required=True)).prepare()
except ellipselex.ModelUnavailableError as error:
    print(json.dumps([selection.refine, selection.scene.notice, [str(w.message) for w in warned], str(error)]))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path.startswith("/someone/model/resolve/") else 404)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.send_header("ETag", f'"{len(self.path.rsplit("/", 1)[1]):064}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def run(script, hub, home):
    settings = {"HF_HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    settings["HF_HUB_DISABLE_SYMLINKS"] = "1"  # as for most people on Windows
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | settings
    command = [sys.executable, "-c", "import json" + script]
    return json.loads(subprocess.check_output(command, env=environment, timeout=120))


def test_a_model_downloads_once_with_progress(hub, tmp_path):
    assert run(FETCH, hub, tmp_path) == [len(WEIGHTS), [["someone/model", len(WEIGHTS), len(WEIGHTS)]]]
    hub.requests.clear()
    assert run(FETCH, hub, tmp_path) == [len(WEIGHTS), []]
    assert hub.requests == []


def test_with_no_network_it_says_so_and_goes_on_with_grabcut(hub, tmp_path):
    hub.shutdown(), hub.server_close()
    refine, notice, warned, error = run(SELECT, hub, tmp_path)
    assert refine == "grabcut" and warned == [notice]
    assert "GrabCut" in notice and "could not be downloaded" in error


def test_the_cache_mends_itself_and_stays_bounded(tmp_path, monkeypatch):
    def numbers(value):
        return lambda: {"values": np.full(1000, value)}

    assert cache.cached(tmp_path, "a", numbers(1))["values"][0] == 1
    assert cache.cached(tmp_path, "a", numbers(2))["values"][0] == 1
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:500])
    assert cache.cached(tmp_path, "a", numbers(3))["values"][0] == 3
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    (tmp_path / "notes.txt").write_bytes(bytes(50_000))
    for key in "bcdef":
        cache.cached(tmp_path, key, numbers(4))
    assert len(list(tmp_path.glob("*.npz"))) == 2 and (tmp_path / "notes.txt").exists()
