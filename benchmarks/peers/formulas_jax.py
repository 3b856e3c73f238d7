"""Each workload in JAX. Like the others, it computes in f32 and rounds once."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from peers.workloads import SUM_AXES


def wide(x: Any) -> Any:
    return x.astype(jnp.float32)


def total(axes: tuple[int, ...]) -> Callable[..., Any]:
    return lambda x: wide(x).sum(axes).astype(x.dtype)


def var_mean(axes: tuple[int, ...]) -> Callable[..., Any]:
    return lambda x: (wide(x).var(axes).astype(x.dtype), wide(x).mean(axes).astype(x.dtype))


def softmax(axis: int) -> Callable[..., Any]:
    return lambda x: jax.nn.softmax(wide(x), axis).astype(x.dtype)


def layernorm(x: Any, w: Any, b: Any) -> Any:
    d = wide(x) - wide(x).mean(-1, keepdims=True)
    y = d * jax.lax.rsqrt((d * d).mean(-1, keepdims=True) + 1e-5) * wide(w) + wide(b)
    return y.astype(x.dtype)


def add_rmsnorm(x: Any, r: Any, w: Any) -> Any:
    h = wide(x) + wide(r)
    y = h * jax.lax.rsqrt((h * h).mean(-1, keepdims=True) + 1e-6) * wide(w)
    return h.astype(x.dtype), y.astype(x.dtype)


def layernorm_backward(dy: Any, x: Any, w: Any, mean: Any, rstd: Any) -> Any:
    xh = (wide(x) - mean) * rstd
    g = wide(dy) * wide(w)
    dx = rstd * (g - g.mean(-1, keepdims=True) - xh * (g * xh).mean(-1, keepdims=True))
    return dx.astype(x.dtype), (wide(dy) * xh).sum(0), wide(dy).sum(0)


def adam(p: Any, g: Any, m: Any, v: Any) -> Any:
    m2 = 0.9 * m + 0.1 * g
    v2 = 0.999 * v + 0.001 * g * g
    return p - 1e-3 * m2 / (jnp.sqrt(abs(v2)) + 1e-8), m2, v2


FORMULAS: dict[str, Callable[..., Any]] = {
    **{name: total(axes) for name, axes in SUM_AXES.items()},
    "max_long_rows": lambda x: x.max(1),
    "argmax_vocab": lambda x: x.argmax(1),
    "var_mean_nchw": var_mean((0, 2, 3)),
    "var_mean_nhwc": var_mean((0, 1, 2)),
    "softmax_4k": softmax(-1),
    "softmax_128k": softmax(-1),
    "softmax_197": softmax(-1),
    "softmax_channels": softmax(1),
    "logsumexp_vocab": lambda x: jax.nn.logsumexp(wide(x), -1),
    "layernorm": layernorm,
    "add_rmsnorm": add_rmsnorm,
    "layernorm_backward": layernorm_backward,
    "add": lambda a, b: a + b,
    "bias_gelu": lambda x, b: jax.nn.gelu(wide(x) + wide(b), approximate=False).astype(x.dtype),
    "transpose_add": lambda a, b: a + b.T,
    "cast_i8_f32": wide,
    "adam": adam,
}
