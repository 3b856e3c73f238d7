"""Reductions, scans and selection."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import values as kw
from ..dtypes import SIGNED_BY_WIDTH
from ..errors import require
from ..values import Value, call
from .promotion import convert
from .registry import Result, axes_of, axis_of, lowers, require_fixed

Dims = Sequence[int] | int | None


def _accumulated(x: Value, dtype: torch.dtype) -> Value:
    """Eager converts the terms to the result's dtype, which may not change them."""
    if x.is_float and dtype.is_floating_point:
        return convert(x, dtype)
    return x if dtype == torch.int64 and x.dtype.is_signed and not x.is_float else convert(x, dtype)


def _total(op: str, out: Result, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    return kw.reduce(op, _accumulated(x, out.dtype), axes_of(x, dims), keep)


lowers("sum sum.dim_IntList")(functools.partial(_total, "sum"))
lowers("prod prod.dim_int")(functools.partial(_total, "prod"))
lowers("mean mean.dim")(functools.partial(_total, "mean"))
lowers("logsumexp")(functools.partial(_total, "logsumexp"))


@lowers("nansum")
def nansum(out: Result, x: Value, dims: Dims, keep: bool) -> Value:
    return _total("sum", out, kw.where(call("isnan", x), 0, x) if x.is_float else x, dims, keep)


@lowers("count_nonzero count_nonzero.dim_IntList")
def count_nonzero(out: Result, x: Value, dims: Dims) -> Value:
    return kw.reduce("sum", convert(x, torch.bool), axes_of(x, dims), False)


def _plain(op: str, out: Result, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    return kw.reduce(op, x, axes_of(x, dims), keep)


lowers("amax max")(functools.partial(_plain, "max"))
lowers("amin min")(functools.partial(_plain, "min"))
lowers("argmax")(functools.partial(_plain, "argmax"))
lowers("argmin")(functools.partial(_plain, "argmin"))


def _truth(op: str, out: Result, x: Value, dims: Dims = None, keep: bool = False) -> Value:
    return convert(x, torch.bool) if dims == [] else _plain(op, out, x, dims, keep)


lowers("all all.dim all.dims")(functools.partial(_truth, "all"))
lowers("any any.dim any.dims")(functools.partial(_truth, "any"))


def _pair(ops: Sequence[str], out: list[Result], x: Value, dim: Dims, keepdim: bool) -> list[Value]:
    return [kw.reduce(op, x, axes_of(x, dim), keepdim) for op in ops]


lowers("max.dim")(functools.partial(_pair, ("max", "argmax")))
lowers("min.dim")(functools.partial(_pair, ("min", "argmin")))
lowers("aminmax")(functools.partial(_pair, ("min", "max")))


def _variance(x: Value, dims: Dims, correction: Any, keep: bool) -> Value:
    correction = 1 if correction is None else correction
    require_fixed(correction)
    axes = axes_of(x, dims)
    if correction >= 0:
        return kw.reduce("var", x, axes, keep, correction=correction)
    count = kw.literal(kw.count_of(x, axes), kw.widen(x).dtype)
    return kw.reduce("var", kw.widen(x), axes, keep) * (count / (count - float(correction)))


@lowers("var.correction")
def var(out: Result, x: Value, dims: Dims, correction: Any, keepdim: bool) -> Value:
    return _variance(x, dims, correction, keepdim)


@lowers("std.correction")
def std(out: Result, x: Value, dims: Dims, correction: Any, keepdim: bool) -> Value:
    return call("sqrt", _variance(kw.widen(x), dims, correction, keepdim))


def _with_mean(spread: Any, out: list[Result], x: Value, dims: Dims, **options: Any) -> list[Value]:
    mean = kw.reduce("mean", x, axes_of(x, dims), options["keepdim"])
    return [spread(out[0], x, dims, **options), mean]


lowers("var_mean.correction")(functools.partial(_with_mean, var))
lowers("std_mean.correction")(functools.partial(_with_mean, std))


@lowers("linalg_vector_norm")
def vector_norm(out: Result, x: Value, order: float, dims: Dims, keep: bool) -> Value:
    require_fixed(order)
    x, axes = kw.widen(convert(x, out.dtype)), axes_of(x, dims)
    size = call("abs", x)
    if math.isinf(order):
        return kw.reduce("max" if order > 0 else "min", size, axes, keep)
    if order == 0:
        return kw.reduce("sum", kw.cast(x.differs(0), x.dtype), axes, keep)
    if order == 1 or kw.count_of(x, axes) == 1:
        return kw.reduce("sum", size, axes, keep)
    if order == 2:
        return call("sqrt", kw.reduce("sum", x * x, axes, keep))
    return call("pow", kw.reduce("sum", call("pow", size, order), axes, keep), 1 / order)


def _scan(op: str, out: Result, x: Value, dim: int) -> Value:
    x = _accumulated(x, out.dtype)
    return kw.scan(op, x, axis_of(x, dim)) if x.rank else x


lowers("cumsum")(functools.partial(_scan, "cumulative_sum"))
lowers("cumprod")(functools.partial(_scan, "cumulative_prod"))


def _reversed(x: Value) -> Value:
    """Reverses the order of values. It is its own inverse."""
    return -x if x.is_float else ~x


def _running(largest: bool, out: list[Result], x: Value, dim: int) -> list[Value]:
    if x.rank == 0:
        return [x, kw.literal(0, torch.int64)]
    axis = axis_of(x, dim)
    best = kw.scan("cumulative_max", x if largest else _reversed(x), axis)
    best = best if largest else _reversed(best)
    # Eager gives the last position of the extreme, or of a NaN.
    is_best = x.equals(best) | x.differs(x)
    positions = kw.where(is_best, kw.iota(x.shape[axis], axis, x.rank), 0)
    return [best, kw.scan("cumulative_max", positions, axis)]


lowers("cummax")(functools.partial(_running, True))
lowers("cummin")(functools.partial(_running, False))


def _ascending_key(x: Value) -> Value:
    """A key that is largest for the smallest value, and smallest for NaN."""
    if not x.is_float:
        return ~x
    dtype = SIGNED_BY_WIDTH[x.dtype.itemsize]
    size = kw.bitcast(call("abs", x), dtype)
    return kw.where(call("isnan", x), torch.iinfo(dtype).min, kw.where(x < 0, size, -size))


@lowers("topk")
def topk(out: list[Result], x: Value, k: int, dim: int, largest: bool, *_: Any) -> list[Value]:
    if x.rank == 0:
        return [x, kw.literal(0, torch.int64)]
    require_fixed(k)
    axis, last = axis_of(x, dim), x.rank - 1
    rows = kw.swap_axes(x, axis, last)
    indices = kw.top_k("top_k_indices", rows if largest else _ascending_key(rows), k)
    best = kw.top_k("top_k_values", rows, k) if largest else kw.take_along_axis(rows, indices, last)
    return [kw.swap_axes(y, axis, last) for y in (best, indices)]


@lowers("sort sort.stable")
def sort(
    out: list[Result], x: Value, dim: int, descending: bool, stable: Any = None
) -> list[Value]:
    count = x.shape[axis_of(x, dim)] if x.rank else 1
    require(isinstance(count, int) and count <= 1024, "it sorts at most 1,024 elements, a constant")
    return topk(out, x, count, dim, descending)
