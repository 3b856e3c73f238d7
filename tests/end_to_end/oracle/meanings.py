"""What each op gives according to NumPy and ml_dtypes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import ml_dtypes
import numpy as np
from tests.end_to_end.oracle.inputs import Inputs, is_float
from tests.support.dtypes import DTYPES, NAMES, NOT_IN_NUMPY, Array


@dataclass
class Case:
    expression: str
    # The bits to expect, unless `rounds_to` is set: then the true value, in a wider type.
    wanted: Array
    rounds_to: Any = None
    # Roundings in the type that is computed in, at the size of `scale` or of a larger result.
    roundings: int = 0
    scale: Array = 0
    # False where NumPy leaves the result open or defines it otherwise.
    agrees: Array = True
    signed_zeros: bool = True


Meaning = Callable[[str, Inputs], Iterator[Case]]
Function = Callable[..., Array]


def wide(array: Array) -> Array:
    return array.astype(np.longdouble if array.dtype == np.float64 else np.float64)


def exact(function: Function, *names: str, signed_zeros: bool = True) -> Meaning:
    def cases(op: str, inputs: Inputs) -> Iterator[Case]:
        wanted = function(*(getattr(inputs, name) for name in names))
        yield Case(f"{op}({', '.join(names)})", wanted, signed_zeros=signed_zeros)

    return cases


def rounded(function: Function, *names: str, roundings: int = 0, scale: float = 0) -> Meaning:
    def cases(op: str, inputs: Inputs) -> Iterator[Case]:
        wanted = function(*(wide(getattr(inputs, name)) for name in names))
        yield Case(f"{op}({', '.join(names)})", wanted, inputs.x.dtype, roundings, scale)

    return cases


def power(op: str, inputs: Inputs) -> Iterator[Case]:
    a, b = inputs.a, inputs.b
    if is_float(a.dtype):
        yield from rounded(np.power, "a", "b")(op, inputs)
    else:
        yield Case("pow(a, b)", np.power(a, np.maximum(b, 0)), agrees=b >= 0)


def fma(_: str, inputs: Inputs) -> Iterator[Case]:
    """NumPy has none. A square's rounding error is what only a fused operation gives."""
    t = inputs.t
    error = np.vectorize(lambda x, square: float(Fraction(x) ** 2 - Fraction(square)))
    yield Case("fma(t, t, -(t * t))", error(t.astype(float), (t * t).astype(float)).astype(t.dtype))


def cast(_: str, inputs: Inputs) -> Iterator[Case]:
    x = inputs.x.astype(np.float32) if inputs.x.dtype in NOT_IN_NUMPY else inputs.x
    value = x.astype(np.longdouble)
    for name, dtype in DTYPES.items():
        agrees: Array = True
        if is_float(x.dtype) and dtype.kind in "iu":
            whole = np.trunc(value)
            agrees = (np.iinfo(dtype).min <= whole) & (whole <= np.iinfo(dtype).max)
        elif dtype in NOT_IN_NUMPY:
            # ml_dtypes may round twice, by way of f32, and its casts to fp8 do not saturate.
            agrees = (x.astype(np.float32) == value) | np.isnan(value)
            if dtype.itemsize == 1:
                agrees &= ~(abs(value) > float(ml_dtypes.finfo(dtype).max))
        yield Case(f"cast(x, {name})", x.astype(dtype), agrees=agrees)


AXES = {"": None, ", axis=0": 0, ", axis=-1": -1, ", axis=[0, 2]": (0, 2), ", axis=[]": ()}


def reduction(function: Function, *, rounds: bool = False, one_axis: bool = False) -> Meaning:
    def cases(op: str, inputs: Inputs) -> Iterator[Case]:
        def case(name: str, text: str, **options: Any) -> Case:
            operand, expression = getattr(inputs, name), f"{op}({name}{text})"
            if not (rounds and is_float(operand.dtype)):
                return Case(expression, function(operand, **options), signed_zeros=False)
            terms = wide(operand)
            # An error is relative to the terms, which may cancel.
            scale = np.nan_to_num(function(abs(terms), **options), posinf=0)
            return Case(expression, function(terms, **options), operand.dtype, 16, scale)

        for text, axis in AXES.items():
            if not (one_axis and isinstance(axis, tuple)):
                yield case("t", text, axis=axis)
        yield case("t", ", axis=1, keepdims=true", axis=1, keepdims=True)
        yield case("rough", ", axis=1", axis=1)
        if op == "var":
            yield case("t", ", axis=1, correction=1", axis=1, ddof=1)

    return cases


