"""Runs a network's graph on OpenVINO, with the weights in a safetensors file."""

import json
import mmap
import os
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ellipselex.arrays import Array
from ellipselex.errors import DeviceWarning, EllipselexError
from ellipselex.extras import require_research
from ellipselex.files import digest, stamp
from ellipselex.memory import large_job, release_freed_memory
from ellipselex.models.compiled_cache import find_compiled, store_compiled
from ellipselex.models.failures import ModelFailedError
from ellipselex.models.graph_files import WEIGHT_PREFIX, GraphSpec, graph_file, read_graph
from ellipselex.models.loading import loaded

_STORED_TYPES = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": np.uint16}
_LEAST_CACHED_BYTES = 20e6  # of weights. The smaller networks compile quickly, and users train many of them
_MOST_SHAPES = 48  # OpenVINO keeps about 1 MB for each shape of input, so a network that has seen more is loaded afresh
_DEVICE = re.compile(r"(cpu|gpu|cuda|mps|xpu)(:\d+)?")
_CONVERTER = "openvino.tools.ovc"
_importing = threading.Lock()
_small_networks: list[weakref.ref["Network"]] = []


class _Runner(NamedTuple):
    run: Callable[[Sequence[Array]], list[Array]]
    release: Callable[[], None] = lambda: None  # frees the working memory


class Network:
    """A network that is ready to run. Calls from several threads take turns.

    Args:
        spec: the network and its weights.
        device: None or "cpu"; "gpu" for Intel graphics; or a torch device such as "cuda", on which the network's
            torch definition runs. If a GPU fails, now or later, the CPU takes over.
        large: whether it may compute in bfloat16, and frees its working memory after each call.
        unload: whether a large network on the CPU frees its weights too, and loads them again for the next call.
    """

    def __init__(self, spec: GraphSpec, device: str | None, *, large: bool = False, unload: bool = False) -> None:
        if not (named := _DEVICE.fullmatch(device or "cpu")):
            raise EllipselexError(f"cannot use the device {device!r}; choose from cpu, gpu, cuda, mps, xpu")
        self._spec, self._large, self._unload, self._turn = spec, large, unload, threading.Lock()
        self._shapes: set[object] = set()
        self._gpu = None if named[1] == "cpu" else named[0]
        self._runner = None if self._gpu else _on_cpu(spec, large=large)
        if not large:
            _small_networks.append(weakref.ref(self))

    def __call__(self, *inputs: Array) -> list[Array]:
        return self.run_each([inputs])[0]

    def run_each(self, batches: Iterable[Sequence[Array]]) -> list[list[Array]]:
        """The outputs for each of several sets of inputs, which share the working memory."""
        if not self._large:
            return [self._run(inputs) for inputs in batches]
        unloading = self._unload and not self._gpu
        with large_job if unloading else nullcontext():
            if unloading:
                _release_idle_networks()
            try:
                return [self._run(inputs) for inputs in batches]
            finally:  # also if memory has run out, since GrabCut then needs it
                with self._turn:
                    if unloading:
                        self._runner = None
                    elif self._runner:
                        self._runner.release()
                release_freed_memory()

    def release(self) -> None:
        """Frees the working memory, unless the network is running."""
        if self._turn.acquire(blocking=False):
            try:
                if self._runner:
                    self._runner.release()
            finally:
                self._turn.release()

    def _run(self, inputs: Sequence[Array]) -> list[Array]:
        with self._turn:
            if self._gpu:
                try:
                    return self._on_gpu(self._gpu, inputs)
                except Exception as error:  # drivers fail in many ways. A fault of the model's shows again below
                    cause = (str(error).strip() or repr(error)).splitlines()[-1][:200]
                    warnings.warn(f"Going on with the CPU: {self._gpu} failed ({cause})", DeviceWarning, stacklevel=1)
                    self._gpu = self._runner = None
            self._shapes.add(tuple(each.shape for each in inputs))
            if len(self._shapes) > _MOST_SHAPES:
                self._runner, self._shapes = None, set()
            self._runner = self._runner or _on_cpu(self._spec, large=self._large)
            return self._runner.run(inputs)

    def _on_gpu(self, device: str, inputs: Sequence[Array]) -> list[Array]:
        if self._runner is None and device.startswith("gpu"):
            self._runner = _on_intel_gpu(self._spec, device)
        elif self._runner is None:
            require_research("it", "torch", "torchvision", "transformers")
            from ellipselex.models.networks.registry import torch_runner

            self._runner = _Runner(torch_runner(self._spec, device))
        outputs = self._runner.run(inputs)
        if not all(np.isfinite(output).all() for output in outputs):
            raise ArithmeticError("its results are not numbers")
        return outputs


def _release_idle_networks() -> None:
    """The small networks keep about 60 MB between calls, for speed."""
    for reference in _small_networks:
        if network := reference():
            network.release()
    release_freed_memory()


