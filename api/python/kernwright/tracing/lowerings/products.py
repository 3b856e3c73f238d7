"""Matrix products and convolutions, for specifications."""

import re
from typing import Any

from .. import values as kw
from ..errors import require
from ..sizes import floor_div, product
from ..values import Operand, Value
from .pooling import sliding_windows
from .promotion import is_number, promote, scaled
from .registry import Result, lowers

_LIBRARY_OP = re.compile(
    r"aten\._?((add|badd|addb|b|scaled_|int_|grouped_)?mm|(add)?mv|v?dot"
    r"|convolution(_backward)?|scaled_dot_product_\w+)_?\.\w+"
)


def is_library_op(name: str) -> bool:
    """Whether it is bound by arithmetic, so that cuBLAS, cuDNN and the like should run it."""
    return _LIBRARY_OP.fullmatch(name) is not None


@lowers("mm bmm mv dot vdot mm.dtype bmm.dtype")
def matmul(out: Result, a: Value, b: Value, *_: Any) -> Value:
    return kw.matmul(kw.cast(a, out.dtype), kw.cast(b, out.dtype))


@lowers("addmm baddbmm addmv")
def matmul_with_bias(
    out: Result, bias: Value, a: Value, b: Value, beta: Operand, alpha: Operand
) -> Value:
    y = scaled(kw.matmul(kw.widen(a), kw.widen(b)), alpha)
    return y if is_number(beta, 0) else y + scaled(promote(bias, out.dtype), beta)


@lowers("convolution")
def convolution(
    out: Result,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
) -> Value:
    require(not transposed, "it is transposed")
    rank, (filters, channels, *kernel) = x.rank - 2, weight.shape
    taps = sliding_windows(kw.widen(x), out.shape, kernel, stride, padding, dilation, 0)
    # From [batch, channel, *position, *tap] to a matrix of taps by positions for each group.
    taps = kw.transpose(taps, [0, 1, *range(2 + rank, 2 + 2 * rank), *range(2, 2 + rank)])
    depth = channels * product(kernel)
    taps = kw.reshape(taps, [x.shape[0], groups, depth, product(out.shape[2:])])
    rows = kw.reshape(kw.widen(weight), [groups, floor_div(filters, groups), depth])
    y = kw.reshape(kw.matmul(rows, taps), out.shape)
    return y if bias is None else y + kw.along(kw.cast(bias, y.dtype), 1, y.rank)
