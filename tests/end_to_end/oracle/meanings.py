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
            if dtype.itemsize == 1 and dtype != inputs.x.dtype:
                agrees &= ~(abs(value) > float(ml_dtypes.finfo(dtype).max))
            if name == "f8e8m0":
                # It has no number for what is not positive, and rounds f32's subnormals up.
                agrees &= ~(value < 2.0**-126)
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


def bitcast(_: str, inputs: Inputs) -> Iterator[Case]:
    x = inputs.x
    for name, dtype in DTYPES.items():
        if dtype.itemsize == x.dtype.itemsize and dtype.kind != "b":
            wanted = x.view(dtype)
            # To the reference all NaNs are alike.
            agrees = ~np.isnan(x.astype(float))
            yield Case(f"bitcast(x, {name})", wanted, agrees=agrees)


def philox(seed: Array, counter: Array) -> Array:
    """The first word of Philox4x32-10."""
    low, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    words = [counter & low, counter >> half, counter * 0, counter * 0]
    for step in range(10):
        first, second = words[0] * np.uint64(0xD2511F53), words[2] * np.uint64(0xCD9E8D57)
        keys = seed + np.uint64(step * 0x9E3779B9), (seed >> half) + np.uint64(step * 0xBB67AE85)
        words = [
            second >> half ^ words[1] ^ keys[0],
            second,
            first >> half ^ words[3] ^ keys[1],
            first,
        ]
        words = [word & low for word in words]
    return words[0].astype(np.uint32)


def random_bits(_: str, __: Inputs) -> Iterator[Case]:
    # Random123's known answer for a key and a counter of zeros.
    yield Case("random_bits([], 0, 0)", np.array(0x6627E8D5, np.uint32))
    counters = np.arange(12, dtype=np.uint64).reshape(3, 4) + np.uint64(2**32 - 5)
    yield Case(
        f"random_bits([3, 4], seed={2**63 + 9}, offset={2**32 - 5})",
        philox(np.uint64(2**63 + 9), counters),
    )


def gathered(function: Function, t: Array, at: Array, axis: int) -> Array:
    """An index out of range reads a zero that is put after the last element."""
    length = t.shape[axis]
    zeros = np.zeros(t.shape, f"u{t.dtype.itemsize}").view(t.dtype)
    return function(
        np.concatenate([t, zeros], axis), np.where((at >= 0) & (at < length), at, length), axis
    )


def take(_: str, inputs: Inputs) -> Iterator[Case]:
    t, at = inputs.t, inputs.at
    yield Case("take(t, at, 1)", gathered(np.take, t, at, 1))
    yield Case("take(t, reshape(at, [7, 1]), -1)", gathered(np.take, t, at[:, None], 2))
    yield Case("take(t, 2, axis=0)", t[2])


def take_along_axis(_: str, inputs: Inputs) -> Iterator[Case]:
    t, at = inputs.t, inputs.at
    wanted = gathered(np.take_along_axis, t, at.reshape(1, 1, 7), 2)
    yield Case("take_along_axis(t, reshape(at, [1, 1, 7]), 2)", wanted)
    rows = np.indices((3, 2, 5))[2] - 1
    yield Case(
        "take_along_axis(t, iota([3, 2, 5], 2) - 1, 1)", gathered(np.take_along_axis, t, rows, 1)
    )


def scatter(op: str, inputs: Inputs) -> Iterator[Case]:
    t, order = inputs.t, [0, 1, 2, 3, 0, 1, 2]
    adds_floats = op == "index_add" and is_float(t.dtype)
    wanted = wide(t) if adds_floats else t.copy()
    for index, source in zip(inputs.at, order, strict=True):
        if 0 <= index < 4:
            wanted[:, index] = (
                t[:, source] if op == "index_set" else wanted[:, index] + t[:, source]
            )
    expression = f"{op}(t, at, take(t, iota([7]) % 4, 1), 1)"
    yield Case(expression, wanted, t.dtype if adds_floats else None, 4, 16)