def openvino() -> ModuleType:
    """Imports OpenVINO with its telemetry package hidden. With that package, the import itself sends a report."""
    with _importing:
        sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")  # its usual 1,024 kernels take over 100 MB
        try:
            return import_module("openvino") if "openvino" in sys.modules else _import_with_lazy_converter()
        except (ImportError, OSError) as error:
            advice = "install the latest Microsoft Visual C++ Redistributable" if os.name == "nt" else "reinstall it"
            raise ModelFailedError(f"OpenVINO did not load; {advice} ({str(error).strip()[:200]!r})") from error


def _import_with_lazy_converter() -> ModuleType:
    """OpenVINO's converter is half of its import, and running a graph does not need it."""
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        module = import_module("openvino")
    finally:
        del sys.modules[_CONVERTER]
    vars(module)["convert_model"] = lambda *given, **named: import_module(_CONVERTER).convert_model(*given, **named)
    return module


def has_bfloat16() -> bool:
    """Whether the CPU has instructions for bfloat16, which about halve the time of the large networks."""
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


@cache
def _core() -> Any:
    return openvino().Core()


def _on_intel_gpu(spec: GraphSpec, device: str) -> _Runner:
    compiled = _compiled(spec, device.upper().replace(":", "."), {"INFERENCE_PRECISION_HINT": "f32"})
    return _Runner(partial(_infer, compiled))


def _on_cpu(spec: GraphSpec, *, large: bool) -> _Runner:
    precision = "bf16" if large and has_bfloat16() else "f32"
    threads = os.environ.get("OMP_NUM_THREADS", "")  # as the other numerical libraries do
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": int(threads) if threads.isdecimal() else 0,  # 0 is every core
        "ENABLE_CPU_PINNING": False,
    }
    if spec.weights.stat().st_size < _LEAST_CACHED_BYTES:
        compiled = _compiled(spec, "CPU", settings)
        return _Runner(partial(_infer, compiled), compiled.release_memory)
    ov, name = openvino(), f"{spec.network}-{spec.variant}-{precision}"
    cpu = [_core().get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    identity = ov.__version__, cpu, digest(graph_file(spec)), stamp(spec.weights)
    if (mapped := find_compiled(name, identity)) is None:
        compiled = _compiled(spec, "CPU", settings)
        store_compiled(name, identity, compiled.export_model().getvalue())
        if (mapped := find_compiled(name, identity)) is None:
            return _Runner(partial(_infer, compiled), compiled.release_memory)
        del compiled  # it holds every weight twice, and the mapped one does not
    compiled = _core().import_model(ov.Tensor(np.frombuffer(mapped, np.uint8), shared_memory=True), "CPU", settings)

    def release() -> None:
        compiled.release_memory()
        if sys.platform != "win32":
            mapped.madvise(mmap.MADV_DONTNEED)  # OpenVINO has copied the weights into its own layout

    release()
    return _Runner(partial(_infer, compiled), release)


def _infer(compiled: Any, inputs: Sequence[Array]) -> list[Array]:
    return list(compiled.create_infer_request().infer(list(inputs), share_inputs=True).values())


def _compiled(spec: GraphSpec, device: str, settings: dict[str, Any]) -> Any:
    graph = _core().read_model(*read_graph(spec))
    _insert_weights(graph, spec.weights)
    return _core().compile_model(graph, device, settings)


def _insert_weights(graph: Any, path: Path) -> None:
    """Turns each input of the graph that stands for a weight into a constant."""
    with path.open("rb") as file:  # safetensors' own reader for NumPy refuses bfloat16
        tensors = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        for parameter in graph.get_parameters():
            if not parameter.friendly_name.startswith(WEIGHT_PREFIX):
                continue
            stored = tensors[parameter.friendly_name.removeprefix(WEIGHT_PREFIX)]
            weight = np.empty(stored["shape"], _STORED_TYPES[stored["dtype"]])
            file.seek(data_start + stored["data_offsets"][0])
            if stored["shape"] != list(parameter.shape) or file.readinto(weight.data) != weight.nbytes:
                raise ValueError(f"{parameter.friendly_name} does not fit the graph")
            if stored["dtype"] == "BF16":  # the upper half of a float32
                weight = (weight.astype(np.uint32) << 16).view(np.float32)
            constant = openvino().op.Constant(weight.astype(np.float32, copy=False), shared_memory=True)
            parameter.output(0).replace(constant.output(0))
            graph.remove_parameter(parameter)


def loaded_on_cpu(spec: GraphSpec) -> Network:
    """A small network that all threads share, and that runs on the CPU whatever the device."""
    return loaded(_on_the_cpu, spec.weights, spec)


def _on_the_cpu(_: object, spec: GraphSpec) -> Network:
    return Network(spec, "cpu")
