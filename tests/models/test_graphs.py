"""The shipped graphs against the torch definitions, the conversion of other checkpoints, and devices."""

import json
import sys
import zipfile

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import constants

from ellipselex import EllipselexError, extras
from ellipselex.errors import DeviceWarning, ModelUnavailableError
from ellipselex.models import refiner, runtime, shaper
from ellipselex.models.graph_files import SHIPPED, checkpoint_graphs, graph_file
from ellipselex.models.hub import model_folder
from ellipselex.models.image_input import as_input
from ellipselex.models.networks.checkpoints import pretrained
from ellipselex.models.networks.export import shipped_graphs
from ellipselex.models.networks.registry import torch_runner
from ellipselex.models.runtime import Network
from ellipselex.models.sam import SamEncoder, SamEncoding, sam_decoder
from ellipselex.models.sam_prompts import SamPrompt

CUP = (18, 172, 305, 412)
PLANES = np.random.default_rng(0).normal(size=(3, 12, 32, 32)).astype(np.float32)


def inputs_for(spec, image):
    """Of other sizes than those that the graph was traced with."""
    rng = np.random.default_rng(0)

    def noise(*shape):
        return rng.random(shape, dtype=np.float32)

    match spec.network:
        case "sam-decoder":
            windows = noise(3, 9, 4, 256), noise(3, 18, 8, 64), noise(3, 36, 16, 32)
            return [*windows, noise(3, 9, 4, 2), noise(3, 5, 2), rng.integers(0, 5, (3, 5))]
        case "sam-early":
            return [noise(1, 16, 40, 96)]
        case "sam-third" | "sam-fourth":
            return [noise(16, 30, 384)]
        case "detr-late":
            return [noise(1, 512, 26, 22)]
        case "detr-transformer":
            return [noise(1, 256, 7, 6)]
        case "edges":
            return [noise(1, 3, 48, 80), noise(1, 1, 48, 80).round(), 1 + noise(1, 1, 1, 1)]
        case "shaper":
            return [PLANES]
        case "refiner-features":
            return [np.concatenate([as_input(image, (96, 96)), as_input(image[::-1].copy(), (96, 96))])]
        case "refiner-head":
            features, _ = refiner.refiner_graphs(spec.weights, None)
            return [*Network(features, None)(*inputs_for(features, image)), noise(2, 11, 48, 48)]
    return [as_input(image, {"sam-patches": (288, 224), "dino": (154, 84)}.get(spec.network, (203, 171)))]


def test_each_shipped_graph_equals_its_torch_definition(coffee):
    specs = shipped_graphs()
    assert {spec.file_name for spec in specs} == {path.name for path in SHIPPED.iterdir()}
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 1e6
    for spec in specs:
        inputs = inputs_for(spec, coffee.image)
        for ours, defined in zip(Network(spec, None)(*inputs), torch_runner(spec, "cpu")(inputs), strict=True):
            assert ours.shape == defined.shape, spec
            assert np.abs(ours - defined).max() < 1e-3 * np.abs(defined).max(), spec


def test_our_sam_equals_the_stock_one(coffee, monkeypatch):
    monkeypatch.setattr(runtime, "has_bfloat16", lambda: False)
    monkeypatch.setattr("ellipselex.models.sam._GRIDS", [(64, 64)])
    folder = model_folder(coffee.models.sam)
    encoding = SamEncoding(sam_decoder(folder, None), SamEncoder(folder, None).encode(coffee.image), coffee.shape)
    [ours] = encoding.decode([SamPrompt(window=(0, 0, *coffee.shape), box=CUP)])
    box = np.array(CUP)[[1, 0, 3, 2]] * np.tile([1024 / 600, 1024 / 400], 2) - 0.5
    with torch.inference_mode():
        stock = pretrained("Sam2Model", folder)(
            pixel_values=torch.from_numpy(as_input(coffee.image, (1024, 1024))),
            input_boxes=torch.tensor(box).float()[None, None],
        )
    assert ours.logits[1:] == pytest.approx(stock.pred_masks[0, 0].numpy(), abs=0.1)
    assert ours.scores[1:] == pytest.approx(stock.iou_scores[0, 0].numpy(), abs=0.005)


def test_another_detr_is_converted_once_and_then_needs_no_torch(coffee, tmp_path, monkeypatch):
    """It has another backbone, other sizes, and weights in bfloat16."""
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], out_features=["stage2"])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    config = transformers.DetrConfig(backbone_config=backbone, num_queries=7, num_labels=3, **sizes)
    transformers.DetrForObjectDetection(config).bfloat16().save_pretrained(tmp_path / "détr")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    *backbone, spec = checkpoint_graphs(tmp_path / "détr", "DETR")
    converted, pixels = graph_file(spec), as_input(coffee.image, (70, 93))
    assert [graph_file(part).parent for part in backbone] == [converted.parent] * 2
    with torch.inference_mode():
        stock = pretrained("DetrForObjectDetection", tmp_path / "détr")(pixel_values=torch.from_numpy(pixels))

    monkeypatch.setattr(extras, "is_installed", lambda *_: False)
    logits, boxes = Network(spec, None)(*Network(backbone[1], None)(*Network(backbone[0], None)(pixels)))
    assert logits == pytest.approx(stock.logits[0].numpy(), abs=1e-4)
    assert boxes == pytest.approx(stock.pred_boxes[0].numpy(), abs=1e-4)
    with zipfile.ZipFile(converted) as archive:
        assert archive.getinfo("graph.bin").file_size < 5000  # no weights
    converted.write_bytes(converted.read_bytes()[:-300])
    with pytest.raises(EllipselexError, match=r'converting the model .* pip install "\.\[research\]"'):
        graph_file(spec)


