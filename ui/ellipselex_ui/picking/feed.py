"""Reads the frames of a camera or a video file as they come."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2

from ellipselex.base_scene import BaseScene
from ellipselex.errors import EllipselexError
from ellipselex.files import is_file, shown, stamp

REWIND = 3  # seconds
_USUAL_RATE = 25  # frames a second, for a file that states none


class Frame(NamedTuple):
    scene: BaseScene
    seconds: float | None = None  # into a video file


class Feed:
    """An open camera, by its number, or a video file, which plays at its own speed and begins again at its end.

    Attributes:
        latest: the newest frame that was read for showing.
        error: what has stopped the frames, if anything has.
        on_change: called from another thread when either has changed.
    """

    def __init__(self, source: int | Path) -> None:
        self._identity, self.is_video = _identity(source), isinstance(source, Path)
        self.on_change: Callable[[], None] = lambda: None
        self.name = source.name if isinstance(source, Path) else f"camera {source}"
        self.error: Exception | None = None
        self._capture, self._rewinds = _opened(source), threading.Event()
        try:
            self._grab()
            self.latest = self._retrieved()
        except EllipselexError:
            self.close()
            raise

    def shows(self, source: int | Path | None) -> bool:
        """Whether it still works, and is that camera or that video as its file is now."""
        return not self.error and self._identity == _identity(source)

    def close(self) -> None:
        self._capture.release()

    def rewind(self) -> None:
        """Goes back a few seconds in a video."""
        if self.is_video:
            self._rewinds.set()

    @contextmanager
    def playing(self, interval: float) -> Iterator[None]:
        """Reads on another thread, which renews `latest` every `interval` seconds."""
        stop, renewed = threading.Event(), threading.Event()
        self.on_change, thread = renewed.set, threading.Thread(target=self._play, args=(interval, stop), daemon=True)
        thread.start()
        try:
            if not self.is_video:  # its last frame is from before the pause, and a press must not freeze that
                renewed.wait()
            yield
        finally:
            stop.set()
            thread.join()

    def _play(self, interval: float, stop: threading.Event) -> None:
        """Every frame is taken, also those that are not shown, or a camera's would queue up and come late."""
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        period = 1 / (rate if rate > 0 else _USUAL_RATE) if self.is_video else 0
        shown_at = due = time.monotonic()
        try:
            while not stop.wait((due := max(due + period, time.monotonic())) - time.monotonic()):
                if self._rewinds.is_set():
                    self._rewinds.clear()
                    self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * max((self.latest.seconds or 0) - REWIND, 0))
                self._grab()
                if time.monotonic() >= shown_at + interval:
                    self.latest, shown_at = self._retrieved(), time.monotonic()
                    self.on_change()
        except Exception as error:  # raised again by the task
            self.error = error
            self.on_change()

    def _grab(self) -> None:
        capture = self._capture
        if not (capture.grab() or (self.is_video and capture.set(cv2.CAP_PROP_POS_FRAMES, 0) and capture.grab())):
            raise EllipselexError(f"no picture comes from {self.name}")

    def _retrieved(self) -> Frame:
        is_whole, pixels = self._capture.retrieve()
        if not is_whole:
            raise EllipselexError(f"a frame from {self.name} cannot be decoded")
        seconds = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if self.is_video else None
        return Frame(BaseScene(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)), seconds)


def _identity(source: int | Path | None) -> object:
    return (source, stamp(source)) if isinstance(source, Path) else source


def _opened(source: int | Path) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # it would print lines of its own about a damaged file
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        capture = _opened_video(source) if isinstance(source, Path) else cv2.VideoCapture(source)
    finally:
        cv2.utils.logging.setLogLevel(level)
    if capture.isOpened():
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone's video is stored on its side
        return capture
    if isinstance(source, Path):
        raise EllipselexError(f"cannot read {shown(source)}: it is damaged, or no video that FFmpeg decodes")
    raise EllipselexError(f"cannot open camera {source}: there is none, it is in use, or the system has not allowed it")


def _opened_video(path: Path) -> cv2.VideoCapture:
    """FFmpeg gets only the absolute path of a real file, as it would take other names for addresses on a network."""
    if not is_file(path):
        raise EllipselexError(f"cannot read {shown(path)}: there is no such file")
    if re.search("[\ud800-\udfff]", name := str(path.absolute())):  # OpenCV would crash
        raise EllipselexError(f"cannot read {shown(path)}: a video's path must be valid Unicode; rename it")
    return cv2.VideoCapture(name, cv2.CAP_FFMPEG)
