"""Lets max pooling save, for each result, one byte that says which tap of its window won.

Eager saves an int64 position, which is four times the bytes of a 16-bit gradient, and the whole
input for the sake of its shape. The two ops here are lowered in `tracing/lowerings/pooling.py`, and
their bodies serve a region that stays with PyTorch.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Graph, Node

from .nodes import aten
from .strides import is_row_major

_WINDOW = "int[] kernel, int[] stride, int[] padding, int[] dilation, bool ceil_mode"
_MOST_TAPS = 49


def _starts(
    like: torch.Tensor, stride: Sequence[int], padding: Sequence[int]
) -> list[torch.Tensor]:
    """The first row and the first column of each window."""
    rows, columns = (torch.arange(n, device=like.device) for n in like.shape[-2:])
    return [rows[:, None] * stride[0] - padding[0], columns * stride[1] - padding[1]]


def _forward(x: torch.Tensor, *window: Any) -> tuple[torch.Tensor, torch.Tensor]:
    kernel, stride, padding, dilation, _ = window
    values, positions = aten.max_pool2d_with_indices(x, *window)
    top, left = _starts(positions, stride, padding)
    row, column = positions // x.shape[-1] - top, positions % x.shape[-1] - left
    taps = row // dilation[0] * kernel[1] + column // dilation[1]
    return values, torch.empty_like(positions, dtype=torch.uint8).copy_(taps)


def _backward(
    grad: torch.Tensor, taps: torch.Tensor, plane: list[int], channels_last: bool, *window: Any
) -> Any:
    kernel, stride, padding, dilation, _ = window
    top, left = _starts(taps, stride, padding)
    row, column = taps.long() // kernel[1] * dilation[0], taps.long() % kernel[1] * dilation[1]
    layout = torch.channels_last if channels_last else torch.contiguous_format
    x = torch.empty(
        [*grad.shape[:-2], *plane], dtype=grad.dtype, device=grad.device, memory_format=layout
    )
    positions = (top + row) * plane[1] + left + column
    return aten.max_pool2d_with_indices_backward(grad, x, *window, positions)


torch.library.custom_op(
    "kernwright::max_pool",
    _forward,
    mutates_args=(),
    schema=f"(Tensor x, {_WINDOW}) -> (Tensor, Tensor)",
)
torch.library.custom_op(
    "kernwright::max_pool_backward",
    _backward,
    mutates_args=(),
    schema=f"(Tensor grad, Tensor taps, int[] plane, bool channels_last, {_WINDOW}) -> Tensor",
)


def save_taps(is_fusible: Callable[[Node], bool], joint: Graph) -> None:
    """Rewrites each pooling whose positions only its own gradient reads."""
    gradient = aten.max_pool2d_with_indices_backward.default
    for backward in joint.find_nodes(op="call_function", target=gradient):
        grad, x, kernel, stride, padding, dilation, ceil_mode, positions = backward.args
        if positions.target is not operator.getitem or len(positions.users) > 1:
            continue
        forward, plane = positions.args[0], list(x.meta["val"].shape[-2:])
        if not (
            is_fusible(forward) and is_fusible(backward) and all(type(n) is int for n in plane)
        ):
            continue
        window = [(list(n) * 2)[:2] for n in (kernel, stride or kernel, padding, dilation)]
        if (
            forward.target is not aten.max_pool2d_with_indices.default
            or math.prod(window[0]) > _MOST_TAPS
        ):
            continue
        positions.meta["val"] = torch.empty_like(positions.meta["val"], dtype=torch.uint8)
        positions.meta.pop("tensor_meta", None)
        forward.target = torch.ops.kernwright.max_pool.default
        forward.args, forward.kwargs = (forward.args[0], *window, ceil_mode), {}
        forward.meta["val"] = (forward.meta["val"][0], positions.meta["val"])
        backward.target = torch.ops.kernwright.max_pool_backward.default
        channels_last = not is_row_major(backward.meta["val"])
        backward.args = (grad, positions, plane, channels_last, *window, ceil_mode)
