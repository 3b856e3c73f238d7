"""Gathers and scatters.

Where eager raises for an index that is out of range, a kernel reads 0 or writes nothing.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from .. import values as kw
from ..errors import require
from ..sizes import Shape, product, row_major_strides
from ..values import Operand, Value
from .promotion import convert, scaled
from .reductions import vector_norm
from .registry import Result, axis_of, lowers


def _at_least_1d(x: Value) -> Value:
    return x if x.rank else kw.reshape(x, [1])


def _within(indices: Value, extent: Any) -> Value:
    return kw.indexing(indices, 0, extent)


def _from_either_end(indices: Value, extent: Any) -> Value:
    indices = kw.cast(kw.indexing(indices, -extent, extent), torch.int64)
    return kw.where(indices < 0, indices + extent, indices)


@lowers("embedding")
def embedding(out: Result, table: Value, indices: Value, *_: Any) -> Value:
    return kw.take(table, _within(indices, table.shape[0]), 0)


@lowers("embedding_renorm")
def embedding_renorm(
    out: Result, table: Value, indices: Value, limit: float, order: float
) -> Value:
    rows = table.shape[0]
    nothing, yes = kw.full([rows], False, torch.bool), kw.literal(True, torch.bool)
    is_used = kw.scatter("index_set", nothing, _from_either_end(indices, rows), yes, 0)
    norm = kw.widen(kw.narrow(vector_norm(out, table, order, [1], True), out.dtype))
    shrunk = kw.widen(table) * (limit / (norm + 1e-7))
    return kw.where(kw.along(is_used, 0, 2) & (norm > limit), kw.cast(shrunk, out.dtype), table)


@lowers("embedding_dense_backward")
def embedding_backward(
    out: Result, grad: Value, indices: Value, rows: Any, padding: Operand, by_frequency: bool
) -> Value:
    indices = _within(indices, out.shape[0])
    if by_frequency:
        grad = kw.widen(grad)
        zeros = kw.full(out.shape[:1], 0, grad.dtype)
        counts = kw.scatter("index_add", zeros, indices, kw.literal(1, grad.dtype), 0)
        grad = grad / kw.along(kw.take(counts, indices, 0), 0, grad.rank)
    if not isinstance(padding, int) or padding >= 0:
        indices = kw.where(indices.equals(kw.cast(padding, indices.dtype)), -1, indices)
    return kw.scatter("index_add", kw.full(out.shape, 0, grad.dtype), indices, grad, 0)


@lowers("index_select")
def index_select(out: Result, x: Value, dim: int, indices: Value) -> Value:
    x, axis = _at_least_1d(x), axis_of(x, dim)
    return kw.reshape(kw.take(x, _within(indices, x.shape[axis]), axis), out.shape)


@lowers("take")
def take(out: Result, x: Value, indices: Value) -> Value:
    count = product(x.shape)
    return kw.take(kw.reshape(x, [count]), _from_either_end(indices, count), 0)


def _cropped(x: Value, shape: Shape, but: int = -1) -> Value:
    for axis, extent in enumerate(shape):
        x = x if axis == but else kw.part(x, axis, 0, extent)
    return x


@lowers("gather")
def gather(out: Result, x: Value, dim: int, indices: Value, sparse_grad: bool) -> Value:
    if 0 in out.shape:
        return kw.literal(0, out.dtype)
    x, axis, indices = _at_least_1d(x), axis_of(x, dim), _at_least_1d(indices)
    y = kw.take_along_axis(_cropped(x, indices.shape, axis), _within(indices, x.shape[axis]), axis)
    return kw.reshape(y, out.shape)


class _AdvancedIndex:
    """`x[indices]` as one axis of a reshaped `x`, which `positions` index.

    As in NumPy, the indexed axes keep their place if they are adjacent, and else come first.
    """

    def __init__(self, x: Value, indices: Sequence[Value | None], checked: bool) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        is_mask = any(index.dtype in (torch.bool, torch.uint8) for index in given.values())
        require(not is_mask, "a mask selects a number of elements that depends on the data")
        axes = list(given)
        others = [axis for axis in range(x.rank) if axis not in axes]
        self.axis = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
        self.order = others[: self.axis] + axes + others[self.axis :]
        self.ordered = kw.transpose(x, self.order)
        extents = tuple(x.shape[axis] for axis in axes)
        kept = tuple(x.shape[axis] for axis in others)
        self.table = kw.reshape(
            self.ordered, (*kept[: self.axis], product(extents), *kept[self.axis :])
        )
        self.lines = [_from_either_end(i, n) for i, n in zip(given.values(), extents, strict=True)]
        self.positions = _flattened(self.lines, extents, checked)

    def restored(self, table: Value) -> Value:
        inverse = sorted(range(len(self.order)), key=self.order.__getitem__)
        return kw.transpose(kw.reshape(table, self.ordered.shape), inverse)


def _flattened(lines: Sequence[Value], extents: Shape, checked: bool) -> Value:
    """The row-major position. If `checked`, an index beyond its axis spills into no other."""
    strides = row_major_strides(extents)
    terms = [scaled(line, stride) for line, stride in zip(lines, strides, strict=True)]
    position = functools.reduce(Value.__add__, terms)
    if not checked or len(lines) == 1:
        return position
    inside = [(line >= 0) & (line < n) for line, n in zip(lines, extents, strict=True)]
    return kw.where(functools.reduce(Value.__and__, inside), position, -1)


def _index(checked: bool, out: Result, x: Value, indices: list[Value | None]) -> Value:
    index = _AdvancedIndex(x, indices, checked)
    return kw.take(index.table, index.positions, index.axis)


lowers("index.Tensor")(functools.partial(_index, True))
lowers("_unsafe_index.Tensor")(functools.partial(_index, False))


def _scatter(accumulate: bool, x: Value, indices: Value, values: Value, axis: int) -> Value:
    if accumulate and x.dtype == torch.bool:
        return kw.cast(_scatter(True, kw.cast(x, torch.int64), indices, values, axis), x.dtype)
    op = "index_add" if accumulate else "index_set"
    return kw.scatter(op, x, indices, convert(values, x.dtype), axis)


@lowers("index_put _unsafe_index_put")
def index_put(
    out: Result, x: Value, indices: list[Value | None], values: Value, accumulate: bool
) -> Value:
    *skipped, last = indices
    if last is not None and last.dtype == torch.bool and all(i is None for i in skipped):
        require(product(values.shape) == 1 and not accumulate, "a mask takes only one value")
        fill = kw.reshape(convert(values, x.dtype), ())
        return kw.where(kw.along(last, len(skipped), x.rank), fill, x)
    index = _AdvancedIndex(x, indices, checked=True)
    rank = index.table.rank - 1 + index.positions.rank
    values = kw.reshape(values, values.shape[max(values.rank - rank, 0) :])
    return index.restored(_scatter(accumulate, index.table, index.positions, values, index.axis))


@lowers("put")
def put(out: Result, x: Value, indices: Value, values: Value, accumulate: bool) -> Value:
    count = product(x.shape)
    positions, values = _from_either_end(indices, count), kw.reshape(values, indices.shape)
    return kw.reshape(_scatter(accumulate, kw.reshape(x, [count]), positions, values, 0), x.shape)


def _by_slices(
    accumulate: bool,
    out: Result,
    x: Value,
    dim: int,
    indices: Value,
    values: Value,
    alpha: Operand = 1,
) -> Value:
    x, axis, indices = _at_least_1d(x), axis_of(x, dim), _at_least_1d(indices)
    if x.dtype == torch.bool:
        values = values & convert(alpha, x.dtype)
    elif not isinstance(alpha, int | float) or alpha != 1:
        values = values * convert(alpha, x.dtype)
    y = _scatter(accumulate, x, _within(indices, x.shape[axis]), values, axis)
    return kw.reshape(y, out.shape)


lowers("index_add")(functools.partial(_by_slices, True))
lowers("index_copy")(functools.partial(_by_slices, False))


@lowers("index_fill.int_Scalar index_fill.int_Tensor")
def index_fill(out: Result, x: Value, dim: int, indices: Value, fill: Operand) -> Value:
    x, axis = _at_least_1d(x), axis_of(x, dim)
    positions = _from_either_end(indices, x.shape[axis])
    return kw.reshape(_scatter(False, x, positions, convert(fill, x.dtype), axis), out.shape)


def _by_elements(
    accumulate: bool, out: Result, x: Value, dim: int, indices: Value, source: Operand
) -> Value:
    if 0 in indices.shape:
        return x
    x, axis, indices = _at_least_1d(x), axis_of(x, dim), _at_least_1d(indices)
    indices, values = _within(indices, x.shape[axis]), convert(source, x.dtype)
    if values.rank:
        values = _cropped(values, indices.shape)
    lines = [kw.iota(n, a, x.rank) for a, n in enumerate(indices.shape)]
    if indices.shape == kw.with_extent(x.shape, axis, 1) and x.dtype != torch.bool:
        # With one index to a row, each element can ask whether it is the one.
        hit = kw.iota(x.shape[axis], axis, x.rank).equals(kw.cast(indices, torch.int64))
        return kw.reshape(kw.where(hit, x + values if accumulate else values, x), out.shape)
    lines[axis] = kw.cast(indices, torch.int64)
    inside = (lines[axis] >= 0) & (lines[axis] < x.shape[axis])
    positions = kw.where(inside, _flattened(lines, x.shape, checked=False), -1)
    flat = kw.reshape(x, [product(x.shape)])
    return kw.reshape(_scatter(accumulate, flat, positions, values, 0), out.shape)


lowers("scatter.src scatter.value")(functools.partial(_by_elements, False))
lowers("scatter_add")(functools.partial(_by_elements, True))


@lowers("scatter.reduce scatter.value_reduce")
def scatter_by_name(out: Result, *arguments: Any, reduce: str) -> Value:
    require(reduce == "add", f"a scatter can add, but cannot {reduce}")
    return _by_elements(True, out, *arguments)


@lowers("replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward")
def replication_pad_backward(out: Result, grad: Value, x: Value, counts: list[Operand]) -> Value:
    grad = kw.widen(grad)
    for axis, before in zip(reversed(range(x.rank)), counts[::2], strict=False):
        sources = kw.call("clip", kw.iota(grad.shape[axis]) - before, 0, x.shape[axis] - 1)
        zeros = kw.full(kw.with_extent(grad.shape, axis, x.shape[axis]), 0, grad.dtype)
        grad = kw.scatter("index_add", zeros, sources, grad, axis)
    return grad


@lowers("scatter_reduce.two")
def scatter_reduce(
    out: Result, x: Value, dim: int, indices: Value, source: Value, reduce: str, include_self: bool
) -> Value:
    require(reduce == "sum", f"a scatter can add, but cannot take the {reduce}")
    start = x if include_self else _by_elements(False, out, x, dim, indices, 0)
    return _by_elements(True, out, start, dim, indices, source)


@lowers("kernwright::uniform")
def uniform(out: Result, seed: Value, shape: Any) -> Value:
    bits = kw.random_bits(out.shape, kw.cast(kw.reshape(seed, ()), torch.uint64))
    return kw.cast(bits >> 8, torch.float32) * 2.0**-24
