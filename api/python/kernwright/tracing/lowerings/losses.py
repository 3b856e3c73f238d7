"""Losses and their gradients. A term is rounded to its dtype before it is added, as in eager."""

from typing import Any

import torch

from .. import values as kw
from ..sizes import product
from ..values import Operand, Value, call, where
from .activations import log_sigmoid
from .promotion import promote
from .registry import Result, lowers, require_fixed

NONE, MEAN, SUM = range(3)


def _reduced(out: Result, terms: Value, reduction: int) -> Value:
    terms = kw.narrow(terms, out.dtype)
    if reduction == NONE:
        return terms
    return kw.reduce("mean" if reduction == MEAN else "sum", terms, range(terms.rank), False)


def _spread(out: Result, grad: Value, reduction: int) -> Value:
    """The gradient of each term."""
    grad = promote(grad, out.dtype)
    return grad / product(out.shape) if reduction == MEAN else grad


def _difference(out: Result, x: Value, target: Value) -> Value:
    return promote(x, out.dtype) - promote(target, out.dtype)


@lowers("mse_loss")
def mse(out: Result, x: Value, target: Value, reduction: int) -> Value:
    d = _difference(out, x, target)
    return _reduced(out, d * d, reduction)


@lowers("mse_loss_backward")
def mse_backward(out: Result, grad: Value, x: Value, target: Value, reduction: int) -> Value:
    return 2 * _difference(out, x, target) * _spread(out, grad, reduction)


@lowers("smooth_l1_loss")
def smooth_l1(out: Result, x: Value, target: Value, reduction: int, beta: float) -> Value:
    require_fixed(beta)
    d = call("abs", _difference(out, x, target))
    return _reduced(
        out, where(d < beta, 0.5 * d * d / beta, d - 0.5 * beta) if beta else d, reduction
    )


@lowers("smooth_l1_loss_backward")
def smooth_l1_backward(
    out: Result, grad: Value, x: Value, target: Value, reduction: int, beta: float
) -> Value:
    require_fixed(beta)
    d = _difference(out, x, target)
    return where(call("abs", d) < beta, d / beta, call("sign", d)) * _spread(out, grad, reduction)


@lowers("huber_loss")
def huber(out: Result, x: Value, target: Value, reduction: int, delta: float) -> Value:
    require_fixed(delta)
    d = call("abs", _difference(out, x, target))
    return _reduced(out, where(d < delta, 0.5 * d * d, delta * (d - 0.5 * delta)), reduction)


@lowers("huber_loss_backward")
def huber_backward(
    out: Result, grad: Value, x: Value, target: Value, reduction: int, delta: float
) -> Value:
    require_fixed(delta)
    return call("clip", _difference(out, x, target), -delta, delta) * _spread(out, grad, reduction)


def _weighted(terms: Value, weight: Value | None) -> Value:
    return terms if weight is None else terms * kw.cast(weight, terms.dtype)


@lowers("binary_cross_entropy")
def binary_cross_entropy(
    out: Result, p: Value, target: Value, weight: Value | None, reduction: int
) -> Value:
    p, target = promote(p, out.dtype), promote(target, out.dtype)
    log_p, log_q = (call("maximum", y, -100) for y in (call("log", p), call("log1p", -p)))
    return _reduced(out, _weighted((target - 1) * log_q - target * log_p, weight), reduction)


@lowers("binary_cross_entropy_backward")
def binary_cross_entropy_backward(
    out: Result, grad: Value, p: Value, target: Value, weight: Value | None, reduction: int
) -> Value:
    p = promote(p, out.dtype)
    slope = _difference(out, p, target) / call("maximum", (1 - p) * p, 1e-12)
    return _weighted(slope * _spread(out, grad, reduction), weight)


@lowers("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    out: Result,
    x: Value,
    target: Value,
    weight: Value | None,
    positive: Value | None,
    reduction: int,
) -> Value:
    x, target = promote(x, out.dtype), promote(target, out.dtype)
    log_p = log_sigmoid(x)
    if positive is not None:
        log_p = log_p * ((promote(positive, out.dtype) - 1) * target + 1)
    return _reduced(out, _weighted((1 - target) * x - log_p, weight), reduction)


def _labels(
    shape: Any, target: Value, weight: Value | None, ignored: Operand, dtype: torch.dtype
) -> tuple[int, Value, Value, Value | None]:
    """The axis of classes, and along it the labels, which of them count, and their weights."""
    require_fixed(ignored)
    axis = min(len(shape) - 1, 1)
    labels = kw.cast(kw.indexing(target, 0, shape[axis], [ignored]), torch.int64)
    labels = kw.reshape(labels, kw.with_extent(shape, axis, 1))
    weights = None if weight is None else kw.take(promote(weight, dtype), labels, 0)
    return axis, labels, labels.differs(ignored), weights


@lowers("nll_loss_forward nll_loss2d_forward")
def nll_loss(
    out: list[Result],
    x: Value,
    target: Value,
    weight: Value | None,
    reduction: int,
    ignored: Operand,
) -> list[Value]:
    axis, labels, counts, weights = _labels(x.shape, target, weight, ignored, x.dtype)
    picked = kw.widen(kw.take_along_axis(x, labels, axis))
    terms = where(counts, _weighted(-picked, weights), 0)
    if reduction == NONE and x.rank > 1:
        return [kw.reshape(terms, out[0].shape), kw.literal(0, x.dtype)]
    shares = kw.cast(counts, terms.dtype) if weights is None else where(counts, weights, 0)
    total, total_weight = (kw.reduce("sum", y, range(x.rank), False) for y in (terms, shares))
    return [total / total_weight if reduction == MEAN else total, total_weight]


@lowers("nll_loss_backward nll_loss2d_backward")
def nll_loss_backward(
    out: Result,
    grad: Value,
    x: Value,
    target: Value,
    weight: Value | None,
    reduction: int,
    ignored: Operand,
    total_weight: Value,
) -> Value:
    axis, labels, counts, weights = _labels(out.shape, target, weight, ignored, out.dtype)
    grad = promote(grad, out.dtype)
    if reduction == NONE:
        grad = kw.reshape(grad, labels.shape)
    elif reduction == MEAN:
        grad = grad / promote(total_weight, out.dtype)
    is_label = kw.iota(out.shape[axis], axis, len(out.shape)).equals(labels)
    return where(is_label & counts, _weighted(-grad, weights), 0)