def scan(function: Function, *, rounds: bool) -> Meaning:
    def cases(op: str, inputs: Inputs) -> Iterator[Case]:
        for name, axis in ("t", 0), ("t", -1), ("rough", 1):
            operand, expression = getattr(inputs, name), f"{op}({name}, axis={axis})"
            if rounds and is_float(operand.dtype):
                yield Case(expression, function(wide(operand), axis), operand.dtype, 8, 16)
            else:
                yield Case(expression, function(operand, axis), signed_zeros=False)

    return cases


def top_k(op: str, inputs: Inputs) -> Iterator[Case]:
    for name, k in ("t", 5), ("rough", 2):
        x = getattr(inputs, name)
        # A stable sort of the reversed row, reversed, has the lower index first among equals.
        ascending = np.argsort((wide(x) if is_float(x.dtype) else x)[..., ::-1], kind="stable")
        indices = (x.shape[-1] - 1 - ascending)[..., ::-1][..., :k]
        wanted = indices if op == "top_k_indices" else np.take_along_axis(x, indices, -1)
        yield Case(f"{op}({name}, {k})", wanted, signed_zeros=False)


def matmul(_: str, inputs: Inputs) -> Iterator[Case]:
    rounds_to = inputs.t.dtype if is_float(inputs.t.dtype) else None
    t, w = (wide(x) if rounds_to else x for x in (inputs.t, inputs.w))
    for operands, wanted in {
        "t, transpose(t, [0, 2, 1])": t @ t.transpose(0, 2, 1),
        "reshape(t, [3, 1, 4, 5]), reshape(t, [2, 5, 6])": t[:, None] @ t.reshape(2, 5, 6),
        "t, w": t @ w,
        "w, reshape(t, [2, 5, 6])": w @ t.reshape(2, 5, 6),
        "w, w": np.asarray(w @ w),
    }.items():
        yield Case(f"matmul({operands})", wanted, rounds_to, 8, 64)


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
    "bitcast": bitcast,
    "philox": exact(philox, "a", "b"),
    "random_bits": random_bits,
    "windows": written({"windows(t, 2, 3, step=2)": lambda t: t[:, :, [[0, 1, 2], [2, 3, 4]]]}),
    "concat": written(
        {
            "concat([t, slice(t, axis=1, step=-3), t], 1)": lambda t: np.concatenate(
                [t, t[:, ::-3], t], 1
            )
        }
    ),
    "pad": written(
        {
            "pad(t, [1, 0, 2], [0, 3, 1], value=1)": lambda t: np.pad(
                t, [(1, 0), (0, 3), (2, 1)], constant_values=1
            )
        }
    ),
    "take": take,
    "take_along_axis": take_along_axis,
    "index_add": scatter,
    "index_set": scatter,
    "cumulative_sum": scan(np.cumsum, rounds=True),
    "cumulative_prod": scan(np.cumprod, rounds=True),
    "cumulative_max": scan(np.maximum.accumulate, rounds=False),
    "top_k_values": top_k,
    "top_k_indices": top_k,
    "matmul": matmul,
    "relu": exact(lambda x: np.maximum(x, x.dtype.type(0)), "x", signed_zeros=False),
    "sigmoid": rounded(lambda t: 1 / (1 + np.exp(-t)), "t", roundings=4),
    "silu": rounded(lambda t: t / (1 + np.exp(-t)), "t", roundings=4),
    "gelu": rounded(lambda t: t * (1 + erf(t / np.sqrt(2))) / 2, "t", roundings=4, scale=1),
    "softmax": along_axes(lambda t, axis: np.exp(t) / np.exp(t).sum(axis, keepdims=True)),
    "log_softmax": along_axes(lambda t, axis: t - logsumexp(t, axis=axis, keepdims=True)),
    "rms_norm": rounded(rms_norm, "t", "w", roundings=8),
    "layer_norm": rounded(layer_norm, "t", "w", "bias", roundings=16, scale=4),
}
