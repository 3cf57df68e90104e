"""Finds a model's files and checks them: in a folder, the Hugging Face cache or an offline bundle, or by a download."""

import io
import json
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

import msgspec

from ellipselex.errors import EllipselexError, ModelUnavailableError
from ellipselex.files import check_writable, is_file, shown
from ellipselex.inputs import read_bytes
from ellipselex.models.integrity import is_whole
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, SMALL_SAM, Models

Progress: TypeAlias = Callable[[str, int, int], None]  # (model's name, bytes done, bytes in all)

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"  # of the CNN refiner, and of the networks that users train
DEFAULT_DINO = "facebook/dinov2-small"

# Safetensors only: other weight formats can run code when they are loaded.
MODEL_FILES = ("config.json", "model.safetensors")
NOTE, NOTE_VERSION = "ellipselex-model.json", 1
_TIMEOUT = 20  # seconds

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Without links, as on Windows, the hub tells people to run as an administrator. One version of a model needs none.
os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")


class Pin(NamedTuple):
    """A model's revision on the hub, and the SHA-256 of each of `MODEL_FILES`."""

    revision: str
    config: str
    weights: str

    @property
    def hashes(self) -> dict[str, str]:
        return dict(zip(MODEL_FILES, (self.config, self.weights), strict=True))


