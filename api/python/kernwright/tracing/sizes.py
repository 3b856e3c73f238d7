"""Symbolic extents, and the `size` statements that they need.

An extent is an int or a SymPy expression, never a SymInt: comparing those would add guards to a
graph that has been traced already.
"""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod

from .errors import TraceError, require

Extent: TypeAlias = Any
Shape: TypeAlias = tuple[Extent, ...]

_LONGEST_PERIOD = 256
_INFIX = {
    "Add": " + ",
    "Mul": " * ",
    "FloorDiv": " // ",
    "CleanDiv": " // ",
    "Mod": " % ",
    "PythonMod": " % ",
}
_CALLS = {"Max": "maximum", "Min": "minimum"}


@dataclasses.dataclass(frozen=True)
class Size:
    """A `size` statement. `high` is outside the range."""

    name: str
    typical: int
    low: int
    high: int
    multiple: int = 1

    def __str__(self) -> str:
        text = f"size {self.name} = {self.typical} range=[{self.low}, {self.high}]"
        return text if self.multiple == 1 else f"{text} multiple={self.multiple}"


def plain(extent: Extent) -> Extent:
    return int(extent) if isinstance(extent, sympy.Integer) else extent


def is_fixed(*extents: Extent) -> bool:
    return all(isinstance(extent, int) for extent in extents)


def product(extents: Iterable[Extent]) -> Extent:
    return plain(math.prod(extents))


def floor_div(a: Extent, b: Extent) -> Extent:
    return a // b if is_fixed(a, b) else plain(FloorDiv(sympy.sympify(a), sympy.sympify(b)))


def row_major_strides(shape: Shape) -> Shape:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def limit_for(typical: int) -> int:
    """The end of an open range: the language's default, where the example is within it."""
    return 2**31 if typical < 2**31 else 2**48


@functools.lru_cache(maxsize=1024)
def _period(guard: Any, symbol: sympy.Symbol, typical: int) -> int:
    """The m for which a guard such as `n % 4 == 0` or `n == 2 * (n // 2)` says that m divides n."""
    divisors = [x.args[1] for x in guard.atoms(FloorDiv, Mod, PythonMod)]
    span = math.lcm(*(int(divisor) for divisor in divisors if divisor.is_Integer))
    if span == 1:
        return 1
    if guard in (sympy.Eq(Mod(symbol, span), 0), sympy.Eq(PythonMod(symbol, span), 0)):
        return span
    values = range(typical, typical + 2 * min(span, _LONGEST_PERIOD) + 1)
    true_at = [n for n in values if guard.xreplace({symbol: sympy.Integer(n)}) == sympy.true]
    step = math.gcd(*true_at)
    return step if len(true_at) > 2 and true_at == list(values[::step]) else 1


def multiple_of(symbol: sympy.Symbol, typical: int, guards: Iterable[Any]) -> int:
    own = (x for x in guards if isinstance(x, sympy.Eq | sympy.Ne) and x.free_symbols == {symbol})
    return math.lcm(*(_period(guard, symbol, typical) for guard in own))


def known_size(symbol: sympy.Symbol, shape_env: Any) -> Size | None:
    """What PyTorch's guards promise of a symbol. None if it cannot be a size."""
    if not symbol.is_integer or shape_env.is_unbacked_symint(symbol):
        return None
    bounds = shape_env.bound_sympy(symbol)
    if bounds.lower < 0:
        return None
    typical = int(shape_env.backed_var_to_val[symbol])
    multiple = multiple_of(symbol, typical, (guard.expr for guard in shape_env.guards))
    high = int(min(bounds.upper + 1, limit_for(typical)))
    return Size(symbol.name, typical, int(bounds.lower), high, multiple)


class Sizes:
    """The symbols that a kernel has met. Those in `fixed` stand for a number."""

    def __init__(
        self,
        declared: Mapping[sympy.Symbol, Size] | None = None,
        fixed: Mapping[sympy.Symbol, int] | None = None,
    ) -> None:
        self.declared: dict[sympy.Symbol, Size] = dict(declared or {})
        self._fixed = {symbol: sympy.Integer(n) for symbol, n in (fixed or {}).items()}

    def extent(self, number: int | torch.SymInt | torch.SymFloat | torch.SymBool) -> Extent:
        if isinstance(number, int):
            return number
        expression = sympy.sympify(number.node.expr.xreplace(self._fixed))
        for symbol in expression.free_symbols - self.declared.keys():
            if size := known_size(symbol, number.node.shape_env):
                self.declared[symbol] = size
        return plain(expression)

    def shape(self, numbers: Iterable[int | torch.SymInt]) -> Shape:
        return tuple(self.extent(number) for number in numbers)

    def spell(self, extent: Extent, used: set[sympy.Symbol], nested: bool = False) -> str:
        """An extent as the language writes it. Its sizes are added to `used`."""
        if isinstance(extent, int) or extent.is_Integer:
            return str(extent)
        if extent.is_Symbol:
            require(extent in self.declared, f"{extent} depends on data, or may be negative")
            used.add(extent)
            size: Size = self.declared[extent]
            return size.name
        kind, terms = type(extent).__name__, extent.args
        if kind in ("Pow", "PowByNatural") and terms[1].is_Integer and terms[1] > 0:
            kind, terms = "Mul", [terms[0]] * int(terms[1])
        if kind in _INFIX:
            ordered = extent.as_ordered_terms() if kind == "Add" else terms
            text = _INFIX[kind].join(self.spell(term, used, nested=True) for term in ordered)
            text = text.replace(" + -", " - ")
            return f"({text})" if nested else text
        if kind in _CALLS:
            text, *others = (self.spell(term, used) for term in terms)
            for other in others:
                text = f"{_CALLS[kind]}({text}, {other})"
            return text
        raise TraceError(f"the extent {extent} is no integer expression of sizes")
