"""Numbers that a graph works out from sizes, such as `1 / math.sqrt(x.shape[-1])`."""

import functools
from typing import Any

import sympy
import torch

from . import values as kw
from .errors import TraceError
from .lowerings.promotion import HostScalar
from .sizes import Sizes
from .values import Value

SYMBOLIC_DTYPES = {
    torch.SymInt: torch.int64,
    torch.SymFloat: torch.float64,
    torch.SymBool: torch.bool,
}

# By the name of SymPy's or PyTorch's class.
_FLOAT_OPS = {
    "Add": "+",
    "Mul": "*",
    "IntTrueDiv": "/",
    "FloatTrueDiv": "/",
    "FloatPow": "pow",
    "Pow": "pow",
    "Max": "maximum",
    "Min": "minimum",
    "OpaqueUnaryFn_sqrt": "sqrt",
    "OpaqueUnaryFn_exp": "exp",
    "OpaqueUnaryFn_log": "log",
    "OpaqueUnaryFn_log2": "log2",
}


def scalar_from_sizes(number: Any, sizes: Sizes) -> Any:
    """A constant, an extent or an f64 value. None if the caller has to pass the number."""
    expression = sizes.extent(number)
    try:
        if isinstance(number, torch.SymInt):
            sizes.spell(expression, set())
            return expression
        if isinstance(number, torch.SymFloat):
            if sympy.sympify(expression).is_Number:
                return float(expression)
            return HostScalar.of(_as_float(sympy.sympify(expression), sizes), is_number=True)
    except TraceError:
        pass
    return None


def _as_float(expression: sympy.Expr, sizes: Sizes) -> Value:
    kind = type(expression).__name__
    if expression.is_Number:
        return kw.literal(float(expression), torch.float64)
    if kind == "ToFloat":
        return _as_float(expression.args[0], sizes)
    if expression.is_integer or kind not in _FLOAT_OPS:
        sizes.spell(expression, set())
        return kw.literal(expression, torch.float64)
    op, terms = _FLOAT_OPS[kind], [_as_float(term, sizes) for term in expression.args]
    if len(terms) == 1:
        return kw.call(op, terms[0])
    return functools.reduce(functools.partial(kw.call, op), terms)
