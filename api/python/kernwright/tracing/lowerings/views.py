"""Copies, casts, views and generators. A kernel's tensors are values, so a copy is no op."""

import functools
from typing import Any

import sympy
import torch

from .. import values as kw
from ..dtypes import opmath
from ..errors import require
from ..sizes import Extent, floor_div, is_fixed, plain
from ..values import Operand, Value
from .promotion import convert, is_number, scaled
from .registry import Result, axis_of, lowers, require_fixed


def _with_copies(names: str) -> str:
    """Each view has a twin that copies: `view_copy` for `view`."""
    parts = [name.partition(".") for name in names.split()]
    return " ".join([names, *(f"{op}_copy{dot}{overload}" for op, dot, overload in parts)])


@lowers(_with_copies("alias detach lift_fresh"))
@lowers("clone _to_copy prims::convert_element_type")
def identity(out: Result, x: Value, *_: Any) -> Value:
    return convert(x, out.dtype)


@lowers("copy fill.Scalar fill.Tensor full_like")
def overwrite(out: Result, old: Value, new: Operand, *_: Any) -> Value:
    return convert(new, out.dtype)


@lowers(_with_copies("view squeeze squeeze.dim squeeze.dims unsqueeze _reshape_alias"))
@lowers("_unsafe_view reshape")
def reshape(out: Result, x: Value, *_: Any) -> Value:
    return kw.reshape(x, out.shape)


@lowers(_with_copies("view.dtype"))
def view_as_dtype(out: Result, x: Value, dtype: torch.dtype) -> Value:
    require(dtype.itemsize == x.dtype.itemsize, "the dtypes differ in width")
    return kw.bitcast(x, dtype)


@lowers(_with_copies("expand"))
def expand(out: Result, x: Value, *_: Any, implicit: bool) -> Value:
    return x


@lowers("prims::broadcast_in_dim")
def broadcast_in_dim(out: Result, x: Value, shape: Any, dims: list[int]) -> Value:
    extents = dict(zip(dims, x.shape, strict=True))
    return kw.reshape(x, [extents.get(axis, 1) for axis in range(len(out.shape))])


@lowers(_with_copies("permute"))
def permute(out: Result, x: Value, dims: list[int]) -> Value:
    return kw.transpose(x, [axis_of(x, dim) for dim in dims])


@lowers(_with_copies("transpose.int t"))
def transpose(out: Result, x: Value, a: int = 0, b: int = -1) -> Value:
    return kw.swap_axes(x, axis_of(x, a), axis_of(x, b))


def _position(index: Operand, extent: Extent) -> Operand:
    """Counts from the start. It is a tensor if only a call can tell the sign."""
    if not isinstance(index, Value):
        if sympy.sympify(index).is_negative:
            return index + extent
        if sympy.sympify(index + 1).is_positive:
            return index
    index = convert(index, torch.int64)
    return kw.where(index < 0, index + extent, index)


def _slice_start(start: Operand, extent: Extent) -> Operand:
    position = _position(0 if start is None else start, extent)
    if isinstance(position, Value):
        return kw.call("maximum", position, 0)
    return max(position, 0) if is_fixed(position) else position


@lowers(_with_copies("slice.Tensor"))
def slice_(out: Result, x: Value, dim: int, start: Operand, stop: Operand, step: int) -> Value:
    require_fixed(step)
    axis = axis_of(x, dim)
    count = out.shape[axis]
    if isinstance(start, Value) or isinstance(stop, Value):
        return kw.take(x, scaled(kw.iota(count), step) + _slice_start(start, x.shape[axis]), axis)
    # Graphs spell an open end as the largest int64.
    stop = None if is_fixed(stop) and stop > 2**61 else stop
    return kw.sliced(x, axis, count, start=None if start == 0 else start, stop=stop, step=step)


@lowers(_with_copies("select.int"))
def select(out: Result, x: Value, dim: int, index: Operand) -> Value:
    axis = axis_of(x, dim)
    position = _position(index, x.shape[axis])
    if is_fixed(index):
        return kw.reshape(kw.part(x, axis, position, 1), out.shape)
    return kw.take(x, kw.cast(position, torch.int64), axis)


@lowers(_with_copies("split.Tensor split_with_sizes"))
@lowers("unsafe_split.Tensor unsafe_split_with_sizes")
def split(out: list[Result], x: Value, sizes: Any, dim: int) -> list[Value]:
    axis, start, parts = axis_of(x, dim), 0, []
    for result in out:
        parts.append(kw.part(x, axis, start, result.shape[axis]))
        start += result.shape[axis]
    return parts


@lowers(_with_copies("unbind.int"))
def unbind(out: list[Result], x: Value, dim: int) -> list[Value]:
    return [select(result, x, dim, index) for index, result in enumerate(out)]


