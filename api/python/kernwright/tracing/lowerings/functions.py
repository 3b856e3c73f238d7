"""Elementary functions. Those that the language lacks get a formula that does not cancel."""

import functools
import math

from .. import values as kw
from ..errors import require
from ..values import Operand, Value, call, where
from .promotion import pointwise
from .registry import require_fixed

for _name in ("sqrt", "rsqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "sin", "cos"):
    pointwise(_name)(functools.partial(call, _name))
for _name in ("tanh", "erf", "abs", "floor", "ceil", "trunc", "round"):
    pointwise(_name)(functools.partial(call, _name))


@pointwise("round.decimals")
def round_to_decimals(x: Value, decimals: int) -> Value:
    require_fixed(decimals)
    require(x.is_float and abs(decimals) < 300, "it needs floats, and a power of ten that is one")
    scale = 10.0 ** abs(decimals)
    return call("round", x / scale) * scale if decimals < 0 else call("round", x * scale) / scale


@pointwise("log10")
def log10(x: Value) -> Value:
    return call("log", x) * math.log10(math.e)


@pointwise("tan")
def tan(x: Value) -> Value:
    return call("sin", x) / call("cos", x)


def _half_exp(x: Value) -> Value:
    """exp(x) / 2, which is finite for longer than exp(x)."""
    root = call("exp", x * 0.5)
    return root * 0.5 * root


def _odd(x: Value, size: Value) -> Value:
    return where(x < 0, -size, size)


@pointwise("sinh")
def sinh(x: Value) -> Value:
    size = call("abs", x)
    e = call("expm1", size)
    return _odd(x, where(size > 20, _half_exp(size), (e + e / (e + 1)) * 0.5))


@pointwise("cosh")
def cosh(x: Value) -> Value:
    half = _half_exp(call("abs", x))
    return half + 0.25 / half


@pointwise("asinh")
def asinh(x: Value) -> Value:
    size = call("abs", x)
    near = call("log1p", size + x * x / (1 + call("sqrt", 1 + x * x)))
    return _odd(x, where(size > 2**28, call("log", size) + math.log(2), near))


@pointwise("acosh")
def acosh(x: Value) -> Value:
    t = x - 1
    near = call("log1p", t + call("sqrt", t) * call("sqrt", t + 2))
    return where(x > 2**28, call("log", x) + math.log(2), near)


@pointwise("atanh")
def atanh(x: Value) -> Value:
    return (call("log1p", x) - call("log1p", -x)) * 0.5


@pointwise("hypot")
def hypot(a: Value, b: Value) -> Value:
    a, b = call("abs", a), call("abs", b)
    large, small = call("maximum", a, b), call("minimum", a, b)
    ratio = small / large
    length = where(small.equals(0), large, large * call("sqrt", 1 + ratio * ratio))
    return where(call("isinf", a) | call("isinf", b), math.inf, length)


def _log_add_exp(exp: str, scale: float, a: Value, b: Value) -> Value:
    rest = call("log1p", call(exp, -call("abs", a - b)))
    total = call("maximum", a, b) + (rest if scale == 1 else rest * scale)
    return where(call("isinf", a) & a.equals(b), a, total)


pointwise("logaddexp")(functools.partial(_log_add_exp, "exp", 1))
pointwise("logaddexp2")(functools.partial(_log_add_exp, "exp2", 1 / math.log(2)))


def times_log(log: str, x: Operand, y: Operand) -> Value:
    x, y = call("*", x, y).operands
    return where(x.equals(0) & ~call("isnan", y), 0, x * call(log, y))


pointwise("xlogy.Tensor xlogy.Scalar_Self xlogy.Scalar_Other")(functools.partial(times_log, "log"))
pointwise("special_xlog1py")(functools.partial(times_log, "log1p"))


@pointwise("logit")
def logit(x: Value, eps: float | None) -> Value:
    if eps is not None:
        require_fixed(eps)
        require(eps <= 0.5, "eager's devices disagree on an eps above 0.5")
        x = x if eps < 0 else call("clip", x, eps, 1 - kw.literal(eps, x.dtype))
    return call("log", x / (1 - x))


@pointwise("sinc")
def sinc(x: Value) -> Value:
    angle = x * math.pi
    return where(x.equals(0), 1, call("sin", angle) / angle)


@pointwise("deg2rad")
def to_radians(x: Value) -> Value:
    return x * (math.pi / 180)


@pointwise("rad2deg")
def to_degrees(x: Value) -> Value:
    return x * (180 / math.pi)
