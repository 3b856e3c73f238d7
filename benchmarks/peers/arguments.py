"""Gives the frameworks' ops their arguments in one form.

Where a size bears on an op, the tool prints it as it was written: defaults may be left out, and an
axis may be negative, or stand for a list of one.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

Op = Callable[..., Any]

REDUCTIONS = {
    *("sum", "prod", "max", "min", "argmax", "argmin", "all", "any"),
    *("mean", "var", "var_mean", "logsumexp"),
}
OVER_AXES = {*REDUCTIONS, "softmax", "log_softmax"}
ALONG_ONE_AXIS = {
    *("slice", "iota", "take", "take_along_axis", "index_add", "index_set", "concat", "windows"),
    *("cumulative_sum", "cumulative_prod", "cumulative_max"),
}
DEFAULTS = {
    **{name: {"keepdims": "False"} for name in REDUCTIONS},
    "var": {"keepdims": "False", "correction": "0.0"},
    "layer_norm": {"eps": "1e-5"},
    "rms_norm": {"eps": "1e-5"},
    "iota": {"dtype": "v_i64"},
}


def add_defaults(op: str, call: ast.Call) -> None:
    given = {each.arg for each in call.keywords}
    for name, value in DEFAULTS.get(op, {}).items():
        if name not in given:
            call.keywords.append(ast.keyword(name, ast.parse(value, mode="eval").body))


def with_plain_axes(name: str, op: Op) -> Op:
    """`op` gets an axis that is not negative, or a sorted list of them."""

    def over_axes(x: Any, axis: int | Sequence[int] | None = None, **keywords: Any) -> Any:
        axes = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
        return op(x, axis=sorted(each % x.ndim for each in axes), **keywords)

    def along_one_axis(x: Any, *operands: Any, axis: int | None = None, **keywords: Any) -> Any:
        rank = len(x) if name == "iota" else x[0].ndim if name == "concat" else x.ndim
        return op(x, *operands, axis=(axis or 0) % rank, **keywords)

    return over_axes if name in OVER_AXES else along_one_axis if name in ALONG_ONE_AXIS else op