@lowers(_with_copies("unfold"))
def unfold(out: Result, x: Value, dim: int, size: int, step: int) -> Value:
    require_fixed(size, step)
    if x.rank == 0 or size == 0:
        return x if size else kw.literal(0, x.dtype)
    return kw.windows(x, axis_of(x, dim), size, step)


@lowers(_with_copies("diagonal"))
def diagonal(out: Result, x: Value, offset: int, dim1: int, dim2: int) -> Value:
    require_fixed(offset)
    a, b, count = axis_of(x, dim1), axis_of(x, dim2), out.shape[-1]
    x = kw.transpose(x, [*(axis for axis in range(x.rank) if axis not in (a, b)), a, b])
    *others, rows, columns = x.shape
    first = offset if offset >= 0 else -offset * columns
    positions = kw.iota(count) * (columns + 1) + first
    return kw.take(kw.reshape(x, [*others, rows * columns]), positions, len(others))


@lowers("flip prims::rev")
def flip(out: Result, x: Value, dims: list[int]) -> Value:
    for axis in [axis_of(x, dim) for dim in dims if x.rank]:
        x = kw.sliced(x, axis, x.shape[axis], step=-1)
    return x


@lowers("roll")
def roll(out: Result, x: Value, shifts: list[Extent], dims: list[int]) -> Value:
    if 0 in x.shape:
        return x
    y = x if dims else kw.reshape(x, [kw.count_of(x, range(x.rank))])
    for shift, dim in zip(shifts, dims or [0], strict=True):
        axis = axis_of(y, dim)
        n = y.shape[axis]
        if is_fixed(shift, n):
            k = shift % n
            y = kw.concat([kw.part(y, axis, n - k, k), kw.part(y, axis, 0, n - k)], axis)
        else:
            y = kw.take(y, (kw.iota(n) - shift) % n, axis)
    return kw.reshape(y, out.shape)


@lowers("repeat")
def repeat(out: Result, x: Value, counts: list[Extent]) -> Value:
    require(not any(isinstance(count, Value) for count in counts), "a count may be negative")
    shape = (1,) * (len(counts) - x.rank) + x.shape
    pairs = list(zip(counts, shape, strict=True))
    source = [n for count, extent in pairs for n in ([extent] if count == 1 else [1, extent])]
    tiled = [n for count, extent in pairs for n in ([extent] if count == 1 else [count, extent])]
    return kw.reshape(kw.broadcast_to(kw.reshape(x, source), tiled), out.shape)


@lowers("cat")
def cat(out: Result, parts: list[Value], dim: int) -> Value:
    # An empty vector may stand among tensors of any rank.
    kept = [convert(x, out.dtype) for x in parts if x.rank == len(out.shape)]
    return kw.concat(kept, axis_of(out, dim))


@lowers("stack")
def stack(out: Result, parts: list[Value], dim: int) -> Value:
    shape = kw.with_extent(out.shape, axis_of(out, dim), 1)
    return cat(out, [kw.reshape(x, shape) for x in parts], dim)


