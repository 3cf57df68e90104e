"""One person's settings, in a TOML file that an assistant can edit."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import platformdirs
import tomlkit
from tomlkit.exceptions import TOMLKitError

from ellipselex.decoders.base import Effort, Task
from ellipselex.errors import EllipselexError, unknown
from ellipselex.file_names import check_not_a_device
from ellipselex.files import explained, shown, write_atomically
from ellipselex.images.finding import child_in_any_case
from ellipselex.inputs import read_text
from ellipselex_devices.listener import check_spec
from ellipselex_devices.signals import ROLES
from ellipselex_devices.spec import Spec
from ellipselex_devices.tuning import Tuning

DEFAULT_NAME, VERSION = "default", 1
FIRST_SCAN = "2.5"  # seconds for a step of the scan, until the practice has measured the person
_MOST_BYTES = 100_000

_NEW = f"""\
# An EllipseLex profile. Edit it while the program is closed. Times are in seconds.
version = {VERSION}

# Any setting of --input goes here, such as scheme = "scan", scan = 1.8, hold = 0.2, wait = 10 or menu = ["tab"].
[input]
device = "keyboard"

[display]
text_size = 1.0  # from 1 to 2
high_contrast = false
reduced_motion = false
full_screen = true

[sound]
tones = false
speech = false

[work]
task = "label"  # or "cutout", which asks for no label
effort = "quick"  # or "careful"
labels = ''  # the full path of a list of labels; empty for COCO's
next_by_itself = false  # go on to the next picture after each saved object

# How the practice round went: the questions whose true answer was yes or no, and how many of each were missed.
[practice]
"""


_Count = Annotated[int, msgspec.Meta(ge=0, le=50, description="a whole number from 0 to 50")]


class Display(msgspec.Struct, frozen=True, kw_only=True):
    text_size: Annotated[float, msgspec.Meta(ge=1, le=2, description="a number from 1 to 2")] = 1.0
    high_contrast: bool = False
    reduced_motion: bool = False
    full_screen: bool = True


class Sound(msgspec.Struct, frozen=True, kw_only=True):
    tones: bool = False
    speech: bool = False


class Work(msgspec.Struct, frozen=True, kw_only=True):
    task: Annotated[Task, msgspec.Meta(description='"cutout" or "label"')] = "label"
    effort: Annotated[Effort, msgspec.Meta(description='"quick" or "careful"')] = "quick"
    labels: Annotated[str, msgspec.Meta(description="a file's path in quotes")] = ""
    next_by_itself: bool = False
    last_use: Annotated[str, msgspec.Meta(description="the name of a use of a cut-out, in quotes")] = ""
    one_switch_on: Annotated[str, msgspec.Meta(description='a day in quotes, such as "2027-01-31"')] = ""


class Practice(msgspec.Struct, frozen=True, kw_only=True):
    yes_asked: _Count = 0
    yes_wrong: _Count = 0
    no_asked: _Count = 0
    no_wrong: _Count = 0

    def __post_init__(self) -> None:
        if self.yes_wrong > self.yes_asked or self.no_wrong > self.no_asked:
            raise EllipselexError("yes_wrong and no_wrong cannot be more than yes_asked and no_asked")


_TABLES: dict[str, type[msgspec.Struct]] = {"display": Display, "sound": Sound, "work": Work, "practice": Practice}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One person's settings, by the tables of their file. `Profile()` has the usual ones, and no file."""

    path: Path | None = None  # where changes are kept
    input: Spec = field(default_factory=lambda: Spec("keyboard"))
    display: Display = field(default_factory=Display)
    sound: Sound = field(default_factory=Sound)
    work: Work = field(default_factory=Work)
    practice: Practice = field(default_factory=Practice)

    @classmethod
    def named(cls, name: str) -> Self:
        """The profile of this name, which need not have a file yet."""
        path = _path_of(unicodedata.normalize("NFC", name))
        tables = _document(path).unwrap()
        try:
            if (version := tables.pop("version", VERSION)) != VERSION:
                fault = "needs a newer EllipseLex" if isinstance(version, int) else f"must be the number {VERSION}"
                raise EllipselexError(f"version {version!r} {fault}")
            profile = cls(path=path, **{name: _table(name, table) for name, table in tables.items()})
        except EllipselexError as error:
            raise EllipselexError(f"in {shown(path)}: {error}") from error
        return profile if profile.work.one_switch_on == date.today().isoformat() else profile._with_usual_scheme()

    @property
    def title(self) -> str:
        """Names this person's icon and their first output folder."""
        name = self.path.stem if self.path else DEFAULT_NAME
        return "EllipseLex" if name.lower() == DEFAULT_NAME else f"EllipseLex {name}"

    @property
    def is_new(self) -> bool:
        return not (self.path and self.path.exists())

    @cached_property
    def active_input(self) -> Spec:
        """The input to listen to: `input`, but as a scan on a day with one switch."""
        if not self.work.one_switch_on:
            return self.input
        return self.input.changed({"scheme": "scan", "scan": self.input.settings.get("scan", FIRST_SCAN)})

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning.of(self.active_input.settings)

    def given(self, source: str | None) -> Self:
        """The profile with `--input` applied, for this run. Its own input settings hold only for its own device."""
        if source is None:
            return self
        spec = Spec.parse(source)
        if spec.device != self.input.device:
            return replace(self._with_usual_scheme(), input=spec)
        profile = self._with_usual_scheme() if "scheme" in spec.settings else self
        return replace(profile, input=self.input.changed(spec.settings))

    def _with_usual_scheme(self) -> Self:
        return self.changed("work", {"one_switch_on": ""})

    def changed(self, table: str, values: Mapping[str, object]) -> Self:
        """With some settings changed in a table other than `input`."""
        return replace(self, **{table: msgspec.structs.replace(getattr(self, table), **values)})

    def save(self, before: "Profile") -> None:
        """Write what differs from `before`. All else in the file stays, with its comments."""
        if self.path is None:
            return
        document = _document(self.path)
        for name, table in self._tables().items():
            if table != (earlier := before._tables()[name]):
                kept = document.setdefault(name, tomlkit.table())
                if name == "input":  # its settings only make sense together
                    for key in kept.keys() - table.keys():
                        del kept[key]
                    earlier = kept.unwrap()
                kept.update(
                    {key: value for key, value in table.items() if name == "practice" or value != earlier.get(key)}
                )
        write_atomically(self.path, tomlkit.dumps(document).encode())

    def _tables(self) -> dict[str, dict[str, Any]]:
        spec = self.input
        settings = {
            name: spec.listed(name) if name in ROLES else getattr(self.tuning, name, text)
            for name, text in spec.settings.items()
        }
        return {"input": {"device": spec.device, **settings}} | {
            name: msgspec.structs.asdict(getattr(self, name)) for name in _TABLES
        }


