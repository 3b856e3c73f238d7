"""Operators, comparisons and selection."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch

from .. import values as kw
from ..dtypes import SIGNED_BY_WIDTH
from ..errors import require
from ..values import Operand, Value
from .promotion import common_dtype, convert, is_number, pointwise, promote, scaled
from .registry import Result, lowers

_LEAST_F32_EXPONENT = -149
_DIGIT_BITS = 26


@lowers("add.Tensor add.Scalar")
def add(out: Result, left: Operand, right: Operand, alpha: Operand = 1) -> Value:
    a, b = promote(left, out.dtype), promote(right, out.dtype)
    if out.dtype == torch.bool:
        return a | (b if is_number(alpha, 1) else b & convert(alpha, out.dtype))
    return a + scaled(b, alpha)


@lowers("sub.Tensor sub.Scalar")
def subtract(out: Result, a: Operand, b: Operand, alpha: Operand = 1) -> Value:
    return promote(a, out.dtype) - scaled(promote(b, out.dtype), alpha)


@lowers("rsub.Tensor rsub.Scalar")
def subtract_from(out: Result, a: Operand, b: Operand, alpha: Operand = 1) -> Value:
    return subtract(out, b, a, alpha)


@lowers("mul.Tensor mul.Scalar")
def multiply(out: Result, a: Operand, b: Operand) -> Value:
    op = "&" if out.dtype == torch.bool else "*"
    return kw.call(op, promote(a, out.dtype), promote(b, out.dtype))


@lowers("div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode true_divide.Tensor")
def divide(out: Result, left: Operand, right: Operand, rounding_mode: str | None = None) -> Value:
    if rounding_mode == "floor":
        return floor_divide(out, left, right)
    a, b = promote(left, out.dtype), promote(right, out.dtype)
    if rounding_mode is None:
        return a / b
    if a.is_float:
        return kw.call("trunc", kw.narrow(a / b, out.dtype))
    return (a - truncated_remainder(a, b)) // b


def _float_remainder(a: Value, b: Value) -> Value:
    """`fmod`, which is exact: long division in f64, by digits small enough that no step rounds."""
    require(a.dtype == torch.float32, "there is no exact remainder of f64")
    divisor = b.attributes["value"] if b.op == "literal" else None
    exponent = math.frexp(divisor)[1] - 1 if isinstance(divisor, float) else _LEAST_F32_EXPONENT
    rest, wide = kw.cast(a, torch.float64), kw.cast(b, torch.float64)
    for shift in reversed(range(0, max(128 - exponent, 1), _DIGIT_BITS)):
        step = scaled(wide, 2.0**shift)
        rest = rest - kw.call("trunc", rest / step) * step
    rest = kw.where(rest.equals(0), a * 0, kw.cast(rest, a.dtype))
    return kw.where(kw.call("isinf", b) & kw.call("isfinite", a), a, rest)


def truncated_remainder(a: Value, b: Value) -> Value:
    """C's `%` and `fmod`."""
    if a.is_float:
        return _float_remainder(a, b)
    rest = a % b
    return kw.where(rest.differs(0) & ((a < 0) ^ (b < 0)), rest - b, rest)


def _is_against(rest: Value, b: Value) -> Value:
    """Whether a truncated remainder differs from the floored one."""
    return rest.differs(0) & ((rest < 0) ^ (b < 0))


@lowers("floor_divide floor_divide.Scalar")
def floor_divide(out: Result, left: Operand, right: Operand) -> Value:
    a, b = promote(left, out.dtype), promote(right, out.dtype)
    if not a.is_float:
        return a // b
    rest = _float_remainder(a, b)
    quotient = (a - rest) / b - kw.cast(_is_against(rest, b), a.dtype)
    return kw.where(b.equals(0), a / b, kw.call("round", quotient))


@lowers("fmod.Tensor fmod.Scalar")
def fmod(out: Result, a: Operand, b: Operand) -> Value:
    return truncated_remainder(*(kw.widen(convert(x, out.dtype)) for x in (a, b)))


@lowers("remainder.Tensor remainder.Scalar remainder.Scalar_Tensor")
def remainder(out: Result, left: Operand, right: Operand) -> Value:
    a, b = (kw.widen(convert(x, out.dtype)) for x in (left, right))
    if not a.is_float:
        return a % b
    rest = truncated_remainder(a, b)
    return kw.where(_is_against(rest, b), rest + b, rest)


@lowers("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar")
def power(out: Result, base: Operand, exponent: Operand) -> Value:
    x = promote(base, out.dtype)
    if isinstance(exponent, int | float):
        # Eager has these forms of its own.
        forms: dict[float, Callable[[], Value]] = {
            0: lambda: kw.literal(1, x.dtype),
            1: lambda: x,
            2: lambda: x * x,
            3: lambda: x * x * x,
            0.5: lambda: kw.call("sqrt", x),
            -0.5: lambda: kw.call("rsqrt", x),
            -1: lambda: 1 / x,
            -2: lambda: 1 / (x * x),
        }
        if exponent in forms:
            return forms[exponent]()
        return kw.call("pow", x, kw.widen(convert(exponent, out.dtype)))
    return kw.call("pow", x, promote(exponent, out.dtype))


@pointwise("neg")
def negative(x: Value) -> Value:
    return -x


@pointwise("reciprocal")
def reciprocal(x: Value) -> Value:
    return 1 / x


