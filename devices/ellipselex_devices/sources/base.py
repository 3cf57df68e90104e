"""The base classes of all devices."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import ModuleType
from typing import ClassVar

from ellipselex.errors import EllipselexError
from ellipselex_devices.signals import ROLES, Signal
from ellipselex_devices.spec import Spec

READ_TIMEOUT = 0.2  # seconds that a read may block, so that its thread can be stopped
MAX_RATE = 20_000  # signals a second


class Device:
    """A source of signals. Constructing one checks its `spec`, and opens nothing."""

    settings: ClassVar[tuple[str, ...]] = ()  # the names of the spec's settings that belong to this kind of device
    noisy = False  # whether its decisions may come from a classifier
    may_connect_later = (
        False  # whether it starts out as absent, and announces itself or is looked for in the background
    )
    ended = False  # whether it has sent its last signal, as a replay does
    default_bindings: Mapping[str, str] = {}  # each control's role, unless the spec names others

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.name = spec.device

    @cached_property
    def bindings(self) -> dict[str, str]:
        """Each control's role under the device's own spec."""
        return self.bindings_for(self.spec)

    def bindings_for(self, spec: Spec) -> dict[str, str]:
        """Each control's role. The controls that the spec names for a role replace that role's defaults."""
        kept = {control: role for control, role in self.default_bindings.items() if role not in spec.settings}
        return kept | {control: role for role in ROLES for control in spec.listed(role)}

    @classmethod
    def attached(cls) -> list[tuple[str, str]]:
        """A spec and a description for each device of this kind that can be used now."""
        return []

    @property
    def waits_for_question(self) -> bool:
        """Whether it sends nothing until the next `invite`."""
        return False

    @property
    def waits_for_menu(self) -> bool:
        """Whether it expects the menu to come up by itself after a full wait, and sends nothing until then."""
        return False

    def invite(self) -> None:
        """Called whenever answers begin to count, so that a replay can keep in step."""


class PortDevice(Device, ABC):
    """A device that is read on a thread of its own.

    `connect` and `read` raise OSError when they fail. FileNotFoundError from `connect` says that it is not plugged in.
    """

    max_rate: float = MAX_RATE
    may_repeat: ClassVar[tuple[str, ...]] = ()  # the kinds of signal that a classifier may send for every epoch

    @property
    def silent_after(self) -> float:
        """The seconds without a signal after which it counts as gone."""
        return math.inf

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def read(self) -> list[Signal]:
        """The signals that have arrived. Blocks until there are some, but for no longer than READ_TIMEOUT."""

    @abstractmethod
    def close(self) -> None:
        """Disconnect. It may be called when the device is not connected."""


def import_extra(module: str, name: str) -> ModuleType:
    """Import a module that the package's optional extra `name` installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EllipselexError(f'this input needs `pip install "ellipselex[{name}]"` ({error})') from error
