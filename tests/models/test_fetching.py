"""Downloads, against a stand-in for the hub on this machine."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from ellipselex.models import cache

WEIGHTS = save({"weight": np.ones(40_000)})
HASH = sha256(WEIGHTS).hexdigest()
FETCH = f"""
import sys
from ellipselex import ModelUnavailableError
from ellipselex.models import hub, integrity
heard, hashed, digest = [], [], integrity.digest
integrity.digest = lambda path: hashed.append(path.name) or digest(path)
if "unpinned" not in sys.argv:
    hub.PINS["someone/model"] = hub.Pin("a" * 40, "{HASH}", "{HASH}")
try:
    folder = hub.model_folder("someone/model", lambda *progress: heard.append(progress), afresh="afresh" in sys.argv)
    print(json.dumps([str(folder / "model.safetensors"), heard[-1:], hashed]))
except ModelUnavailableError as error:
    print(json.dumps(str(error)))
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
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        self.send_response(200 if self.path.startswith("/someone/model/resolve/") else 404)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.send_header("ETag", f'"{HASH if self.path.endswith("safetensors") else "c" * 40}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.content = [], WEIGHTS
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def run(script, hub, home, *arguments, links=False):
    settings = {"HF_HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    settings["HF_HUB_DISABLE_SYMLINKS"] = str(not links)  # most people on Windows have none
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | settings
    command = [sys.executable, "-c", "import json" + script, *arguments]
    return json.loads(subprocess.check_output(command, env=environment, timeout=120))


def test_a_pinned_revision_is_downloaded_and_hashed_once_with_progress_and_no_telemetry(hub, tmp_path):
    file, heard, hashed = run(FETCH, hub, tmp_path)
    assert heard == [["someone/model", len(WEIGHTS), len(WEIGHTS)]] and "model.safetensors" in hashed
    for path, agent in hub.requests:
        assert path.startswith(f"/someone/model/resolve/{'a' * 40}/") and "torch" not in agent and "agent" not in agent
    hub.requests.clear()
    assert run(FETCH, hub, tmp_path) == [file, [], []]
    assert run(FETCH, hub, tmp_path, "afresh") == [file, [], ["config.json", "model.safetensors"]]
    assert hub.requests == []


@pytest.mark.parametrize(
    ("damaged", "pinning", "links"),
    [
        (WEIGHTS[:160_000] + bytes(len(WEIGHTS) - 160_000), "pinned", False),
        (WEIGHTS[:-8] + bytes(8), "unpinned", os.name != "nt"),
        (WEIGHTS[:-1], "unpinned", False),
    ],
    ids=["half zeros", "zeros with no pin", "cut short"],
)
def test_a_damaged_file_is_fetched_again_or_else_named(hub, tmp_path, damaged, pinning, links):
    file = Path(run(FETCH, hub, tmp_path, pinning, links=links)[0])
    file.write_bytes(damaged)
    assert run(FETCH, hub, tmp_path, pinning, links=links)[0] == str(file) and file.read_bytes() == WEIGHTS
    file.write_bytes(damaged)
    hub.shutdown(), hub.server_close()
    message = run(FETCH, hub, tmp_path, pinning, links=links)
    assert message.startswith(f"{file} is damaged") and "ellipselex fetch" in message


def test_a_download_that_arrives_damaged_is_never_used(hub, tmp_path):
    hub.content = WEIGHTS[:-8] + bytes(8)
    assert "damaged on its way" in run(FETCH, hub, tmp_path)
    hub.content = WEIGHTS
    assert Path(run(FETCH, hub, tmp_path)[0]).read_bytes() == WEIGHTS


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


def test_no_damaged_byte_in_the_cache_gives_an_error_or_other_arrays(tmp_path, monkeypatch):
    arrays = {"a": np.arange(3000), "b": np.ones(2)}
    cache.cached(tmp_path, "key", lambda: arrays)
    monkeypatch.setattr(cache, "write_atomically", lambda *_: None)
    [file] = tmp_path.iterdir()
    whole = file.read_bytes()
    for place in *range(150), *range(len(whole) - 150, len(whole)):
        for bit in 1, 64:
            file.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
            np.testing.assert_equal(cache.cached(tmp_path, "key", lambda: arrays), arrays)