@pytest.fixture
def backbone(coffee, tmp_path, monkeypatch):
    """The refiner's backbone and an input, with an empty cache of compiled networks."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    spec, _ = refiner.refiner_graphs(refiner.SHIPPED_REFINER, None)
    return spec, inputs_for(spec, coffee.image)


def test_a_network_is_compiled_once_and_again_if_that_file_is_damaged(backbone, tmp_path, monkeypatch):
    spec, inputs = backbone
    expected = Network(spec, None)(*inputs)[-1]
    [file] = (tmp_path / "assets" / "ellipselex" / "compiled").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(runtime, "read_graph", None)
        assert np.array_equal(Network(spec, None)(*inputs)[-1], expected)
    with file.open("r+b") as content:
        content.seek(file.stat().st_size // 2)
        content.write(bytes(100_000))
    assert np.array_equal(Network(spec, None)(*inputs)[-1], expected)
    assert len(list(file.parent.iterdir())) == 1


def test_results_are_the_same_with_no_place_to_write_and_after_unloading(backbone, tmp_path, monkeypatch):
    spec, inputs = backbone
    expected, unloading = Network(spec, None, large=True)(*inputs)[-1], Network(spec, None, large=True, unload=True)
    assert all(np.array_equal(unloading(*inputs)[-1], expected) for _ in range(2))
    (tmp_path / "a file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "a file"))
    assert np.array_equal(Network(spec, None, large=True)(*inputs)[-1], expected)


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the user's cache by XDG_CACHE_HOME")
def test_with_read_only_models_a_network_is_compiled_into_the_users_cache(backbone, tmp_path, monkeypatch):
    def refuse(folder):  # permissions would not stop root
        raise EllipselexError("read-only")

    (tmp_path / "program" / "ellipselex").mkdir(parents=True)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "program"))
    monkeypatch.setattr("ellipselex.models.hub.check_writable", refuse)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Network(backbone[0], None)
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("compiled/*")] == ["cache"]


def test_a_network_that_sees_many_shapes_is_loaded_afresh_and_gives_the_same(monkeypatch):
    loads, load = [], runtime.read_graph
    monkeypatch.setattr(runtime, "read_graph", lambda spec: loads.append(spec) or load(spec))
    network = Network(shaper.GRAPH, None)
    firsts = [network(np.repeat(PLANES[:1], count, axis=0))[0][0] for count in [*range(1, 60), *[1] * 60]]
    assert len(loads) == 2 and np.ptp(firsts, axis=0).max() < 1e-4


def test_a_checkpoint_of_another_kind_or_with_a_damaged_config_is_named(tmp_path):
    for content, cause in (json.dumps({"model_type": "bert"}), "does not hold a DETR, but 'bert'"), ("{", "damaged"):
        (tmp_path / "config.json").write_text(content, encoding="utf-8")
        with pytest.raises(ModelUnavailableError, match=cause):
            checkpoint_graphs(tmp_path, "DETR")


@pytest.mark.parametrize("device", ["gpu:77", "cuda:77"])
def test_a_gpu_that_cannot_start_gives_way_to_the_cpu_and_says_so_once(device):
    network = Network(shaper.GRAPH, device)
    with pytest.warns(DeviceWarning, match=f"Going on with the CPU: {device}") as warned:
        results = network(PLANES), network(PLANES)
    assert len(warned) == 1 and all(np.array_equal(each, shaper.shaper_network()(PLANES)) for each in results)


@pytest.mark.parametrize("fault", [lambda: [np.array(np.nan)], lambda: torch.empty(2**60)], ids=["NaN", "memory"])
def test_a_gpu_that_fails_later_gives_way_too(fault, monkeypatch):
    on_torch, calls = torch_runner(shaper.GRAPH, "cpu"), []

    def failing_later(inputs):
        calls.append(inputs)
        return on_torch(inputs) if len(calls) == 1 else fault()

    monkeypatch.setattr("ellipselex.models.networks.registry.torch_runner", lambda *_: failing_later)
    network = Network(shaper.GRAPH, "cuda")
    [first] = network(PLANES)
    with pytest.warns(DeviceWarning):
        assert network(PLANES)[0] == pytest.approx(first, abs=1e-3)
    network(PLANES)
    assert len(calls) == 2


def test_training_takes_the_cpu_if_torch_finds_a_gpu_that_it_cannot_use(monkeypatch):
    from ellipselex.models.backbone import device_named

    if torch.cuda.is_available():
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.warns(DeviceWarning):
        assert device_named.__wrapped__(None).type == "cpu"
