"""How an example tensor is laid out. Nothing here adds a guard on a size."""

from __future__ import annotations

import torch

from .nodes import hint


def memory_order(tensor: torch.Tensor) -> list[int]:
    """Its axes, outermost first. Those of one element stay where they are."""
    long = [axis for axis, extent in enumerate(tensor.shape) if hint(extent) > 1]
    by_stride = iter(sorted(long, key=lambda axis: -hint(tensor.stride()[axis])))
    return [next(by_stride) if axis in long else axis for axis in range(tensor.dim())]


def inverse(order: list[int]) -> list[int]:
    return [order.index(axis) for axis in range(len(order))]


def is_dense(tensor: torch.Tensor) -> bool:
    reach = 1
    for axis in reversed(memory_order(tensor)):
        if hint(tensor.shape[axis]) > 1 and hint(tensor.stride(axis)) != reach:
            return False
        reach *= max(hint(tensor.shape[axis]), 1)
    return True


def is_row_major(tensor: torch.Tensor) -> bool:
    return is_dense(tensor) and memory_order(tensor) == list(range(tensor.dim()))


def have_same_type(a: torch.Tensor, b: torch.Tensor) -> bool:
    shapes = [[str(extent) for extent in tensor.shape] for tensor in (a, b)]
    return shapes[0] == shapes[1] and (a.dtype, a.device) == (b.dtype, b.device)
