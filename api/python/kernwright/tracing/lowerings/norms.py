"""Softmax and the normalisations, with their gradients."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import values as kw
from ..errors import require
from ..sizes import Extent, floor_div
from ..values import Operand, Value, call
from .promotion import convert
from .registry import Result, axes_of, lowers

Optional = Value | None


def _softmax(op: str, out: Result, x: Value, dim: int, *_: Any) -> Value:
    return call(op, convert(x, out.dtype), axis=tuple(axes_of(x, dim)))


lowers("_softmax")(functools.partial(_softmax, "softmax"))
lowers("_log_softmax")(functools.partial(_softmax, "log_softmax"))


@lowers("_safe_softmax")
def safe_softmax(out: Result, x: Value, dim: int, dtype: Any) -> Value:
    masked = kw.reduce("all", x.equals(-math.inf), axes_of(x, dim))
    return kw.where(masked, 0, _softmax("softmax", out, x, dim))


@lowers("_softmax_backward_data")
def softmax_backward(out: Result, grad: Value, y: Value, dim: int, dtype: Any) -> Value:
    grad, y = kw.widen(grad), kw.widen(y)
    return y * (grad - kw.reduce("sum", grad * y, axes_of(y, dim)))


@lowers("_log_softmax_backward_data")
def log_softmax_backward(out: Result, grad: Value, y: Value, dim: int, dtype: Any) -> Value:
    grad, y = kw.widen(grad), kw.widen(y)
    return grad - call("exp", y) * kw.reduce("sum", grad, axes_of(y, dim))


def _statistics(x: Value, axes: Sequence[int], eps: Operand) -> tuple[Value, Value, Value]:
    """The mean, the variance, and the reciprocal of the standard deviation."""
    variance = kw.reduce("var", x, axes)
    return kw.reduce("mean", x, axes), variance, call("rsqrt", variance + kw.cast(eps, x.dtype))


def _affine(x: Value, weight: Optional, bias: Optional = None) -> Value:
    if weight is not None:
        x = x * kw.cast(weight, x.dtype)
    return x if bias is None else x + kw.cast(bias, x.dtype)


def _input_gradient(grad: Value, normal: Value, axes: Sequence[int], centred: bool = True) -> Value:
    """From the gradient of `normal`, that of what was normalised, but for the factor `rstd`."""
    count = kw.literal(kw.count_of(normal, axes), normal.dtype)
    along_normal = normal * (kw.reduce("sum", grad * normal, axes) / count)
    return (grad - kw.reduce("sum", grad, axes) / count if centred else grad) - along_normal


def _shaped(values: Sequence[Value], out: Sequence[Result | None]) -> list[Optional]:
    pairs = zip(values, out, strict=True)
    return [
        None if result is None else kw.reshape(kw.narrow(x, result.dtype), result.shape)
        for x, result in pairs
    ]


def _last_axes(x: Value, shape: Sequence[Extent]) -> tuple[range, range]:
    first = x.rank - len(shape)
    return range(first), range(first, x.rank)


@lowers("native_layer_norm")
def layer_norm(
    out: list[Result], x: Value, shape: list[Extent], weight: Optional, bias: Optional, eps: Operand
) -> list[Optional]:
    require(0 not in shape, "eager's devices disagree on the mean of nothing")
    x, axes = kw.widen(x), _last_axes(x, shape)[1]
    # These are the terms of the language's `layer_norm`, so the generator shares them with it.
    mean = kw.reduce("mean", x, axes)
    centred = x - mean
    rstd = call("rsqrt", kw.reduce("mean", centred * centred, axes) + kw.cast(eps, x.dtype))
    if len(axes) == 1 and weight is not None and bias is not None and isinstance(eps, float):
        y = call("layer_norm", x, kw.cast(weight, x.dtype), kw.cast(bias, x.dtype), eps=eps)
    else:
        y = _affine(centred * rstd, weight, bias)
    return _shaped([y, mean, rstd], out)


@lowers("native_layer_norm_backward")
def layer_norm_backward(
    out: list[Result],
    grad: Value,
    x: Value,
    shape: list[Extent],
    mean: Value,
    rstd: Value,
    weight: Optional,
    *_: Any,
) -> list[Optional]:
    grad, x = kw.widen(grad), kw.widen(x)
    outer, inner = _last_axes(x, shape)
    mean, rstd = kw.cast(mean, x.dtype), kw.cast(rstd, x.dtype)
    normal = (x - mean) * rstd
    dx = _input_gradient(_affine(grad, weight), normal, inner) * rstd
    return _shaped([dx, *(kw.reduce("sum", y, outer, False) for y in (grad * normal, grad))], out)


@lowers("_fused_rms_norm")
def rms_norm(
    out: list[Result], x: Value, shape: list[Extent], weight: Optional, eps: Operand
) -> list[Optional]:
    x = kw.widen(x)
    eps = torch.finfo(x.dtype).eps if eps is None else eps
    rstd = call("rsqrt", kw.reduce("mean", x * x, _last_axes(x, shape)[1]) + kw.cast(eps, x.dtype))
    return _shaped([_affine(x * rstd, weight), rstd], out)


@lowers("_fused_rms_norm_backward")
def rms_norm_backward(
    out: list[Result],
    grad: Value,
    x: Value,
    shape: list[Extent],
    rstd: Value,
    weight: Optional,
    mask: Any,
) -> list[Optional]:
    grad, x = kw.widen(grad), kw.widen(x)
    outer, inner = _last_axes(x, shape)
    rstd = kw.reshape(kw.cast(rstd, x.dtype), x.shape[: len(outer)] + (1,) * len(inner))
    normal = x * rstd
    dx = _input_gradient(_affine(grad, weight), normal, inner, centred=False) * rstd
    return _shaped([dx, kw.reduce("sum", grad * normal, outer, False)], out)


def _grouped(x: Value, groups: int) -> Value:
    """As [batch, group, channel, ...]."""
    return kw.reshape(
        kw.widen(x), kw.with_extent(x.shape, 1, groups, floor_div(x.shape[1], groups))
    )


def _per_channel(vector: Optional, x: Value, axes: int = 1) -> Any:
    if vector is None:
        return None
    return kw.reshape(kw.cast(vector, x.dtype), x.shape[1 : 1 + axes] + (1,) * (x.rank - 1 - axes))


@lowers("native_group_norm")
def group_norm(
    out: list[Result], x: Value, weight: Optional, bias: Optional, *rest: Any
) -> list[Optional]:
    groups, eps = rest[-2:]
    x = _grouped(x, groups)
    mean, _, rstd = _statistics(x, range(2, x.rank), eps)
    y = _affine((x - mean) * rstd, _per_channel(weight, x, 2), _per_channel(bias, x, 2))
    return _shaped([y, mean, rstd], out)


@lowers("native_group_norm_backward")
def group_norm_backward(
    out: list[Result], grad: Value, x: Value, mean: Value, rstd: Value, weight: Optional, *rest: Any
) -> list[Optional]:
    grad, x = _grouped(grad, rest[-2]), _grouped(x, rest[-2])
    mean, rstd = (kw.along(kw.cast(y, x.dtype), 0, x.rank) for y in (mean, rstd))
    normal, weight = (x - mean) * rstd, _per_channel(weight, x, 2)
    # One pass over the tensor gives the sums of each channel, and all others follow from those.
    sums = [kw.reduce("sum", y, range(3, x.rank)) for y in (grad * normal, grad)]
    count = kw.count_of(x, range(2, x.rank))
    along_normal, shift = (kw.reduce("sum", _affine(y, weight), [2]) / count for y in sums)
    dx = (_affine(grad, weight) - shift - normal * along_normal) * rstd
    return _shaped([dx, *(kw.reduce("sum", y, [0]) for y in sums)], out)


def _all_but_channels(x: Value) -> list[int]:
    return [0, *range(2, x.rank)]


@lowers("_native_batch_norm_legit_functional")
def batch_norm(
    out: list[Result],
    x: Value,
    weight: Optional,
    bias: Optional,
    old_mean: Optional,
    old_var: Optional,
    training: bool,
    momentum: Operand,
    eps: Operand,
) -> list[Optional]:
    x, axes = kw.widen(x), _all_but_channels(x)
    running = [_per_channel(y, x) for y in (old_mean, old_var)]
    if training:
        mean, variance, rstd = _statistics(x, axes, eps)
        if old_mean is not None:
            count, share = (kw.cast(n, x.dtype) for n in (kw.count_of(x, axes), momentum))
            pairs = zip(running, (mean, variance * (count / (count - 1))), strict=True)
            running = [(1 - share) * old + share * new for old, new in pairs]
    else:
        mean, rstd = running[0], call("rsqrt", running[1] + kw.cast(eps, x.dtype))
    y = _affine((x - mean) * rstd, _per_channel(weight, x), _per_channel(bias, x))
    # Out of training, the CPU saves no statistics.
    saved = [kw.full([0], 0, out[1].dtype)] * 2 if out[1].shape == (0,) else [mean, rstd]
    return _shaped([y, *saved, *running][: len(out)], out)


@lowers("_native_batch_norm_legit.no_stats")
def batch_norm_untracked(
    out: list[Result], x: Value, weight: Optional, bias: Optional, *rest: Any
) -> list[Optional]:
    return batch_norm(out, x, weight, bias, None, None, *rest)


@lowers("_native_batch_norm_legit_no_training")
def batch_norm_frozen(
    out: list[Result],
    x: Value,
    weight: Optional,
    bias: Optional,
    mean: Value,
    variance: Value,
    *rest: Any,
) -> list[Optional]:
    return batch_norm(out, x, weight, bias, mean, variance, False, *rest)


@lowers("native_batch_norm_backward")
def batch_norm_backward(
    out: list[Result],
    grad: Value,
    x: Value,
    weight: Optional,
    running_mean: Optional,
    running_var: Optional,
    saved_mean: Optional,
    saved_rstd: Optional,
    training: bool,
    eps: Operand,
    mask: Any,
) -> list[Optional]:
    grad, x, axes = kw.widen(grad), kw.widen(x), _all_but_channels(x)
    if training:
        mean, rstd = _per_channel(saved_mean, x), _per_channel(saved_rstd, x)
    else:
        mean = _per_channel(running_mean, x)
        rstd = call("rsqrt", _per_channel(running_var, x) + kw.cast(eps, x.dtype))
    normal = (x - mean) * rstd
    dx = _input_gradient(grad, normal, axes) if training else grad
    dx = dx * _affine(rstd, _per_channel(weight, x))
    return _shaped([dx, *(kw.reduce("sum", y, axes) for y in (grad * normal, grad))], out)