@lowers("constant_pad_nd")
def constant_pad(out: Result, x: Value, counts: list[Extent], fill: Operand) -> Value:
    require(not any(isinstance(count, Value) for count in counts), "a count may be negative")
    sides = {x.rank - 1 - i // 2: (counts[i], counts[i + 1]) for i in range(0, len(counts), 2)}

    def added(count: Extent) -> Extent:
        return max(count, 0) if is_fixed(count) else count

    y = kw.pad(x, {axis: (added(a), added(b)) for axis, (a, b) in sides.items()}, fill)
    for axis, (before, _) in sides.items():
        y = kw.part(y, axis, added(before) - before, out.shape[axis])
    return y


def _placed(
    x: Value | None, out: Result, source: Value, axis: int, start: Extent, step: int
) -> Value:
    """`x`, or zeros, with `source` at every `step`th position from `start` on."""
    n, count = out.shape[axis], source.shape[axis]
    if count == 0:
        return kw.literal(0, out.dtype) if x is None else x
    # With sizes, the parser cannot always show that the parts add up.
    if step == 1 and is_fixed(start) and is_fixed(plain(n - count)):
        if x is None:
            return kw.pad(source, {axis: (start, plain(n - count) - start)})
        after = kw.part(x, axis, start + count, n - start - count)
        return kw.concat([kw.part(x, axis, 0, start), source, after], axis)
    offset = kw.iota(n) - start
    hit = (offset >= 0) & (offset % step).equals(0) & (offset // step < count)
    spread = kw.take(source, offset // step, axis)
    return kw.where(kw.along(hit, axis, source.rank), spread, 0 if x is None else x)


@lowers("slice_scatter")
def slice_scatter(
    out: Result, x: Value | None, source: Value, dim: int, start: Extent, stop: Extent, step: int
) -> Value:
    require_fixed(step)
    axis = axis_of(out, dim)
    first = _slice_start(start, out.shape[axis])
    return _placed(x, out, convert(source, out.dtype), axis, first, step)


@lowers("slice_backward")
def slice_backward(out: Result, grad: Value, shape: Any, *where: Any) -> Value:
    return slice_scatter(out, None, grad, *where)


@lowers("select_scatter")
def select_scatter(out: Result, x: Operand, source: Value, dim: int, index: Extent) -> Value:
    axis = axis_of(out, dim)
    n = out.shape[axis]
    position = _position(index, n)
    line = kw.reshape(convert(source, out.dtype), kw.with_extent(out.shape, axis, 1))
    return kw.where(kw.iota(n, axis, len(out.shape)).equals(position), line, x)


@lowers("select_backward")
def select_backward(out: Result, grad: Value, shape: Any, dim: int, index: Extent) -> Value:
    return select_scatter(out, 0, grad, dim, index)


@lowers("diagonal_scatter")
def diagonal_scatter(
    out: Result, x: Operand, source: Value, offset: int, dim1: int, dim2: int
) -> Value:
    require_fixed(offset)
    a, b, rank = axis_of(out, dim1), axis_of(out, dim2), len(out.shape)
    rows, columns = kw.iota(out.shape[a], a, rank), kw.iota(out.shape[b], b, rank)
    order = [*(axis for axis in range(rank) if axis not in (a, b)), a, b]
    lines = kw.reshape(convert(source, out.dtype), (*source.shape, 1))
    lines = kw.transpose(lines, [order.index(axis) for axis in range(rank)])
    spread = kw.take_along_axis(lines, rows + min(offset, 0), a)
    return kw.where((columns - rows).equals(offset), spread, x)


@lowers("diagonal_backward")
def diagonal_backward(out: Result, grad: Value, shape: Any, *where: Any) -> Value:
    return diagonal_scatter(out, 0, grad, *where)


def _triangle(test: str, out: Result, x: Value, offset: Operand) -> Value:
    rows, columns = kw.iota(x.shape[-2], 0, 2), kw.iota(x.shape[-1], 1, 2)
    return kw.where(kw.call(test, columns - rows, offset), x, 0)


lowers("tril")(functools.partial(_triangle, "<="))
lowers("triu")(functools.partial(_triangle, ">="))


@lowers("zeros zeros_like new_zeros zero empty.memory_format empty_like empty_strided")
@lowers("new_empty new_empty_strided empty_permuted _efficientzerotensor")
def zeros(out: Result, *_: Any) -> Value:
    return convert(0, out.dtype)


@lowers("ones ones_like new_ones")
def ones(out: Result, *_: Any) -> Value:
    return convert(1, out.dtype)


@lowers("full new_full scalar_tensor")
def full(out: Result, *arguments: Any) -> Value:
    return convert(arguments[-1], out.dtype)


@lowers("eye eye.m")
def eye(out: Result, *_: Any) -> Value:
    return kw.iota(out.shape[0], 0, 2).equals(kw.iota(out.shape[1], 1, 2))


@lowers("arange.start arange.start_step")
def arange(out: Result, start: Operand, stop: Operand, step: Operand = 1) -> Value:
    dtype = opmath(out.dtype) if out.dtype.is_floating_point else torch.int64
    if out.dtype.is_floating_point and any(isinstance(n, float) for n in (start, step)):
        dtype = torch.float64 if out.device == "cpu" else dtype
    steps = scaled(kw.iota(out.shape[0], dtype=dtype), step)
    return steps if is_number(start, 0) else steps + kw.cast(start, dtype)


@lowers("arange")
def arange_from_zero(out: Result, stop: Operand) -> Value:
    return arange(out, 0, stop)


@lowers("prims::iota")
def iota(out: Result, length: Extent, start: Extent, step: Extent, requires_grad: bool) -> Value:
    return arange(out, start, None, step)


@lowers("linspace")
def linspace(out: Result, start: Operand, stop: Operand, steps: Extent) -> Value:
    require(out.dtype.is_floating_point, "eager's devices round its integers differently")
    dtype, n = opmath(out.dtype), out.shape[0]
    first, last = kw.cast(start, dtype), kw.cast(stop, dtype)
    if n == 1:
        return first
    i, step = kw.iota(n, dtype=dtype), (last - first) / (n - 1)
    # Each half counts from its own end, so that both ends are exact.
    return kw.where(
        i < floor_div(n, 2), first + step * i, last - step * (kw.cast(n - 1, dtype) - i)
    )
