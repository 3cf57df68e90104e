import pytest
import typer
from typer.testing import CliRunner

from ellipselex.errors import ModelUnavailableError
from ellipselex.models import hub
from ellipselex.models.dino import DEFAULT_DINO
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM
from ellipselex_ui.commands.fetch import fetch

NAMES = {"sam": DEFAULT_SAM, "detector": DEFAULT_DETECTOR, "backbone": hub.DEFAULT_BACKBONE, "dino": DEFAULT_DINO}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """With a folder under each model's name, so that nothing is downloaded."""
    monkeypatch.chdir(tmp_path)
    for name in NAMES.values():
        (tmp_path / name).mkdir(parents=True)
        for file in hub.MODEL_FILES:
            (tmp_path / name / file).write_text(name, encoding="utf-8")
    app = typer.Typer()
    app.command()(fetch)
    return lambda *arguments: CliRunner().invoke(app, arguments)


def test_it_copies_the_backbone_too_and_dino_on_request(run, tmp_path):
    assert run("--to", "stick").exit_code == 0
    assert {path.name for path in (tmp_path / "stick").iterdir()} == {"sam", "detector", "backbone"}
    assert run("--to", "stick", "--dino").exit_code == 0
    for role, name in NAMES.items():
        assert (hub.model_folder(f"stick/{role}") / "model.safetensors").read_text(encoding="utf-8") == name


def test_only_the_usual_backbone_may_be_missing(run, tmp_path):
    (tmp_path / hub.DEFAULT_BACKBONE / "config.json").unlink()
    result = run("--to", "stick")
    assert result.exit_code == 0 and "--refine cnn" in result.output and (tmp_path / "stick" / "sam").is_dir()
    assert isinstance(run("--backbone", ".").exception, ModelUnavailableError)


def test_a_folder_is_found_from_home_and_named_to_last(run, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert hub.model_folder(f"~/{DEFAULT_SAM}") == tmp_path / DEFAULT_SAM
    assert hub.lasting_name(DEFAULT_SAM) == str(tmp_path / DEFAULT_SAM)
    assert hub.lasting_name("someone/model") == "someone/model"
