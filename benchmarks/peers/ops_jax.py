"""Each op as a JAX user would write it. It needs JAX's 64-bit dtypes to be enabled."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from peers.arguments import Op
from peers.dtypes import DTYPE_NAMES
from peers.functions import Ops

Bounds = tuple[int, int] | None

DTYPES = {name: jnp.dtype(getattr(jnp, spelling)) for name, spelling in DTYPE_NAMES.items()}
SAME_NAME = (
    *("sqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "sin", "cos", "tanh", "abs", "sign"),
    *("floor", "ceil", "trunc", "round", "isnan", "isinf", "isfinite", "pow", "clip", "maximum"),
    *("where", "reshape", "transpose", "broadcast_to", "full", "matmul"),
)
REDUCTIONS = ("sum", "prod", "max", "min", "all", "any", "mean", "var")


def in_f32(op: Op) -> Op:
    """JAX would round each step of a composite to 16 bits. The language and PyTorch round once."""

    def widened(x: Any, *arguments: Any, **keywords: Any) -> Any:
        if x.dtype not in (jnp.float16, jnp.bfloat16):
            return op(x, *arguments, **keywords)
        return op(x.astype(jnp.float32), *arguments, **keywords).astype(x.dtype)

    return widened


def over_axes(op: Op) -> Op:
    return lambda x, axis, **keywords: op(x, axis=tuple(axis), **keywords)


def position_of(op: Op) -> Op:
    def find(x: Any, axis: Sequence[int], keepdims: bool) -> Any:
        if len(axis) == 1:
            return op(x, axis[0], keepdims=keepdims)
        kept = [i for i in range(x.ndim) if i not in axis]
        shape = [*(x.shape[i] for i in kept), math.prod(x.shape[i] for i in axis)]
        y = op(x.transpose([*kept, *axis]).reshape(shape), -1)
        return jnp.expand_dims(y, axis) if keepdims else y

    return find


def minimum(a: Any, b: Any) -> Any:
    """Extents stay Python's integers."""
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else jnp.minimum(a, b)


def is_fp8(dtype: Any) -> bool:
    return bool(dtype.name.startswith("float8"))


def cast(x: Any, dtype: Any) -> Any:
    x = jnp.asarray(x)
    if is_fp8(dtype):
        limit = float(jnp.finfo(dtype).max)
        is_wide = jnp.issubdtype(x.dtype, jnp.floating) and not is_fp8(x.dtype)
        x = jnp.clip(x if is_wide else x.astype(jnp.float32), -limit, limit)
    return x.astype(dtype)


def rms_norm(x: Any, w: Any, eps: float) -> Any:
    return x * lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + eps) * w


def layer_norm(x: Any, w: Any, b: Any, eps: float) -> Any:
    return jax.nn.standardize(x, -1, epsilon=eps) * w + b


def along(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


def cut(x: Any, axis: int, start: int | None = None, stop: int | None = None, step: int = 1) -> Any:
    return x[along(axis, slice(start, stop, step))]


def windows(x: Any, axis: int, size: int, step: int = 1) -> Any:
    starts = x.shape[axis] - size + 1
    return jnp.stack([lax.slice_in_dim(x, i, i + starts, step, axis) for i in range(size)], -1)


def pad(x: Any, before: Sequence[int], after: Sequence[int], value: Any = 0) -> Any:
    counts = [(low, high, 0) for low, high in zip(before, after, strict=True)]
    return lax.pad(x, jnp.asarray(value, x.dtype), counts)


def index_mode(bounds: Bounds, extent: int) -> dict[str, Any]:
    within = bounds is not None and bounds[0] >= 0 and bounds[1] <= extent
    return {"mode": "promise_in_bounds" if within else "fill", "wrap_negative_indices": False}


def take(x: Any, indices: Any, axis: int, bounds: Bounds = None) -> Any:
    return x.at[along(axis, indices)].get(fill_value=0, **index_mode(bounds, x.shape[axis]))


def take_along_axis(x: Any, indices: Any, axis: int, bounds: Bounds = None) -> Any:
    return jnp.take_along_axis(x, indices, axis, fill_value=0, **index_mode(bounds, x.shape[axis]))


def scatter(method: str) -> Op:
    """XLA writes in place wherever the argument is donated."""

    def update(x: Any, indices: Any, values: Any, axis: int, **known: Any) -> Any:
        write = getattr(x.at[along(axis, indices)], method)
        mode = index_mode(known.get("bounds"), x.shape[axis])
        return write(values, unique_indices=known.get("unique", False), **mode)

    return update


def scan(op: Op) -> Op:
    """Integers widen, as in `sum`."""

    def accumulate(x: Any, axis: int) -> Any:
        return op(x, axis, dtype=jax.eval_shape(jnp.sum, x).dtype)

    return in_f32(accumulate)


def top_k(x: Any, k: int) -> Any:
    values, indices = lax.top_k(x, k)
    return values, indices.astype(jnp.int64)


def random_bits(shape: Sequence[int], seed: Any, offset: Any) -> Any:
    """From JAX's own generator, so the bits differ."""
    return jax.random.bits(jax.random.fold_in(jax.random.key(seed), offset), shape, jnp.uint32)


TABLE: Ops = {
    **{name: getattr(jnp, name) for name in SAME_NAME},
    **{name: over_axes(getattr(jnp, name)) for name in REDUCTIONS},
    "rsqrt": lax.rsqrt,
    "erf": lax.erf,
    "fma": lambda a, b, c: a * b + c,
    "minimum": minimum,
    "cast": cast,
    "bitcast": lambda x, dtype: x.view(dtype),
    "argmax": position_of(jnp.argmax),
    "argmin": position_of(jnp.argmin),
    "logsumexp": in_f32(over_axes(jax.nn.logsumexp)),
    "slice": cut,
    "iota": lambda shape, axis, dtype: lax.broadcasted_iota(dtype, shape, axis),
    "relu": jax.nn.relu,
    "sigmoid": in_f32(jax.nn.sigmoid),
    "silu": in_f32(jax.nn.silu),
    "gelu": in_f32(lambda x: jax.nn.gelu(x, approximate=False)),
    "softmax": in_f32(over_axes(jax.nn.softmax)),
    "log_softmax": in_f32(over_axes(jax.nn.log_softmax)),
    "layer_norm": in_f32(layer_norm),
    "rms_norm": in_f32(rms_norm),
    "take": take,
    "take_along_axis": take_along_axis,
    "index_add": scatter("add"),
    "index_set": scatter("set"),
    "concat": lambda parts, axis: jnp.concatenate(parts, axis),
    "pad": pad,
    "windows": windows,
    "cumulative_sum": scan(jnp.cumsum),
    "cumulative_prod": scan(jnp.cumprod),
    "cumulative_max": lambda x, axis: lax.cummax(x, axis),
    "top_k": top_k,
    "top_k_values": lambda x, k: top_k(x, k)[0],
    "top_k_indices": lambda x, k: top_k(x, k)[1],
    "random_bits": random_bits,
    "contiguous": lambda y: y,
    "copy": jnp.copy,
    "store": lambda x, y: y,
}