def along_axes(function: Function) -> Meaning:
    def cases(op: str, inputs: Inputs) -> Iterator[Case]:
        t = inputs.t
        for text, axis in AXES.items():
            yield Case(f"{op}(t{text})", function(wide(t), axis), t.dtype, 16, 1)

    return cases


def logsumexp(x: Array, **options: Any) -> Array:
    return np.log(np.exp(x).sum(**options))


def erf(x: Array) -> Array:
    return np.vectorize(math.erf)(x.astype(float)).astype(x.dtype)


def rms_norm(x: Array, w: Array) -> Array:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w


def layer_norm(x: Array, w: Array, bias: Array) -> Array:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w + bias


def written(expressions: dict[str, Function]) -> Meaning:
    """Each function gets `t`, and {} in an expression is its dtype."""

    def cases(_: str, inputs: Inputs) -> Iterator[Case]:
        for text, function in expressions.items():
            yield Case(text.format(NAMES[inputs.t.dtype]), function(inputs.t))

    return cases


UNARY = "negative bitwise_invert abs floor ceil trunc round isnan isinf isfinite sqrt"
BINARY = """add subtract multiply divide floor_divide remainder bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift less less_equal greater greater_equal equal not_equal"""
FUNCTIONS = "exp exp2 expm1 log log2 log1p sin cos tanh"

MEANINGS: dict[str, Meaning] = {
    **{op: exact(getattr(np, op), "x") for op in UNARY.split()},
    **{op: exact(getattr(np, op), "a", "b") for op in BINARY.split()},
    **{op: rounded(getattr(np, op), "x") for op in FUNCTIONS.split()},
    "sign": exact(np.sign, "x", signed_zeros=False),
    "maximum": exact(np.maximum, "a", "b", signed_zeros=False),
    "minimum": exact(np.minimum, "a", "b", signed_zeros=False),
    "clip": exact(lambda a, b, c: np.clip(a, b, c).astype(a.dtype), *"abc", signed_zeros=False),
    "where": exact(np.where, "condition", "a", "b"),
    "rsqrt": rounded(lambda x: 1 / np.sqrt(x), "x"),
    "erf": rounded(erf, "x", roundings=1),
    "pow": power,
    "fma": fma,
    "cast": cast,
    **{op: reduction(getattr(np, op)) for op in ("max", "min", "all", "any")},
    **{op: reduction(getattr(np, op), one_axis=True) for op in ("argmax", "argmin")},
    **{op: reduction(getattr(np, op), rounds=True) for op in ("sum", "prod", "mean", "var")},
    "logsumexp": reduction(logsumexp, rounds=True),
    "reshape": written({"reshape(transpose(t), [-1, 6])": lambda t: t.T.reshape(-1, 6)}),
    "transpose": written({"transpose(t, [1, 2, 0])": lambda t: t.transpose(1, 2, 0)}),
    "broadcast_to": written(
        {"broadcast_to(t, [2, 3, 4, 5])": lambda t: np.broadcast_to(t, (2, 3, 4, 5))}
    ),
    "slice": written(
        {
            "slice(t, axis=2, start=1, step=2)": lambda t: t[:, :, 1::2],
            "slice(t, axis=1, start=-2, stop=-99, step=-1)": lambda t: t[:, -2:-99:-1],
            "slice(t, axis=0, start=2, stop=1)": lambda t: t[2:1],
        }
    ),
    "full": written({"full([2, 3], 1, {})": lambda t: np.full((2, 3), 1, t.dtype)}),
    "iota": written(
        {"iota([3, 40], axis=1, dtype={})": lambda t: np.indices((3, 40))[1].astype(t.dtype)}
    ),
    "relu": exact(lambda x: np.maximum(x, x.dtype.type(0)), "x", signed_zeros=False),
    "sigmoid": rounded(lambda t: 1 / (1 + np.exp(-t)), "t", roundings=4),
    "silu": rounded(lambda t: t / (1 + np.exp(-t)), "t", roundings=4),
    "gelu": rounded(lambda t: t * (1 + erf(t / np.sqrt(2))) / 2, "t", roundings=4, scale=1),
    "softmax": along_axes(lambda t, axis: np.exp(t) / np.exp(t).sum(axis, keepdims=True)),
    "log_softmax": along_axes(lambda t, axis: t - logsumexp(t, axis=axis, keepdims=True)),
    "rms_norm": rounded(rms_norm, "t", "w", roundings=8),
    "layer_norm": rounded(layer_norm, "t", "w", "bias", roundings=16, scale=4),
}
