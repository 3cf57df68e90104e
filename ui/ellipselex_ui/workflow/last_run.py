"""Remembers a person's pictures and output folder, so that a start with no arguments goes back to them.

A folder that has moved is looked for near its old place, two levels down in the person's usual folders, and under other
drive letters. It is recognised by the size and the time of one file in it.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import platformdirs

from ellipselex.decoders.base import Effort, Task
from ellipselex.errors import EllipselexError
from ellipselex.files import check_writable, entries_of, is_file, renamed_folders, write_atomically
from ellipselex.store import Draft
from ellipselex.store.layout import DRAFT, MARKER
from ellipselex_ui.defaults import OUTPUT_FOLDER, SAMPLES
from ellipselex_ui.profiles import Profile
from ellipselex_ui.workflow.drives import drives, usual_folders
from ellipselex_ui.workflow.image_queue import absolute
from ellipselex_ui.workflow.workspace import Workspace


class KnownFolder(msgspec.Struct, frozen=True):
    """A folder, and a file in it by which it is recognised after it has been renamed or moved."""

    path: str
    file: str = ""  # relative to the folder
    fingerprint: str = ""  # the file's


class Overrides(msgspec.Struct, frozen=True, omit_defaults=True):
    """A command's options that take the place of the profile's `[work]`. None leaves a setting to the profile."""

    task: Task | None = None
    effort: Effort | None = None
    labels: str | None = None  # a file, or empty for none
    label: str | None = None


class LastRun(msgspec.Struct, frozen=True):
    output: KnownFolder
    pictures: KnownFolder | None = None  # None for the samples
    sources: tuple[str, ...] = (".",)  # relative to `pictures`, where they are inside it
    overrides: Overrides = Overrides()
    version: Literal[1] = 1


class Recalled(NamedTuple):
    sources: list[Path]
    out: Path
    overrides: Overrides = Overrides()
    notice: str = ""  # says what was not found
    picture: Path | None = None  # the last one that was open


def first_output_folder(profile: Profile) -> Path:
    return platformdirs.user_pictures_path() / profile.title


def recall(profile: Profile) -> Recalled:
    """Find the last run's folders. The samples and the first output folder stand in for those that have gone."""
    try:
        last = _load(profile)
    except (OSError, ValueError):
        notice = "The note of your last folders cannot be read. Choose a folder from the menu."
        return Recalled([SAMPLES], first_output_folder(profile), notice=notice)
    if not last:
        return Recalled([SAMPLES], first_output_folder(profile))
    notices, sources = [], _find_sources(last.pictures, last.sources) if last.pictures else [SAMPLES]
    if last.pictures and not sources:
        notices.append(f"Your pictures in “{Path(last.pictures.path).name}” are not there, so these are samples.")
    picture = Path(last.pictures.path, last.pictures.file) if last.pictures and sources else None
    out = Path(last.output.path)
    found = out if is_file(out / MARKER) else _find_moved(last.output)
    if not (found and _is_writable(found)):
        found, fault = first_output_folder(profile), "is read-only" if found else "is not there"
        notices += [f"“{out.name}” {fault}, so new objects go to {found}."] * (found != out)
    return Recalled(sources or [SAMPLES], found, last.overrides, " ".join(notices), picture)


def remember_nearby_output(profile: Profile) -> None:
    """Note down an output folder of 0.3.0 in the current folder, since an icon will start the program elsewhere."""
    if not is_file(_file_of(profile)) and (last := _nearby_output(profile)):
        _store(last, profile)


class Memory:
    """Keeps the note of the last run up to date.

    With `provisional`, some folders only stand in for the remembered ones, whose drive may be back tomorrow. The
    note then stays as it is until the person saves an object or chooses a folder. `picture` is the one in the note.
    """

    def __init__(self, picture: Path | None = None, *, provisional: bool = False) -> None:
        self.picture, self._provisional = picture, provisional
        self._noted: object = None

    def update(self, workspace: Workspace) -> None:
        queue = workspace.queue
        if self._provisional and not (workspace.output.saved or queue.folder):
            return
        picture, out, overrides = workspace.image.queued.path, workspace.store.folder, _overrides(workspace)
        if (facts := (picture, queue.folder, out, overrides)) == self._noted:
            return
        self._noted, sources = facts, [queue.folder] if queue.folder else queue.sources
        try:
            _store(_describe(absolute(out), sources, absolute(picture), overrides), workspace.profile)
        except EllipselexError as error:
            workspace.report(f"these folders will not be remembered: {error}")


