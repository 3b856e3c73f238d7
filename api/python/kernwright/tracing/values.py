"""Tensors of the language, as an immutable graph, and the ops that make them.

Nothing is checked here: the parser does that. Views that change nothing are left out, and a Python
number beside a tensor takes that tensor's dtype, as a literal does.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import sympy
import torch

from .dtypes import HALVES, in_dtype, opmath
from .errors import require
from .sizes import Extent, Shape, floor_div, plain, product

_serials = itertools.count()

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
REDUCTIONS = {"sum", "prod", "mean", "var", "logsumexp"}
REDUCTIONS |= {"max", "min", "argmax", "argmin", "all", "any"}
VIEWS = ("reshape", "transpose", "broadcast_to", "slice", "windows")


def _operator(symbol: str, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    return lambda a, b: call(symbol, b, a) if swapped else call(symbol, a, b)


@dataclasses.dataclass(frozen=True, eq=False)
class Value:
    """`op` is a name or an operator of the language, or "input", "literal" or "alias"."""

    op: str
    dtype: torch.dtype
    shape: Shape
    operands: tuple[Value, ...] = ()
    attributes: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    serial: int = dataclasses.field(default_factory=lambda: next(_serials))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return bool(self.dtype.is_floating_point)

    __add__, __radd__ = _operator("+"), _operator("+", swapped=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", swapped=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", swapped=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", swapped=True)
    __floordiv__, __mod__ = _operator("//"), _operator("%")
    __and__, __or__, __xor__ = _operator("&"), _operator("|"), _operator("^")
    __lshift__, __rshift__ = _operator("<<"), _operator(">>")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    equals, differs = _operator("=="), _operator("!=")

    def __neg__(self) -> Value:
        return call("-", self)

    def __invert__(self) -> Value:
        return call("~", self)

    def __bool__(self) -> bool:
        raise TypeError("one must be a constant, but is known only at run time")


# A tensor, a Python number or an extent.
Operand: TypeAlias = Any


def literal(number: Any, dtype: torch.dtype) -> Value:
    number = plain(number)
    if not isinstance(number, sympy.Basic):
        require(not isinstance(number, complex), "there are no complex numbers")
        return Value("literal", dtype, (), (), {"value": in_dtype(number, dtype)})
    if dtype.is_floating_point or dtype == torch.int64:
        return Value("literal", dtype, (), (), {"value": number})
    return cast(literal(number, torch.int64), dtype)


def broadcast_shapes(*shapes: Shape) -> Shape:
    columns = itertools.zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1)
    return tuple(next((n for n in column if n != 1), 1) for column in columns)[::-1]


def _typed(operands: Sequence[Operand]) -> tuple[Value, ...]:
    dtype = next(x.dtype for x in operands if isinstance(x, Value))
    return tuple(cast(x, dtype) if not isinstance(x, Value) else x for x in operands)


def call(op: str, *operands: Operand, **attributes: Any) -> Value:
    """An op whose operands share a dtype, and broadcast to the result's shape."""
    values = _typed(operands)
    is_test = op in COMPARISONS or op in ("isnan", "isinf", "isfinite")
    shape = broadcast_shapes(*(x.shape for x in values))
    return Value(op, torch.bool if is_test else values[0].dtype, shape, values, attributes)


def where(condition: Value, a: Operand, b: Operand) -> Value:
    values = (condition, *_typed((a, b)))
    return Value("where", values[1].dtype, broadcast_shapes(*(x.shape for x in values)), values)


def cast(x: Operand, dtype: torch.dtype) -> Value:
    """The language's cast. `promotion.convert` is eager's."""
    if not isinstance(x, Value):
        return literal(x, dtype)
    if x.dtype == dtype:
        return x
    if dtype in HALVES and _is_widened(x, dtype):
        return x.operands[0]
    return Value("cast", dtype, x.shape, (x,), {"dtype": dtype})


def _is_widened(x: Value, source: torch.dtype) -> bool:
    return x.op == "cast" and x.dtype == torch.float32 and x.operands[0].dtype == source


def widen(x: Value) -> Value:
    return cast(x, opmath(x.dtype))


