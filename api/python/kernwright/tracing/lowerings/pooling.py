"""Pooling. Its gradients gather from the windows that cover an element, so nothing is scattered."""

import dataclasses
import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .. import values as kw
from ..errors import require
from ..sizes import Extent, Shape, is_fixed, product, row_major_strides
from ..values import Operand, Value, call
from .arithmetic import truncated_remainder
from .promotion import scaled
from .registry import Result, axis_of, lowers, require_fixed

Gather = Callable[[Value], Value]

_MOST_WRITTEN_OUT = 16


def _each(values: Sequence[int], rank: int) -> list[int]:
    require_fixed(*values)
    return list(values) * rank if len(values) == 1 else list(values)


def sliding_windows(
    x: Value,
    pooled: Shape,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    fill: float,
    overhang: bool = False,
) -> Value:
    """The windows over the last axes, with their taps as new last axes.

    With `overhang`, which is `ceil_mode`, the last window may reach beyond the padding.
    """
    axes = range(x.rank - len(kernel), x.rank)
    settings = (_each(values, len(kernel)) for values in (kernel, stride, padding, dilation))
    plan = list(zip(axes, *settings, strict=True))
    x = kw.pad(x, {axis: (p, p + overhang * (s - 1)) for axis, _, s, p, _ in plan}, fill)
    for axis, k, s, _, d in plan:
        x = kw.windows(x, axis, (k - 1) * d + 1, s)
        x = kw.sliced(x, x.rank - 1, k, step=d)
        x = kw.part(x, axis, 0, pooled[axis - axes.stop])
    return x


