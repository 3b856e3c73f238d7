"""Which modules a function asks whether they are training. A trace holds only for their answers."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import torch

from .._patching import patched

Modes = list[tuple[torch.nn.Module, bool]]


@contextlib.contextmanager
def modes_read() -> Iterator[Modes]:
    """Collects each module whose `training` this thread reads before it sets it."""
    modes: Modes = []
    seen: dict[int, torch.nn.Module] = {}
    thread = threading.get_ident()

    def is_first_use(module: torch.nn.Module) -> bool:
        if threading.get_ident() != thread or id(module) in seen:
            return False
        seen[id(module)] = module
        return True

    def read(module: torch.nn.Module) -> Any:
        own = vars(module)
        training = own["training"] if "training" in own else module.__getattr__("training")
        if is_first_use(module):
            modes.append((module, bool(training)))
        return training

    def write(module: torch.nn.Module, training: bool) -> None:
        is_first_use(module)
        vars(module)["training"] = training

    with patched(torch.nn.Module, training=property(read, write)):
        yield modes


def describe_change(module: torch.nn.Module) -> str:
    now, then = ("train", "eval") if module.training else ("eval", "train")
    return (
        f"the kernel was traced with its {type(module).__name__} in {then} mode, which is now in "
        f"{now} mode; trace and compile it again, or call {then}() first"
    )