def narrow(x: Value, dtype: torch.dtype) -> Value:
    """`cast`, but one f32 op on widened operands becomes the 16-bit op, which means the same."""
    if (
        dtype not in HALVES
        or x.dtype != torch.float32
        or x.op in ("cast", "bitcast", "pad", "alias")
    ):
        return cast(x, dtype)

    def narrowed(operand: Value) -> Value | None:
        if not operand.is_float:
            return operand
        if _is_widened(operand, dtype):
            return operand.operands[0]
        number = operand.attributes.get("value") if operand.op == "literal" else None
        # Both 16-bit types hold these exactly.
        exact = isinstance(number, float) and abs(number) <= 16 and (number * 16).is_integer()
        return literal(number, dtype) if exact else None

    operands = tuple(y for y in map(narrowed, x.operands) if y is not None)
    if not operands or len(operands) != len(x.operands):
        return cast(x, dtype)
    return Value(x.op, dtype, x.shape, operands, x.attributes)


def bitcast(x: Value, dtype: torch.dtype) -> Value:
    return x if x.dtype == dtype else Value("bitcast", dtype, x.shape, (x,), {"dtype": dtype})


def full(shape: Sequence[Extent], fill: Operand, dtype: torch.dtype) -> Value:
    return broadcast_to(cast(fill, dtype), shape)


def iota(extent: Extent, axis: int = 0, rank: int = 1, dtype: torch.dtype = torch.int64) -> Value:
    """The positions along one axis, with extents of 1 on the others."""
    shape = with_extent((1,) * rank, axis, extent)
    return Value("iota", dtype, shape, (), {"shape": shape, "axis": axis, "dtype": dtype})


def with_extent(shape: Shape, axis: int, *extents: Extent) -> Shape:
    return (*shape[:axis], *map(plain, extents), *shape[axis + 1 :])


def reshape(x: Value, extents: Sequence[Extent]) -> Value:
    shape = tuple(map(plain, extents))
    if shape == x.shape:
        return x
    if x.op == "reshape":
        return reshape(x.operands[0], shape)
    if x.op in ("full", "literal"):
        return full(shape, x.attributes["value"], x.dtype)
    return Value("reshape", x.dtype, shape, (x,), {"shape": shape})


def broadcast_to(x: Value, extents: Sequence[Extent]) -> Value:
    shape = tuple(map(plain, extents))
    if shape == x.shape:
        return x
    if x.op in ("full", "literal"):
        attributes = {"shape": shape, "value": x.attributes["value"], "dtype": x.dtype}
        return Value("full", x.dtype, shape, (), attributes)
    return Value("broadcast_to", x.dtype, shape, (x,), {"shape": shape})


def along(x: Value, axis: int, rank: int) -> Value:
    """`x` with extents of 1 around its own, so that it starts at `axis` of `rank`."""
    return reshape(x, (1,) * axis + x.shape + (1,) * (rank - axis - x.rank))


def transpose(x: Value, order: Sequence[int]) -> Value:
    axes = tuple(order)
    if axes == tuple(range(x.rank)):
        return x
    if x.op == "transpose":
        return transpose(x.operands[0], [x.attributes["axes"][axis] for axis in axes])
    return Value("transpose", x.dtype, tuple(x.shape[a] for a in axes), (x,), {"axes": axes})


def swap_axes(x: Value, a: int, b: int) -> Value:
    return transpose(x, [{a: b, b: a}.get(axis, axis) for axis in range(x.rank)])


def sliced(x: Value, axis: int, count: Extent, **bounds: Extent) -> Value:
    """Python's `start`, `stop` and `step`, which the caller knows to select `count` elements."""
    if count == x.shape[axis] and bounds.get("step", 1) > 0:
        return x
    shape = with_extent(x.shape, axis, count)
    given = {key: n for key, n in bounds.items() if n is not None and (key, n) != ("step", 1)}
    return Value("slice", x.dtype, shape, (x,), {"axis": axis, **given})


def part(x: Value, axis: int, start: Extent, count: Extent) -> Value:
    return sliced(x, axis, count, start=start, stop=start + count)


def windows(x: Value, axis: int, size: int, step: int) -> Value:
    shape = (*with_extent(x.shape, axis, floor_div(x.shape[axis] - size, step) + 1), size)
    return Value("windows", x.dtype, shape, (x,), {"axis": axis, "size": size, "step": step})


