"""The workloads that are one call in CuPy, which does not fuse."""

from collections.abc import Callable
from typing import Any

import cupy as cp

from peers.workloads import SUM_AXES


def total(axes: tuple[int, ...]) -> Callable[..., Any]:
    return lambda x: x.sum(axes)


FORMULAS: dict[str, Callable[..., Any]] = {
    **{name: total(axes) for name, axes in SUM_AXES.items()},
    "max_long_rows": lambda x: x.max(1),
    "add": lambda a, b: a + b,
    "transpose_add": lambda a, b: a + b.T,
    "cast_i8_f32": lambda x: x.astype(cp.float32),
}
