"""Keyword arguments, as the native module takes them."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

from kernwright import _native
from kernwright._dtypes import dtype_name

Path = str | os.PathLike[str]
Math = Literal["strict", "fast"]
Schedule = str | Mapping[str, object]


def spell(value: object) -> str:
    """A value as `.kw` text and the command line write it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    return dtype_name(value) or str(value)


def spell_params(params: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, spell(value)) for name, value in params.items()]


def path_or_empty(path: Path | None) -> str:
    return "" if path is None else os.fspath(path)


def names(given: str | Iterable[str]) -> list[str]:
    """A string is one name, and not its letters."""
    return [given] if isinstance(given, str) else list(given)


def require_kernel(spec: object) -> _native.Kernel:
    if not isinstance(spec, _native.Kernel):
        raise _native.InputError(
            f"a specification is a Kernel, from parse, load or trace, not {type(spec).__name__}"
        )
    return spec


def kernel_options(
    math: Math, schedule: Schedule | None, database: Path | None, batch_invariant: bool
) -> _native.KernelOptions:
    if math not in _native.MathMode.__members__:
        raise _native.InputError(f"math is 'strict' or 'fast', not {math!r}")
    if isinstance(schedule, Mapping):
        schedule = ",".join(f"{knob}={spell(value)}" for knob, value in schedule.items())
    return _native.KernelOptions(
        _native.MathMode[math], schedule or "", path_or_empty(database), bool(batch_invariant)
    )
