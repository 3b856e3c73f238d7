"""Eager's conversions between dtypes."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch.utils._python_dispatch import _disable_current_modes

from .. import values as kw
from ..dtypes import HALVES, is_fp8, opmath
from ..errors import require
from ..values import Operand, Value
from .registry import Lowering, Result, lowers


@dataclasses.dataclass(frozen=True, eq=False)
class HostScalar(Value):
    """A number known at run time, or a CPU tensor of rank 0. Arithmetic takes it unrounded."""

    is_number: bool = False

    @staticmethod
    def of(value: Value, is_number: bool) -> "HostScalar":
        return HostScalar("alias", value.dtype, (), (value,), is_number=is_number)

    @staticmethod
    def unwrap(value: Value) -> Value:
        return value.operands[0] if isinstance(value, HostScalar) else value


def common_dtype(a: Operand, b: Operand) -> torch.dtype:
    def stand_in(x: Operand) -> Any:
        if isinstance(x, HostScalar) and x.is_number:
            return {torch.bool: True, torch.int64: 1, torch.float64: 1.0}[x.dtype]
        if isinstance(x, Value):
            return torch.empty([1] * min(x.rank, 1), dtype=x.dtype, device="meta")
        return 1 if isinstance(x, sympy.Basic) else x

    with _disable_current_modes():
        return torch.result_type(stand_in(a), stand_in(b))


def convert(given: Operand, dtype: torch.dtype) -> Value:
    """`given.to(dtype)`."""
    if isinstance(given, Value):
        x = HostScalar.unwrap(given)
    else:
        x = kw.literal(given, torch.float32 if is_fp8(dtype) else dtype)
    if x.dtype == dtype:
        return x
    if is_fp8(dtype):
        return _to_fp8(kw.cast(x, torch.float32), dtype)
    if dtype in HALVES and x.dtype.itemsize >= 4:
        return kw.cast(kw.cast(x, torch.float32), dtype)
    if x.is_float and dtype in (torch.int8, torch.uint8, torch.int16):
        # C++ converts to a wider integer, which then wraps.
        x = kw.cast(x, torch.int64 if dtype == torch.uint8 else torch.int32)
    return kw.cast(x, dtype)


@functools.cache
def _overflow(dtype: torch.dtype) -> float:
    """What eager makes of a number that is too large. It differs between its releases."""
    with _disable_current_modes():
        return float(torch.tensor(1e9, device="cpu").to(dtype).float())


def _to_fp8(x: Value, dtype: torch.dtype) -> Value:
    """The language's cast saturates, and eager's may give NaN or infinity."""
    require(dtype != torch.float8_e8m0fnu, f"eager rounds to {dtype} by another rule")
    largest, overflow = torch.finfo(dtype).max, _overflow(dtype)
    if overflow == largest:
        return kw.cast(x, dtype)
    half_step = 2.0 ** (math.floor(math.log2(largest)) - (4 if "e4m3" in str(dtype) else 3))
    # A tie goes to the even neighbour, which is the largest value only in e4m3fn.
    test = ">" if dtype == torch.float8_e4m3fn else ">="
    overflows = kw.call(test, kw.call("abs", x), largest + half_step)
    if math.isnan(overflow):
        return kw.cast(kw.where(overflows, math.nan, x), dtype)
    # Infinity is the bit pattern after that of the largest value.
    bits = kw.bitcast(kw.cast(x, dtype), torch.uint8)
    return kw.bitcast(bits + kw.cast(overflows, torch.uint8), dtype)


def promote(x: Operand, dtype: torch.dtype) -> Value:
    """An operand of arithmetic whose result has `dtype`, in the type that eager computes in."""
    if isinstance(x, Value) and not isinstance(x, HostScalar):
        x = convert(x, dtype)
    return convert(x, opmath(dtype))


def pointwise(names: str) -> Callable[[Lowering], Lowering]:
    """Registers a function that gets its tensors promoted, and not the result's type."""

    def register(function: Lowering) -> Lowering:
        @lowers(names)
        def lowering(out: Result, *arguments: Any, **options: Any) -> Any:
            def operand(x: Any) -> Any:
                return promote(x, out.dtype) if isinstance(x, Value | sympy.Basic) else x

            return function(*map(operand, arguments), **{k: operand(x) for k, x in options.items()})

        return function

    return register


def is_number(x: Operand, number: float) -> bool:
    return isinstance(x, int | float) and x == number


def scaled(x: Value, factor: Operand) -> Value:
    return x if is_number(factor, 1) else x * promote(factor, x.dtype)
