"""Activations and their gradients, each rounded once."""

import functools
import math

from .. import values as kw
from ..values import Operand, Value, call, where
from .promotion import pointwise, promote, scaled
from .registry import Result, axis_of, lowers, require_fixed

for _name in ("relu", "sigmoid", "silu"):
    pointwise(_name)(functools.partial(call, _name))

_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBE = 0.044715


def _gelu_tanh(x: Value) -> Value:
    return call("tanh", _GELU_SCALE * (x + _GELU_CUBE * (x * x * x)))


@pointwise("gelu")
def gelu(x: Value, approximate: str) -> Value:
    return call("gelu", x) if approximate == "none" else 0.5 * x * (1 + _gelu_tanh(x))


@pointwise("gelu_backward")
def gelu_backward(grad: Value, x: Value, approximate: str) -> Value:
    if approximate == "none":
        # Instructions bound this one, not memory.
        cdf = call("fma", call("erf", x * math.sqrt(0.5)), 0.5, 0.5)
        exponent = call("fma", x * x, -0.5 / math.log(2), math.log2(_GELU_SCALE / 2))
        return grad * call("fma", x, call("exp2", exponent), cdf)
    t = _gelu_tanh(x)
    slope = _GELU_SCALE * (1 + 3 * _GELU_CUBE * (x * x))
    return grad * (0.5 * (1 + t) + 0.5 * x * (1 - t * t) * slope)


@pointwise("sigmoid_backward")
def sigmoid_backward(grad: Value, y: Value) -> Value:
    return grad * (1 - y) * y


@pointwise("tanh_backward")
def tanh_backward(grad: Value, y: Value) -> Value:
    return grad * (1 - y * y)


@pointwise("silu_backward")
def silu_backward(grad: Value, x: Value) -> Value:
    s = call("sigmoid", x)
    return grad * s * (1 + x * (1 - s))


@lowers("threshold")
def threshold(out: Result, x: Value, limit: Operand, fill: Operand) -> Value:
    return where(x <= kw.cast(limit, x.dtype), kw.cast(fill, x.dtype), x)


@lowers("threshold_backward")
def threshold_backward(out: Result, grad: Value, x: Value, limit: Operand) -> Value:
    return where(x <= kw.cast(limit, x.dtype), 0, grad)


@pointwise("hardtanh_backward")
def hardtanh_backward(grad: Value, x: Value, low: Operand, high: Operand) -> Value:
    return where((x <= low) | (x >= high), 0, grad)


@pointwise("leaky_relu _prelu_kernel")
def leaky_relu(x: Value, slope: Operand) -> Value:
    return where(x > 0, x, x * slope)


@pointwise("leaky_relu_backward")
def leaky_relu_backward(grad: Value, x: Value, slope: Operand, is_result: bool) -> Value:
    return where(x > 0, grad, grad * slope)


@lowers("_prelu_kernel_backward")
def prelu_backward(out: list[Result], *tensors: Value) -> tuple[Value, Value]:
    grad, x, slope = (promote(tensor, out[0].dtype) for tensor in tensors)
    return where(x > 0, grad, grad * slope), where(x > 0, 0, x * grad)


@pointwise("elu")
def elu(x: Value, alpha: float, scale: float, input_scale: float) -> Value:
    below = scaled(call("expm1", scaled(x, input_scale)), alpha * scale)
    return where(x > 0, scaled(x, scale), below)


@pointwise("celu")
def celu(x: Value, alpha: float) -> Value:
    return where(x > 0, x, scaled(call("expm1", scaled(x, 1 / alpha)), alpha))


@pointwise("elu_backward")
def elu_backward(
    grad: Value, alpha: float, scale: float, input_scale: float, is_result: bool, x: Value
) -> Value:
    if is_result:
        slope = x + alpha * scale
    else:
        slope = scaled(call("exp", scaled(x, input_scale)), alpha * scale)
    return where(x <= 0, scaled(grad, input_scale) * slope, scaled(grad, scale))


