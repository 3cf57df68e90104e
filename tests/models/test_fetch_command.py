import json
import shutil
from hashlib import sha256

import numpy as np
import pytest
import typer
from huggingface_hub import constants
from safetensors.numpy import save
from typer.testing import CliRunner

from ellipselex.errors import ModelUnavailableError
from ellipselex.models import graph_files, hub
from ellipselex.models.hub import DEFAULT_BACKBONE, DEFAULT_DINO, NOTE
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM
from ellipselex_ui.commands.fetch import fetch

NAMES = {"sam": DEFAULT_SAM, "detector": DEFAULT_DETECTOR, "backbone": DEFAULT_BACKBONE, "dino": DEFAULT_DINO}


def weights_of(name):
    return save({name: np.ones(100)})


@pytest.fixture
def run(tmp_path, monkeypatch):
    """With a small model in a folder under each name, so that nothing is downloaded. Each has a graph beside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "first assets"))
    for role, name in NAMES.items():
        (tmp_path / name).mkdir(parents=True)
        contents = json.dumps({"model_type": "sam2" if role == "sam" else "detr"}).encode(), weights_of(name)
        for file, content in zip(hub.MODEL_FILES, contents, strict=True):
            (tmp_path / name / file).write_bytes(content)
        monkeypatch.setitem(hub.PINS, name, hub.Pin("a" * 40, *(sha256(each).hexdigest() for each in contents)))
        for spec in graph_files.checkpoint_graphs(tmp_path / name, "SAM 2" if role == "sam" else "DETR"):
            shutil.copy(min(graph_files.SHIPPED.iterdir()), tmp_path / name / spec.file_name)
    app = typer.Typer()
    app.command()(fetch)
    return lambda *arguments: CliRunner().invoke(app, arguments)


def test_it_copies_the_backbone_and_dino_too(run, tmp_path):
    assert run("--to", "stick", "--no-dino").exit_code == 0
    assert {path.name for path in (tmp_path / "stick").iterdir()} == {"sam", "detector", "backbone"}
    assert run("--to", "stick").exit_code == 0
    for role, name in NAMES.items():
        assert (hub.model_folder(f"stick/{role}") / "model.safetensors").read_bytes() == weights_of(name)


def test_only_the_usual_backbone_may_be_missing(run, tmp_path):
    (tmp_path / DEFAULT_BACKBONE / "config.json").unlink()
    result = run("--to", "stick")
    assert result.exit_code == 0 and "--refine cnn" in result.output and (tmp_path / "stick" / "sam").is_dir()
    assert isinstance(run("--backbone", ".").exception, ModelUnavailableError)


def test_a_cut_short_file_in_a_folder_is_named(run, tmp_path):
    (tmp_path / DEFAULT_SAM / "model.safetensors").write_bytes(weights_of(DEFAULT_SAM)[:-1])
    assert "model.safetensors is damaged or cut short; copy it again" in str(run().exception)


def test_a_folder_is_found_from_home_and_named_to_last(run, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert hub.model_folder(f"~/{DEFAULT_SAM}") == tmp_path / DEFAULT_SAM
    assert hub.lasting_name(DEFAULT_SAM) == str(tmp_path / DEFAULT_SAM)
    assert hub.lasting_name("someone/model") == "someone/model"


@pytest.fixture
def offline(run, tmp_path, monkeypatch):
    """Packs a stick, and then is a machine with no network and no models."""
    assert run("--to", "stick", "--dino").exit_code == 0
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    for name, value in {"HF_HUB_CACHE": "hub", "HF_ASSETS_CACHE": "assets"}.items():
        monkeypatch.setattr(constants, name, str(tmp_path / value))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return tmp_path / "stick"


def test_installed_models_and_their_converted_graphs_are_found_with_the_stick_gone(run, offline):
    with pytest.raises(ModelUnavailableError):
        hub.model_folder(DEFAULT_DINO)
    assert run("--from", str(offline)).exit_code == 0
    shutil.rmtree(offline)
    for name in NAMES.values():
        assert (hub.model_folder(name) / "model.safetensors").read_bytes() == weights_of(name)
    for spec in graph_files.checkpoint_graphs(hub.model_folder(DEFAULT_DETECTOR), "DETR"):
        assert graph_files.graph_file(spec).parent == hub.offline_folder(DEFAULT_DETECTOR)


def test_zeros_are_noticed_on_a_stick_and_in_a_copy_that_0_3_0_installed(run, offline):
    assert run("--from", str(offline)).exit_code == 0
    (hub.offline_folder(DEFAULT_SAM) / NOTE).unlink()  # 0.3.0 installed none
    for name, remedy in (str(offline / "sam"), "copy it again"), (DEFAULT_SAM, "fetch --from"):
        (hub.model_folder(name) / "model.safetensors").write_bytes(weights_of(DEFAULT_SAM)[:-400] + bytes(400))
        with pytest.raises(ModelUnavailableError, match=f"model.safetensors is damaged.*{remedy}"):
            hub.model_folder(name)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [("model.safetensors", b"cut", "damaged"), (NOTE, b"[]", "damaged"), (NOTE, b'{"version": 2}', "later")],
)
def test_a_spoilt_stick_installs_nothing(run, offline, file, content, cause):
    (offline / "sam" / file).write_bytes(content)
    assert cause in str(run("--from", str(offline)).exception)
    assert not any(hub.offline_folder(name).exists() for name in NAMES.values())
    assert "holds no models" in str(run("--from", ".").exception)


def test_a_stick_of_another_revision_is_refused(run, offline, monkeypatch):
    monkeypatch.setitem(hub.PINS, DEFAULT_SAM, hub.PINS[DEFAULT_SAM]._replace(weights="0" * 64))
    assert "another revision" in str(run("--from", str(offline)).exception)


def test_a_bundled_name_cannot_lead_out_of_the_cache(offline, tmp_path):
    for name in "..", "../../up", "/root", "C:\\up", "a\ud800":
        assert hub.offline_folder(name).resolve().parent == (tmp_path / "assets" / "ellipselex").resolve()