def _overrides(workspace: Workspace) -> Overrides:
    options, work = workspace.options, workspace.profile.work
    in_use: dict[str, Any] = {"task": options.task, "effort": options.effort, "labels": options.labels_file}
    differing = {name: value for name, value in in_use.items() if value != getattr(work, name)}
    return Overrides(**differing, label=options.label)


def _describe(out: Path, sources: list[Path], picture: Path, overrides: Overrides) -> LastRun:
    output = KnownFolder(str(out), MARKER, _fingerprint(out / MARKER))
    if sources[0].parts[-2:] == SAMPLES.parts[-2:]:  # they move whenever the program is installed again
        return LastRun(output, overrides=overrides)
    folder = next((source for source in sources if source in picture.parents), picture.parent)
    pictures = KnownFolder(str(folder), str(picture.relative_to(folder)), _fingerprint(picture))
    names = (source.relative_to(folder) if source.is_relative_to(folder) else source for source in sources)
    return LastRun(output, pictures, tuple(map(str, names)), overrides)


def _file_of(profile: Profile) -> Path:
    assert profile.path
    return profile.path.with_suffix(".last.json")


def _store(last: LastRun, profile: Profile) -> None:
    """msgspec's own encoder would refuse a path that is not valid Unicode."""
    write_atomically(_file_of(profile), json.dumps(msgspec.to_builtins(last)).encode())


def _load(profile: Profile) -> LastRun | None:
    if is_file(path := _file_of(profile)):
        return msgspec.convert(json.loads(path.read_bytes()), LastRun)
    return _nearby_output(profile)


class _DraftPosition(msgspec.Struct):
    sources: list[str]
    picture: str
    folder: str | None = None


def _nearby_output(profile: Profile) -> LastRun | None:
    """0.3.0 made its output folder wherever it was started. That folder's draft names the pictures."""
    if profile.is_new and profile.title != Profile().title:  # a new person, so the folder is someone else's
        return None
    nearby = (Path(os.path.realpath(folder / OUTPUT_FOLDER)) for folder in (Path(), Path.home()))
    if not (out := next((folder for folder in nearby if is_file(folder / MARKER)), None)):
        return None
    fields, _ = Draft(out / DRAFT, lambda _: None).load() or ({}, None)
    with suppress(msgspec.ValidationError):
        draft = msgspec.convert(fields, _DraftPosition)
        sources = [Path(source) for source in ([draft.folder] if draft.folder else draft.sources)]
        return _describe(out, sources or [SAMPLES], Path(draft.picture), Overrides())
    return _describe(out, [SAMPLES], SAMPLES, Overrides())


def _find_sources(pictures: KnownFolder, names: tuple[str, ...]) -> list[Path]:
    def present_in(folder: Path | None) -> list[Path]:
        return list(filter(os.path.exists, (folder / name for name in names))) if folder else []

    renamed = (file for file in entries_of(Path(pictures.path)) if _fingerprint(file) == pictures.fingerprint != "")
    return present_in(Path(pictures.path)) or list(renamed)[:1] or present_in(_find_moved(pictures))


def _find_moved(known: KnownFolder) -> Path | None:
    places = _possible_places(Path(known.path))
    return next((each for each in places if _fingerprint(each / known.file) == known.fingerprint != ""), None)


def _possible_places(folder: Path) -> Iterator[Path]:
    """Where a folder may be after a renaming, a move to or near one of the usual folders, or a new drive letter."""
    yield from renamed_folders(folder)
    for near in [*folder.parents[:3], *usual_folders().values()]:
        for each in chain([near], entries_of(near)):
            yield from (each, each / folder.name)
    yield from (drive / folder.relative_to(folder.anchor) for drive in drives())


def _fingerprint(file: Path) -> str:
    """A file's size and time, which outlast a renaming and a move. Empty if there is no such file."""
    with suppress(OSError, ValueError):
        status = file.stat()
        return f"{status.st_size}-{status.st_mtime_ns}"
    return ""


def _is_writable(folder: Path) -> bool:
    with suppress(EllipselexError):
        check_writable(folder)
        return True
    return False