@pointwise("hardsigmoid")
def hardsigmoid(x: Value) -> Value:
    return call("clip", x + 3, 0, 6) / 6


@pointwise("hardsigmoid_backward")
def hardsigmoid_backward(grad: Value, x: Value) -> Value:
    return where((x > -3) & (x < 3), grad / 6, 0)


@pointwise("hardswish")
def hardswish(x: Value) -> Value:
    return x * call("clip", x + 3, 0, 6) / 6


@pointwise("hardswish_backward")
def hardswish_backward(grad: Value, x: Value) -> Value:
    return where(x <= -3, 0, where(x < 3, grad * (x / 3 + 0.5), grad))


@pointwise("softplus")
def softplus(x: Value, beta: Operand, limit: Operand) -> Value:
    z = scaled(x, beta)
    curve = call("log1p", call("exp", z))
    return where(z > limit, x, curve if z is x else curve / beta)


@pointwise("softplus_backward")
def softplus_backward(grad: Value, x: Value, beta: Operand, limit: Operand) -> Value:
    z = scaled(x, beta)
    e = call("exp", z)
    return where(z > limit, grad, grad * e / (e + 1))


def _mish_gate(x: Value) -> Value:
    return call("tanh", call("log1p", call("exp", x)))


@pointwise("mish")
def mish(x: Value) -> Value:
    return x * _mish_gate(x)


@pointwise("mish_backward")
def mish_backward(grad: Value, x: Value) -> Value:
    gate = _mish_gate(x)
    return grad * (gate + x * call("sigmoid", x) * (1 - gate * gate))


def log_sigmoid(x: Value) -> Value:
    return call("minimum", x, 0) - call("log1p", call("exp", -call("abs", x)))


@lowers("log_sigmoid_forward")
def log_sigmoid_forward(out: list[Result], x: Value) -> tuple[Value, Value]:
    x = kw.widen(x)
    # Only the CPU's kernel keeps this term for its gradient.
    kept = call("exp", -call("abs", x)) if out[1].shape == x.shape else kw.literal(0, x.dtype)
    return log_sigmoid(x), kept


@pointwise("log_sigmoid_backward")
def log_sigmoid_backward(grad: Value, x: Value, kept: Value) -> Value:
    return grad * call("sigmoid", -x)


@lowers("hardshrink")
def hardshrink(out: Result, x: Value, limit: Operand) -> Value:
    return shrink_backward(out, x, x, limit)


@lowers("softshrink")
def softshrink(out: Result, x: Value, limit: float) -> Value:
    require_fixed(limit)
    return x - call("clip", x, -limit, limit)


@lowers("hardshrink_backward softshrink_backward")
def shrink_backward(out: Result, grad: Value, x: Value, limit: Operand) -> Value:
    return where(call("abs", x) <= kw.cast(limit, x.dtype), 0, grad)


def _halves(x: Value, axis: int, half: Operand) -> tuple[Value, Value]:
    x = kw.widen(x)
    return kw.part(x, axis, 0, half), kw.part(x, axis, half, half)


@lowers("glu")
def glu(out: Result, x: Value, dim: int) -> Value:
    axis = axis_of(x, dim)
    a, b = _halves(x, axis, out.shape[axis])
    return a * call("sigmoid", b)


@lowers("glu_backward")
def glu_backward(out: Result, grad: Value, x: Value, dim: int) -> Value:
    axis = axis_of(x, dim)
    a, b = _halves(x, axis, grad.shape[axis])
    gate, grad = call("sigmoid", b), kw.widen(grad)
    return kw.concat([gate * grad, (1 - gate) * gate * grad * a], axis)


@pointwise("native_dropout_backward")
def dropout_backward(grad: Value, keep: Value, scale: Operand) -> Value:
    return scaled(grad * keep, scale)
