"""Lets a command take several of its options as one dataclass."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, and give the command those dataclasses filled in."""
    own = inspect.signature(command).parameters
    groups = {name: inspect.signature(own[name].annotation) for name in own if is_dataclass(own[name].annotation)}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        filled = {
            name: own[name].annotation(*(values.pop(field) for field in group.parameters))
            for name, group in groups.items()
        }
        command(**filled, **values)

    fields = (each for name in own for each in (groups[name].parameters.values() if name in groups else [own[name]]))
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in fields]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
