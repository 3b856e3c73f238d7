"""What a test runner sets for a whole run. It imports nothing, so that start-up stays free."""

from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

device: str | None = None
"""Stands for "auto"."""
target: str | None = None
"""Of a call that names none."""
update_goldens = False
observers: list[Callable[[object], None]] = []


class ResultWarning(UserWarning):
    """A result has passed, but there is something to know about it."""


def place(given_device: object, given_target: str | None) -> tuple[str, str]:
    """The device and the target of a call, as the native module spells them."""
    name = str(given_device)
    return device if device and name == "auto" else name, given_target or target or ""


def observed(result: _Result) -> _Result:
    for observer in observers:
        observer(result)
    return result