@dataclasses.dataclass
class _Line:
    """The windows along one axis of `n` elements. With no `kernel` they are adaptive."""

    n: Extent
    count: Extent
    kernel: int | None = None
    stride: int = 1
    padding: int = 0
    dilation: int = 1

    def ends(self, window: Value) -> tuple[Value, Value]:
        if self.kernel is None:
            stop = ((window + 1) * self.n + (self.count - 1)) // self.count
            return window * self.n // self.count, stop
        start = window * self.stride - self.padding
        return start, start + ((self.kernel - 1) * self.dilation + 1)

    def lengths(self, with_padding: bool) -> Operand:
        """How many elements each window averages."""
        if self.kernel is not None and is_fixed(self.n, self.count):
            reach = (self.count - 1) * self.stride + self.kernel
            if reach <= self.n + 2 * self.padding and (with_padding or not self.padding):
                return self.kernel
        start, stop = self.ends(kw.iota(self.count))
        margin = self.padding if with_padding else 0
        return call("minimum", stop, self.n + margin) - call("maximum", start, -margin)

    def taps(self) -> Value:
        """[window, tap]: the elements of each adaptive window, and -1 after its last."""
        start, stop = self.ends(kw.iota(self.count, 0, 2))
        elements = start + kw.iota(-(-self.n // self.count) + 1, 1, 2)
        return kw.where(elements < stop, elements, -1)

    def candidates(self) -> int:
        """The most windows that reach one element."""
        if self.kernel is None:
            return int(-(-self.count // self.n) + 1)
        return (self.kernel - 1) * self.dilation // self.stride + 1

    def cover(self, element: Value, candidate: Operand) -> tuple[Value, Value]:
        """One of the windows that reach an element, or else -1, and the element's place in it."""
        if self.kernel is None:
            window = element * self.count // self.n + candidate
        else:
            window = (element + self.padding) // self.stride - candidate
        start, stop = self.ends(window)
        return kw.where((start <= element) & (element < stop), window, -1), element - start

    def covers(self) -> Value:
        """[element, candidate]: all those windows."""
        return self.cover(kw.iota(self.n, 0, 2), kw.iota(self.candidates(), 1, 2))[0]

    def elements(self) -> Value:
        is_small = is_fixed(self.n, self.count) and self.n * self.count < 2**30
        return kw.iota(self.n, dtype=torch.int32 if is_small else torch.int64)


def _regular(
    rank: int, shape: Shape, pooled: Shape, kernel: Any, stride: Any, *rest: Any
) -> list[_Line]:
    settings = (_each(values, rank) for values in (kernel, stride or kernel, *rest))
    return [_Line(*line) for line in zip(shape[-rank:], pooled[-rank:], *settings, strict=True)]


def _adaptive(rank: int, shape: Shape, pooled: Shape) -> list[_Line]:
    require(is_fixed(*shape[-rank:], *pooled[-rank:]), "its windows would depend on a size")
    require(0 not in pooled[-rank:], "it has no windows")
    pairs = zip(shape[-rank:], pooled[-rank:], strict=True)
    return [_Line(n, m) if n % m else _Line(n, m, n // m, n // m) for n, m in pairs]


def _gathered(x: Value, tables: Sequence[Value]) -> Value:
    """Replaces the last axes by the rows of their tables, with the columns as new last axes."""
    first, rank = x.rank - len(tables), len(tables)
    for i, table in reversed(list(enumerate(tables))):
        x = kw.take(x, table, first + i)
    pairs = [first + 2 * i + column for column in (0, 1) for i in range(rank)]
    return kw.transpose(x, [*range(first), *pairs])


def _windows(x: Value, lines: Sequence[_Line], fill: float, overhang: bool) -> Value:
    if all(line.kernel for line in lines):
        _, pooled, kernel, stride, padding, dilation = zip(
            *(vars(x).values() for x in lines), strict=True
        )
        return sliding_windows(x, pooled, kernel, stride, padding, dilation, fill, overhang)
    tables = [_Line(line.n, line.count).taps() for line in lines]
    if fill == 0:
        return _gathered(x, tables)
    inside = _gathered(kw.full(x.shape[-len(lines) :], True, torch.bool), tables)
    return kw.where(inside, _gathered(x, tables), fill)


def _over_taps(op: str, x: Value, lines: Sequence[_Line]) -> Value:
    return kw.reduce(op, x, range(x.rank - len(lines), x.rank), keep=False)


def _divisor(
    lines: Sequence[_Line], dtype: torch.dtype, with_padding: bool, override: int | None
) -> Value:
    if override is not None:
        return kw.cast(override, dtype)
    lengths = enumerate(line.lengths(with_padding) for line in lines)
    factors = [kw.along(n, i, len(lines)) if isinstance(n, Value) else n for i, n in lengths]
    return kw.cast(functools.reduce(operator.mul, factors), dtype)


def _average(x: Value, lines: Sequence[_Line], overhang: bool, *counting: Any) -> Value:
    taps = _windows(kw.widen(x), lines, 0, overhang)
    total = _over_taps("sum", taps, lines)
    divisor = _divisor(lines, total.dtype, *counting)
    if not x.is_float:
        return (total - truncated_remainder(total, divisor)) // divisor
    is_mean = divisor.attributes.get("value") == product(taps.shape[-len(lines) :])
    return _over_taps("mean", taps, lines) if is_mean else total / divisor


def _sum_over_covers(lines: Sequence[_Line], term: Callable[[Gather, list[Value]], Value]) -> Value:
    """For each element, the sum of a term over the windows that reach it.

    `term` gets a function that reads a pooled tensor at the window, and the element's place in the
    window along each axis. A few terms are written out, since a sum that is no reduction fuses with
    whatever follows it.
    """
    rank, counts = len(lines), [line.candidates() for line in lines]
    if math.prod(counts) > _MOST_WRITTEN_OUT:
        covers = [
            line.cover(kw.iota(line.n, 0, 2), kw.iota(n, 1, 2))
            for line, n in zip(lines, counts, strict=True)
        ]
        places = [
            kw.reshape(place, [n if axis == i else 1 for n in place.shape for axis in range(rank)])
            for i, (_, place) in enumerate(covers)
        ]
        return _over_taps(
            "sum", term(lambda x: _gathered(x, [window for window, _ in covers]), places), lines
        )

    def one(candidates: Sequence[int]) -> Value:
        covers = [line.cover(line.elements(), k) for line, k in zip(lines, candidates, strict=True)]

        def gather(x: Value) -> Value:
            for axis, (window, _) in enumerate(covers, x.rank - rank):
                x = kw.take(x, window, axis)
            return x

        return kw.widen(
            term(gather, [kw.along(place, i, rank) for i, (_, place) in enumerate(covers)])
        )

    return functools.reduce(Value.__add__, map(one, itertools.product(*map(range, counts))))


def _average_backward(grad: Value, lines: Sequence[_Line], *counting: Any) -> Value:
    grad = kw.widen(grad)
    shares = grad / _divisor(lines, grad.dtype, *counting)
    return _sum_over_covers(lines, lambda gather, places: gather(shares))


def _positions(lines: Sequence[_Line]) -> Value:
    """Each element's row-major position within its plane."""
    strides = row_major_strides(tuple(line.n for line in lines))
    terms = [scaled(kw.iota(line.n, i, len(lines)), strides[i]) for i, line in enumerate(lines)]
    return functools.reduce(Value.__add__, terms)


def _maximum(x: Value, lines: Sequence[_Line], overhang: bool) -> list[Value]:
    taps = _windows(x, lines, -math.inf if x.is_float else torch.iinfo(x.dtype).min, overhang)
    best = _over_taps("max", taps, lines)
    # Eager gives the last NaN, and else the first largest element. One key orders both.
    count = product(line.n for line in lines)
    position = _windows(_positions(lines), lines, -1, overhang)
    is_best = taps.equals(kw.along(best, 0, taps.rank)) & (position >= 0)
    key = kw.where(taps.differs(taps), position + count, kw.where(is_best, -position, -count))
    key = _over_taps("max", key, lines)
    return [best, kw.where(key >= count, key - count, -key)]


def _maximum_backward(grad: Value, indices: Value, lines: Sequence[_Line]) -> Value:
    def term(gather: Gather, places: list[Value]) -> Value:
        position = kw.along(_positions(lines), 0, places[0].rank)
        return kw.where(gather(indices).equals(position), gather(grad), 0)

    return _sum_over_covers(lines, term)


@lowers("kernwright::max_pool")
def max_pool_with_taps(out: list[Result], x: Value, *window: Any) -> list[Value]:
    """One pass gives both. Of several NaNs it takes the first, where eager takes the last."""
    lines = _regular(2, x.shape, out[0].shape, *window[:4])
    taps = _windows(x, lines, -math.inf, window[4])
    best, chosen = (_over_taps(op, taps, lines) for op in ("max", "argmax"))
    # Where all is -inf, the first tap that is no padding wins.
    down, across = (
        call("maximum", -(line.ends(kw.iota(line.count, i, 2, torch.int32))[0] // line.dilation), 0)
        for i, line in enumerate(lines)
    )
    first = down * lines[1].kernel + across
    return [best, kw.where(best.equals(-math.inf), first, kw.cast(chosen, torch.int32))]


@lowers("kernwright::max_pool_backward")
def max_pool_backward_from_taps(
    out: Result, grad: Value, taps: Value, plane: Any, channels_last: bool, *window: Any
) -> Value:
    rows, columns = lines = _regular(2, out.shape, grad.shape, *window[:4])

    def term(gather: Gather, places: list[Value]) -> Value:
        down, across = (
            place if d == 1 else kw.where((place % d).equals(0), place // d, 256)
            for place, d in zip(places, (rows.dilation, columns.dilation), strict=True)
        )
        tap = down * columns.kernel + across
        return kw.where(kw.cast(gather(taps), tap.dtype).equals(tap), gather(grad), 0)

    return _sum_over_covers(lines, term)


@lowers("unfold_backward")
def unfold_backward(out: Result, grad: Value, shape: Any, dim: int, size: int, step: int) -> Value:
    require_fixed(size, step)
    if not out.shape or size == 0:
        return kw.reduce("sum", grad, range(grad.rank), False)
    axis, last = axis_of(out, dim), grad.rank - 1
    window = _Line(out.shape[axis], grad.shape[axis], size, step).covers()
    taps = kw.where(window >= 0, window * (size - step) + kw.iota(out.shape[axis], 0, 2), -1)
    rows = kw.transpose(grad, [*range(axis + 1), last, *range(axis + 1, last)])
    rows = kw.reshape(rows, kw.with_extent(out.shape, axis, grad.shape[axis] * size))
    return kw.reduce("sum", kw.take(rows, taps, axis), [axis + 1], False)


def _register(rank: int) -> None:
    @lowers(f"max_pool{rank}d_with_indices")
    def max_pool(out: list[Result], x: Value, *settings: Any) -> list[Value]:
        return _maximum(x, _regular(rank, x.shape, out[0].shape, *settings[:4]), settings[4])

    @lowers(f"max_pool{rank}d_with_indices_backward")
    def max_pool_backward(out: Result, grad: Value, x: Value, *rest: Any) -> Value:
        return _maximum_backward(grad, rest[5], _regular(rank, x.shape, grad.shape, *rest[:4]))

    @lowers(f"avg_pool{rank}d")
    def avg_pool(out: Result, x: Value, *settings: Any) -> Value:
        return _average(x, _regular(rank, x.shape, out.shape, *settings[:3]), *settings[3:])

    @lowers(f"avg_pool{rank}d_backward")
    def avg_pool_backward(out: Result, grad: Value, x: Value, *settings: Any) -> Value:
        lines = _regular(rank, x.shape, grad.shape, *settings[:3])
        return _average_backward(grad, lines, *settings[4:])

    @lowers(f"adaptive_max_pool{rank}d")
    def adaptive_max_pool(out: list[Result], x: Value, size: Any) -> list[Value]:
        return _maximum(x, _adaptive(rank, x.shape, out[0].shape), False)

    @lowers(f"adaptive_max_pool{rank}d_backward")
    def adaptive_max_pool_backward(out: Result, grad: Value, x: Value, indices: Value) -> Value:
        return _maximum_backward(grad, indices, _adaptive(rank, x.shape, grad.shape))

    @lowers(f"_adaptive_avg_pool{rank}d")
    def adaptive_avg_pool(out: Result, x: Value, size: Any) -> Value:
        return _average(x, _adaptive(rank, x.shape, out.shape), False, False, None)

    @lowers(f"_adaptive_avg_pool{rank}d_backward")
    def adaptive_avg_pool_backward(out: Result, grad: Value, x: Value) -> Value:
        return _average_backward(grad, _adaptive(rank, x.shape, grad.shape), False, None)


_register(2)
_register(3)
