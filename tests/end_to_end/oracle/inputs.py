"""The tensors that every op is tried on."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from tests.support.dtypes import Array


def is_float(dtype: Any) -> bool:
    return dtype.kind not in "biu"


@dataclass
class Inputs:
    # Every value of a dtype of up to 16 bits; else edges, random bits and everyday values.
    x: Array
    # `a` and `b` hold every pair of edges, and then random values.
    a: Array
    b: Array
    c: Array
    condition: Array
    # Rank 3, of everyday size, and two rows for its last axis.
    t: Array
    w: Array
    bias: Array
    # Short rows full of ties and, for floats, of NaNs and infinities.
    rough: Array
    # Positions along an axis of 4 or 5, with repeats and with some that are out of range.
    at: Array


def edges(dtype: Any) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if not is_float(dtype):
        limits, bits = np.iinfo(dtype), 8 * dtype.itemsize
        values = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, limits.max - 1, limits.max]
        negatives = [-value for value in values[1:]] + [limits.min] if limits.min else []
        return np.array(values + negatives, dtype)
    info = ml_dtypes.finfo(dtype)
    extremes = map(float, (info.smallest_subnormal, info.smallest_normal, info.eps, info.max))
    sizes = np.array([0, 0.5, 1, 1 + float(info.eps), 1.5, 2, 2.5, 3, 100, np.inf, *extremes])
    return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def make_inputs(dtype: Any) -> Inputs:
    random = np.random.default_rng(0)

    def any_bits(count: int) -> Array:
        if dtype.kind == "b":
            return random.random(count) < 0.5
        return np.frombuffer(random.bytes(count * dtype.itemsize), dtype)

    def everyday(*shape: int, scale: float = 2) -> Array:
        if is_float(dtype):
            return (scale * random.standard_normal(shape)).astype(dtype)
        return random.integers(-9, 10, shape).astype(dtype)

    def after(start: Array) -> Array:
        return np.concatenate([start, any_bits(1000), everyday(1000)])

    edge = edges(dtype)
    if dtype.kind != "b" and dtype.itemsize <= 2:
        x = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    else:
        x = np.concatenate([after(edge), everyday(2000, scale=100)])
    a = after(np.repeat(edge, edge.size))
    few = np.array([0, 1, 1, -2, -2, np.inf, -np.inf, np.nan]) if is_float(dtype) else edge
    return Inputs(
        x=x,
        a=a,
        b=after(np.tile(edge, edge.size)),
        c=random.permutation(a),
        condition=random.random(a.size) < 0.5,
        t=everyday(3, 4, 5),
        w=everyday(5),
        bias=everyday(5),
        rough=random.choice(few, (300, 3)).astype(dtype),
        at=np.array([3, 0, -1, 3, 5, 1, 3], np.int32),
    )
