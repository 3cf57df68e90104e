"""What a listener needs from a device."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import ModuleType
from typing import ClassVar

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import Signal
from ellipselex_devices.spec import Spec

PATIENCE = 0.2  # seconds that a read may block, so that its thread can be stopped
MOST_RATE = 20_000  # signals a second


class Device:
    """Making one checks its spec, and opens nothing."""

    settings: ClassVar[tuple[str, ...]] = ()  # its own, in a spec
    noisy = False  # its decisions may be a classifier's
    comes_late = False  # it is waited for, where another's absence at the start is a mistake
    ended = False
    bindings: Mapping[str, str] = {}  # each control's usual role

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.name = spec.device

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        """A spec and a description for each one that can be used now."""
        return []

    def invite(self) -> None:
        """Answers count from now. Only a replay cares."""


class PortDevice(Device, ABC):
    """One that can be waited on. `connect` and `read` raise OSError when it is not there."""

    most_rate: float = MOST_RATE

    @property
    def silent_after(self) -> float:
        """The seconds without a signal after which it counts as gone."""
        return math.inf

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def read(self) -> list[Signal]:
        """Block until there is something, but for no longer than PATIENCE."""

    @abstractmethod
    def close(self) -> None:
        """Also called when it is not connected."""


def extra(module: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EllipselexError(f'this input needs `pip install "ellipselex[{name}]"` ({error})') from error
