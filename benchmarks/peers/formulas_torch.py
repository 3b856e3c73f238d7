"""Each workload as a PyTorch user would write it."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from peers.workloads import SUM_AXES


def total(axes: tuple[int, ...]) -> Callable[..., Any]:
    return lambda x: x.sum(axes)


def add_rmsnorm(x: Any, r: Any, w: Any) -> Any:
    h = x.float() + r.float()
    y = h * torch.rsqrt((h * h).mean(-1, keepdim=True) + 1e-6) * w.float()
    return h.to(x.dtype), y.to(x.dtype)


def layernorm_backward(dy: Any, x: Any, w: Any, mean: Any, rstd: Any) -> Any:
    xh = (x.float() - mean) * rstd
    g = dy.float() * w.float()
    dx = rstd * (g - g.mean(-1, keepdim=True) - xh * (g * xh).mean(-1, keepdim=True))
    return dx.to(x.dtype), (dy.float() * xh).sum(0), dy.float().sum(0)


def adam(p: Any, g: Any, m: Any, v: Any) -> Any:
    m2 = 0.9 * m + 0.1 * g
    v2 = 0.999 * v + 0.001 * g * g
    return p - 1e-3 * m2 / (torch.sqrt(abs(v2)) + 1e-8), m2, v2


FORMULAS: dict[str, Callable[..., Any]] = {
    **{name: total(axes) for name, axes in SUM_AXES.items()},
    "max_long_rows": lambda x: x.amax(1),
    "argmax_vocab": lambda x: x.argmax(1),
    "var_mean_nchw": lambda x: torch.var_mean(x, (0, 2, 3), correction=0),
    "var_mean_nhwc": lambda x: torch.var_mean(x, (0, 1, 2), correction=0),
    "softmax_4k": lambda x: x.softmax(-1),
    "softmax_128k": lambda x: x.softmax(-1),
    "softmax_197": lambda x: x.softmax(-1),
    "softmax_channels": lambda x: x.softmax(1),
    "logsumexp_vocab": lambda x: x.float().logsumexp(-1),
    "layernorm": lambda x, w, b: F.layer_norm(x, (x.shape[-1],), w, b),
    "add_rmsnorm": add_rmsnorm,
    "layernorm_backward": layernorm_backward,
    "add": lambda a, b: a + b,
    "bias_gelu": lambda x, b: F.gelu(x + b),
    "transpose_add": lambda a, b: a + b.t(),
    "cast_i8_f32": lambda x: x.float(),
    "adam": adam,
}
