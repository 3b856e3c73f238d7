"""Kernels from `.kw` text."""

import os

from kernwright import _native
from kernwright._native import InputError, Kernel
from kernwright._options import Path, spell_params


def parse_all(text: str, /, **params: object) -> dict[str, Kernel]:
    """The kernels of `.kw` text, by name. `params` set its `param` and `size` statements."""
    return {kernel.name: kernel for kernel in _native.parse_kernels(text, spell_params(params))}


def load_all(path: Path, /, **params: object) -> dict[str, Kernel]:
    """The kernels of a `.kw` file, by name."""
    return {
        kernel.name: kernel
        for kernel in _native.load_kernels(os.fspath(path), spell_params(params))
    }


def parse(text: str, /, name: str | None = None, **params: object) -> Kernel:
    """The only kernel of `.kw` text, or the one with that name."""
    return _choose(parse_all(text, **params), name, "the text")


def load(path: Path, /, name: str | None = None, **params: object) -> Kernel:
    """The only kernel of a `.kw` file, or the one with that name."""
    return _choose(load_all(path, **params), name, os.fspath(path))


def _choose(kernels: dict[str, Kernel], name: str | None, source: str) -> Kernel:
    if name is None and len(kernels) == 1:
        return next(iter(kernels.values()))
    if name in kernels:
        return kernels[name]
    if not kernels:
        raise InputError(f"{source} has no kernel")
    problem = "has several kernels" if name is None else f"has no kernel '{name}'"
    raise InputError(f"{source} {problem}; name one of {', '.join(kernels)}")