def _path_of(name: str) -> Path:
    """The file of the profile with this name. Letter case is ignored, as on Windows and macOS."""
    letters = "".join(letter for letter in name if not unicodedata.category(letter).startswith("M"))  # Hindi's vowels
    if not re.fullmatch(r"\w[\w -]{0,59}", letters):
        raise EllipselexError(f"a profile's name takes letters, digits, spaces, - and _, not {name!r}")
    folder = os.environ.get("ELLIPSELEX_PROFILES") or platformdirs.user_config_path("ellipselex", False)
    path = child_in_any_case(Path(folder), f"{name}.toml")
    if not path.is_file():
        check_not_a_device(name, "profile")
    return path


def _document(path: Path) -> tomlkit.TOMLDocument:
    with explained("read", path):
        text = read_text(path, _MOST_BYTES, "a profile") if path.exists() else _NEW
    try:
        return tomlkit.parse(text)
    except (TOMLKitError, RecursionError) as error:
        raise EllipselexError(f"{shown(path)} is not valid TOML: {error}") from error


def _table(name: str, table: Any) -> Any:
    if name not in (known := ["input", *_TABLES]) or not isinstance(table, dict):
        raise unknown("table", name, known)
    if name == "input":
        return _spec(table)
    types = {field.name: field.type for field in msgspec.structs.fields(_TABLES[name])}
    for key, value in table.items():  # one by one, as an assistant needs plainer words than msgspec's own
        if key not in types:
            raise unknown(f"setting of [{name}]", key, types)
        try:
            msgspec.convert(value, types[key])
        except msgspec.ValidationError as error:
            wanted = msgspec.json.schema(types[key]).get("description", "true or false")
            raise EllipselexError(f"{key} must be {wanted}, not {value!r}") from error
    return msgspec.convert(table, _TABLES[name])


def _spec(table: Mapping[str, Any]) -> Spec:
    settings = {name: _as_text(value) for name, value in table.items()}
    spec = Spec.parse(settings.pop("device", "keyboard")).changed(settings)
    check_spec(spec)
    return spec


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)
