"""Which failures of the models GrabCut stands in for."""

import cv2
import numpy as np
import pytest

from ellipselex import EllipselexError, Models, ModelUnavailableWarning, Scene, preparation
from ellipselex.models import hub, inference, runtime

IMAGE = np.zeros((40, 50, 3), np.uint8)
TOO_MANY = 2**46  # bytes: more than a process can address


def prepared_despite(failure, monkeypatch, **settings):
    monkeypatch.setattr(preparation, "model_folder", lambda *_: failure())
    return Scene(IMAGE, models=Models(**settings)).prepare()


@pytest.mark.parametrize(
    "failure",
    [
        lambda: np.empty(4 * TOO_MANY, np.uint8),
        lambda: cv2.resize(IMAGE, (2**24, 2**24)),
        lambda: runtime.openvino().Tensor(runtime.openvino().Type.f32, [TOO_MANY]),
    ],
    ids=["NumPy", "OpenCV", "OpenVINO"],
)
def test_grabcut_stands_in_when_memory_runs_out(failure, monkeypatch):
    with pytest.warns(ModelUnavailableWarning, match="GrabCut.*memory"):
        assert not prepared_despite(failure, monkeypatch)


def test_grabcut_stands_in_when_openvino_does_not_load_unless_the_models_are_required(monkeypatch):
    monkeypatch.setitem(runtime.sys.modules, "openvino", None)
    with pytest.warns(ModelUnavailableWarning, match="GrabCut: OpenVINO did not load"):
        assert not prepared_despite(runtime.openvino, monkeypatch)
    with pytest.raises(EllipselexError, match="OpenVINO did not load"):
        prepared_despite(runtime.openvino, monkeypatch, required=True)


@pytest.mark.parametrize(
    ("bug", "error"),
    [
        (lambda: IMAGE[40], IndexError),
        (lambda: cv2.resize(IMAGE, (0, 0)), cv2.error),
        (lambda: runtime.openvino().PartialShape([-1]).to_shape(), RuntimeError),
    ],
)
def test_a_bug_is_not_hidden(bug, error, monkeypatch):
    with pytest.raises(error):
        prepared_despite(bug, monkeypatch)


def test_loading_in_advance_downloads_nothing(monkeypatch):
    monkeypatch.setattr(hub, "_download", lambda *_, **__: pytest.fail("it asked the hub"))
    inference.load_networks(Models(sam="nobody/sam", detector="nobody/detr"), with_detector=True)