@pointwise("sign sgn")
def sign(x: Value) -> Value:
    if x.dtype == torch.bool:
        return x
    return kw.cast(x > 0, x.dtype) - kw.cast(x < 0, x.dtype) if x.is_float else kw.call("sign", x)


@pointwise("frac")
def fraction(x: Value) -> Value:
    return x - kw.call("trunc", x)


@pointwise("addcmul")
def addcmul(x: Value, a: Value, b: Value, value: Operand) -> Value:
    return x + scaled(a * b, value)


@pointwise("addcdiv")
def addcdiv(x: Value, a: Value, b: Value, value: Operand) -> Value:
    return x + scaled(a / b, value)


@pointwise("lerp.Scalar lerp.Tensor")
def lerp(a: Value, b: Value, weight: Operand) -> Value:
    from_start: Value = a + (b - a) * weight
    from_end: Value = b - (b - a) * (1 - weight)
    if isinstance(weight, Value):
        return kw.where(kw.call("abs", weight) < 0.5, from_start, from_end)
    return from_start if abs(weight) < 0.5 else from_end


def _in_common(op: str, out: Result, *operands: Operand) -> Value:
    return kw.call(op, *(convert(x, out.dtype) for x in operands))


def _compare(op: str, out: Result, a: Operand, b: Operand) -> Value:
    dtype = common_dtype(a, b)
    return kw.call(op, convert(a, dtype), convert(b, dtype))


for _name, _op in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    lowers(f"{_name}.Tensor {_name}.Scalar")(functools.partial(_compare, _op))

for _name, _op in {"and": "&", "or": "|", "xor": "^"}.items():
    _bitwise = f"bitwise_{_name}.Tensor bitwise_{_name}.Scalar bitwise_{_name}.Scalar_Tensor"
    lowers(f"{_bitwise} logical_{_name}")(functools.partial(_in_common, _op))

for _name, _op in {"left": "<<", "right": ">>"}.items():
    _shifts = [
        f"bitwise_{_name}_shift.{kind}" for kind in ("Tensor", "Tensor_Scalar", "Scalar_Tensor")
    ]
    _shifts += [f"__{_name[0]}shift__.{kind}" for kind in ("Tensor", "Scalar")]
    lowers(" ".join(_shifts))(functools.partial(_in_common, _op))

lowers("bitwise_not logical_not")(functools.partial(_in_common, "~"))
lowers("maximum clamp_min clamp_min.Tensor")(functools.partial(_in_common, "maximum"))
lowers("minimum clamp_max clamp_max.Tensor")(functools.partial(_in_common, "minimum"))


def _ignoring_nan(op: str, a: Value, b: Value) -> Value:
    both = kw.call(op, a, b)
    if not a.is_float:
        return both
    return kw.where(kw.call("isnan", a), b, kw.where(kw.call("isnan", b), a, both))


pointwise("fmax")(functools.partial(_ignoring_nan, "maximum"))
pointwise("fmin")(functools.partial(_ignoring_nan, "minimum"))


@lowers("clamp clamp.Tensor hardtanh")
def clamp(out: Result, x: Value, low: Operand, high: Operand) -> Value:
    if not out.dtype.is_floating_point and out.dtype != torch.bool:
        limits = torch.iinfo(out.dtype)
        fit = [limits.min <= n <= limits.max for n in (low, high) if isinstance(n, int | float)]
        require(all(fit), f"a limit does not fit {out.dtype}")
    if low is None or high is None:
        return _in_common(
            "minimum" if low is None else "maximum", out, x, high if low is None else low
        )
    return _in_common("clip", out, x, low, high)


@lowers("where.self")
def where(out: Result, condition: Value, a: Operand, b: Operand) -> Value:
    return kw.where(convert(condition, torch.bool), convert(a, out.dtype), convert(b, out.dtype))


@lowers("masked_fill.Scalar masked_fill.Tensor")
def masked_fill(out: Result, x: Value, mask: Value, fill: Operand) -> Value:
    return where(out, mask, fill, x)


def _classify(op: str, out: Result, x: Value) -> Value:
    return kw.call(op, x) if x.is_float else kw.literal(False, torch.bool)


lowers("isnan")(functools.partial(_classify, "isnan"))
lowers("isinf")(functools.partial(_classify, "isinf"))


def _is_infinity(infinity: float, out: Result, x: Value) -> Value:
    return x.equals(infinity) if x.is_float else kw.literal(False, torch.bool)


lowers("isposinf")(functools.partial(_is_infinity, math.inf))
lowers("isneginf")(functools.partial(_is_infinity, -math.inf))


def sign_bit(x: Value) -> Value:
    return (kw.bitcast(x, SIGNED_BY_WIDTH[x.dtype.itemsize]) if x.is_float else x) < 0


@lowers("signbit")
def signbit(out: Result, x: Value) -> Value:
    return sign_bit(x)


@lowers("copysign.Tensor copysign.Scalar")
def copysign(out: Result, a: Value, b: Operand) -> Value:
    size = kw.call("abs", convert(a, out.dtype))
    return kw.where(sign_bit(convert(b, out.dtype)), -size, size)


@lowers("nan_to_num")
def nan_to_num(out: Result, x: Value, nan: Any, above: Any, below: Any) -> Value:
    if not x.is_float:
        return x
    limits = torch.finfo(x.dtype)
    y = kw.where(x.equals(-math.inf), limits.min if below is None else below, x)
    y = kw.where(x.equals(math.inf), limits.max if above is None else above, y)
    return kw.where(kw.call("isnan", x), 0 if nan is None else nan, y)
