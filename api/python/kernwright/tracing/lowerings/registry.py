"""The table of lowerings.

A lowering gets the type of the node's result, or a list of them, and then the arguments of the op's
schema. What it returns is rounded to the result's dtype and broadcast to its shape.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from ..errors import require
from ..sizes import Shape, is_fixed
from ..values import Value


@dataclasses.dataclass(frozen=True)
class Result:
    dtype: torch.dtype
    shape: Shape
    device: str


Lowering = Callable[..., Any]
LOWERINGS: dict[str, Lowering] = {}

F = TypeVar("F", bound=Lowering)


def _qualified(name: str) -> str:
    """`relu` is `aten.relu.default`, and `prims::iota` is `prims.iota.default`."""
    space, _, op = name.rpartition("::")
    return f"{space or 'aten'}.{op}" + ("" if "." in op else ".default")


def lowers(names: str) -> Callable[[F], F]:
    def register(lowering: F) -> F:
        LOWERINGS.update(dict.fromkeys(map(_qualified, names.split()), lowering))
        return lowering

    return register


def axis_of(x: Value | Result, dim: int) -> int:
    """Eager lets a tensor of rank 0 be indexed as one of rank 1."""
    require_fixed(dim)
    return dim % max(len(x.shape), 1)


def axes_of(x: Value, dims: Sequence[int] | int | None) -> list[int]:
    """No dims mean all of them."""
    if dims is None or dims == [] or x.rank == 0:
        return list(range(x.rank))
    return sorted(axis_of(x, dim) for dim in (dims if isinstance(dims, Sequence) else [dims]))


def require_fixed(*arguments: Any) -> None:
    for argument in arguments:
        fixed = is_fixed(argument) or isinstance(argument, float)
        require(fixed, "an argument that must be a constant is known only at run time")