def pad(x: Value, counts: Mapping[int, tuple[Extent, Extent]], fill: Any = 0) -> Value:
    """`counts` has, for some axes, how many elements go before and after."""
    if isinstance(fill, Value | sympy.Basic):
        for axis, sides in counts.items():
            a, b = (full(with_extent(x.shape, axis, n), fill, x.dtype) for n in sides)
            x = concat([a, x, b], axis)
        return x
    pairs = [counts.get(axis, (0, 0)) for axis in range(x.rank)]
    if not any(map(any, pairs)):
        return x
    shape = tuple(n + a + b for n, (a, b) in zip(x.shape, pairs, strict=True))
    before, after = zip(*pairs, strict=True)
    attributes = {"before": before, "after": after, "value": in_dtype(fill, x.dtype)}
    return Value("pad", x.dtype, shape, (x,), attributes)


def concat(values: Sequence[Value], axis: int) -> Value:
    parts = tuple(x for x in values if x.shape[axis] != 0) or (values[0],)
    if len(parts) == 1:
        return parts[0]
    shape = with_extent(parts[0].shape, axis, sum(x.shape[axis] for x in parts))
    return Value("concat", parts[0].dtype, shape, parts, {"axis": axis})


def reduce(op: str, x: Value, axes: Sequence[int], keep: bool = True, **attributes: Any) -> Value:
    shape = tuple(1 if a in axes else n for a, n in enumerate(x.shape) if keep or a not in axes)
    dtype = x.dtype
    if op in ("all", "any"):
        dtype = torch.bool
    elif op in ("argmax", "argmin"):
        dtype = torch.int64
    elif op in ("sum", "prod"):
        dtype = _sum_dtype(dtype)
    kept = {"keepdims": True} if keep else {}
    return Value(op, dtype, shape, (x,), {"axis": tuple(sorted(axes)), **kept, **attributes})


def _sum_dtype(dtype: torch.dtype) -> torch.dtype:
    if dtype.is_floating_point:
        return dtype
    return torch.int64 if dtype.is_signed or dtype == torch.bool else torch.uint64


def count_of(x: Value, axes: Sequence[int]) -> Extent:
    return product(x.shape[axis] for axis in axes)


def scan(op: str, x: Value, axis: int) -> Value:
    dtype = x.dtype if op == "cumulative_max" else _sum_dtype(x.dtype)
    return Value(op, dtype, x.shape, (x,), {"axis": axis})


def take(x: Value, indices: Value, axis: int) -> Value:
    shape = with_extent(x.shape, axis, *indices.shape)
    return Value("take", x.dtype, shape, (x, indices), {"axis": axis})


def take_along_axis(x: Value, indices: Value, axis: int) -> Value:
    shape = broadcast_shapes(with_extent(x.shape, axis, 1), indices.shape)
    return Value("take_along_axis", x.dtype, shape, (x, indices), {"axis": axis})


def scatter(op: str, x: Value, indices: Value, values: Value, axis: int) -> Value:
    """`index_add` or `index_set`, with indices of any rank and values that broadcast."""
    values = broadcast_to(values, with_extent(x.shape, axis, *indices.shape))
    count = product(indices.shape)
    operands = (x, reshape(indices, [count]), reshape(values, with_extent(x.shape, axis, count)))
    return Value(op, x.dtype, x.shape, operands, {"axis": axis})


def indexing(indices: Value, low: Extent, high: Extent, also: Sequence[int] = ()) -> Value:
    """The same indices, with a note of the values for which eager does not raise."""
    domain = {"range": (low, high), "also": tuple(also)}
    return Value("alias", indices.dtype, indices.shape, (indices,), domain)


def top_k(op: str, x: Value, k: int) -> Value:
    dtype = x.dtype if op == "top_k_values" else torch.int64
    return Value(op, dtype, (*x.shape[:-1], k), (x,), {"k": k})


def matmul(a: Value, b: Value) -> Value:
    batches = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    columns = b.shape[-1:] if b.rank > 1 else ()
    return Value("matmul", a.dtype, (*batches, *a.shape[-2:-1], *columns), (a, b))


def random_bits(shape: Shape, seed: Value) -> Value:
    return Value("random_bits", torch.uint32, shape, (seed,))
