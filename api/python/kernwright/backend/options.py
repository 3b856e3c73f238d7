"""The `options` of `torch.compile`."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from kernwright import InputError


@dataclasses.dataclass(frozen=True)
class Options:
    """The arguments of `kernwright.compile`. With no `device`, the tensors' own GPU."""

    device: str | None = None
    target: str | None = None
    math: str = "strict"
    database: str | None = None
    batch_invariant: bool = False


def read_options(given: Mapping[str, Any] | None, mode: str | None = None) -> Options:
    if mode not in (None, "default"):
        raise InputError(
            f"the back end has no mode '{mode}'; a compiled function can be captured with "
            "torch.cuda.graph, and the option 'database' gives it tuned schedules"
        )
    names = [field.name for field in dataclasses.fields(Options)]
    for name in given or {}:
        if name not in names:
            raise InputError(f"the back end has no option '{name}'; it has {', '.join(names)}")
    return Options(**(given or {}))