PINS = {
    DEFAULT_SAM: Pin(
        "de431c4043854a71d8101e17995dfe596bf101a5",
        "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
        "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    ),
    SMALL_SAM: Pin(
        "ee5bba1d82bb8749febdf90f45e84b687142ba03",
        "97ff9f65b76d107acda4247885f0a5555d0048850ae3c5f97183df289aaecde9",
        "0a4067b11ce1e23d5229203f11c718a823060d15a4b23fa2372a7d4b77cbbc60",
    ),
    DEFAULT_DETECTOR: Pin(
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    ),
    DEFAULT_BACKBONE: Pin(
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "a15887d36094642dbffa237f2c7b66101d7f8ab704c45981b9fafb107cd99d28",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    DEFAULT_DINO: Pin(
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
}


class ModelNote(msgspec.Struct):
    """What `fetch --to` writes beside a model's files."""

    version: int
    name: str = ""
    sha256: dict[str, str] = msgspec.field(default_factory=dict)  # by file name


def model_folder(name: str, progress: Progress | None = None, *, afresh: bool = False) -> Path:
    """The folder with a model's files, checked. The network is touched only if no whole copy is on this machine.

    Args:
        name: a name on the hub, or a folder.
        progress: told of a download. Without it, the hub's own bar shows on a terminal.
        afresh: hash the files even if they have not changed since they were last found whole.
    """
    if folder := local_folder(name, afresh=afresh):
        return folder
    pin, snapshot = PINS.get(name), _snapshot(name)
    copies = {folder: faulty_files(folder, pin) for folder in (snapshot, offline_folder(name)) if folder}
    damaged = [folder / file for folder, files in copies.items() for file in files if is_file(folder / file)]
    again = copies[snapshot] if snapshot else []
    try:
        paths = [_download(name, file, progress, again=file in again) for file in MODEL_FILES]
    except Exception as error:  # the hub lets its HTTP client's errors through, and that client changes by release
        cause = str(error).strip().splitlines()[0][:100] if str(error).strip() else type(error).__name__
        if damaged:
            raise ModelUnavailableError(
                f"{shown(damaged[0])} is damaged and could not be downloaded again ({cause}); "
                "run `ellipselex fetch` with a network, or `ellipselex fetch --from` a copy"
            ) from error
        raise ModelUnavailableError(f"{name} is not on this machine and could not be downloaded ({cause})") from error
    if faulty_files(folder := Path(paths[-1]).parent, pin):
        raise ModelUnavailableError(f"{name} was damaged on its way from the hub; run `ellipselex fetch` to try again")
    return folder


def local_folder(name: str, *, afresh: bool = False) -> Path | None:
    """Like `model_folder`, but gives None for a model that would have to be downloaded."""
    if (folder := _own_folder(name)) is None:
        copies = filter(None, (_snapshot(name), offline_folder(name)))
        return next((copy for copy in copies if not faulty_files(copy, PINS.get(name), afresh=afresh)), None)
    for file in MODEL_FILES:
        if not (folder / file).is_file():
            raise ModelUnavailableError(f"the model folder {name} has no {file}")
    if faulty := faulty_files(folder, afresh=afresh):
        raise ModelUnavailableError(f"{shown(folder / faulty[0])} is damaged or cut short; copy it again")
    return folder


def faulty_files(folder: Path, pin: Pin | None = None, *, afresh: bool = False) -> list[str]:
    """Those of a model's files that are missing or damaged, going by its pin, its note, or the hub's cache."""
    hashes = pin.hashes if pin else read_note(folder).sha256 if is_file(folder / NOTE) else {}

    def expected(file: str) -> str | None:
        linked = Path(os.path.realpath(folder / file)).name  # the hub's cache names a large file by its hash
        return hashes.get(file) or (linked if re.fullmatch("[0-9a-f]{64}", linked) else None)

    records = cache_folder() / "checked"
    return [file for file in MODEL_FILES if not is_whole(folder / file, expected(file), records, afresh=afresh)]


def read_note(folder: Path) -> ModelNote:
    """The note in a folder that `fetch --to` wrote."""
    try:
        note = msgspec.convert(json.loads(read_bytes(folder / NOTE, 10_000, "a model's note")), ModelNote)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ModelUnavailableError(f"{shown(folder / NOTE)} is damaged; copy it again") from error
    if note.version > NOTE_VERSION:
        raise EllipselexError(f"{shown(folder)} was made by a later EllipseLex; update this one")
    return note


def fetch_models(models: Models, progress: Progress | None = None) -> dict[str, Path]:
    """Download all that these settings can need, and give each model's folder by its name."""
    return {name: model_folder(name, progress) for name in (models.sam, models.detector) if name}


def assets_folder() -> Path:
    """Where we keep our own files about models: beside the hub's cache, so that HF_HOME moves both."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "ellipselex")


def cache_folder() -> Path:
    """Where we keep what we work out from the models: with them or, if that is read-only, in the user's cache."""
    return _writable_or_users(assets_folder())


@cache
def _writable_or_users(folder: Path) -> Path:
    """A self-contained folder may lie in Program Files, and would then compile its networks at every start."""
    try:
        if os.path.isdir(folder):  # noqa: PTH112
            check_writable(folder)
    except EllipselexError:
        import platformdirs

        return platformdirs.user_cache_path("ellipselex", False) / "models"
    return folder


def offline_folder(name: str) -> Path:
    """Where `fetch --from` puts a model."""
    return assets_folder() / f"model--{quote(name, safe='', errors='replace')}"


def lasting_name(name: str) -> str:
    """A model's name, with a folder made absolute so that it means the same from any current folder."""
    folder = _own_folder(name)
    return name if folder is None else str(folder.absolute())


def _own_folder(name: str) -> Path | None:
    path = os.path.expanduser(name)  # noqa: PTH111  # a shell leaves the ~ in "backbone=~/models/backbone"
    return Path(path) if os.path.isdir(path) else None  # noqa: PTH112  # unlike Path's, these never raise


def _snapshot(name: str) -> Path | None:
    """The model's folder in the hub's cache, if a download of it has begun."""
    if name in PINS:  # by the cache's documented layout, as importing the hub's own search takes 0.06 s
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", PINS[name].revision)
        return folder if is_file(folder / MODEL_FILES[0]) else None
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, MODEL_FILES[0])
    except (OSError, ValueError):  # not a valid name; the download says so
        return None
    return Path(config).parent if isinstance(config, str) else None


def _download(name: str, file: str, progress: Progress | None, *, again: bool) -> str:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    class Reporting(tqdm):  # type: ignore[misc]
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            self.fp = io.StringIO()  # tqdm still ends its line on closing
            if progress and file == MODEL_FILES[-1]:
                progress(name, int(self.n), int(self.total or 0))

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the caller may have imported the hub before the variable was set
    revision = PINS[name].revision if name in PINS else None
    # A download keeps retrying for half a minute when there is no network. This one request fails at once.
    get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=_TIMEOUT)
    bar = Reporting if progress else None
    return hf_hub_download(name, file, revision=revision, force_download=again, tqdm_class=bar)
