"""The ranges of sizes over which a trace is right.

Each branch on a size, the user's or PyTorch's, leaves a guard. A guard of divisibility becomes a
size's `multiple`. For the others, each size's range grows from the example's value for as long as
interval arithmetic shows that all guards hold.
"""

import bisect
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from torch.utils._sympy.functions import Mod, PythonMod
from torch.utils._sympy.value_ranges import ValueRanges, bound_sympy

from .sizes import Size, multiple_of

Box = dict[sympy.Symbol, Size]


def _is_remainder(x: Any) -> bool:
    return isinstance(x, Mod | PythonMod) and bool(x.args[1].is_Integer)


def _reduced_remainder(x: Any) -> Any:
    """Without the terms that the divisor divides, which intervals alone cannot see."""
    rest = sympy.Mod(sympy.expand(x.args[0]), x.args[1])
    return rest if rest.is_Integer else x


def holds(guard: Any, box: Mapping[sympy.Symbol, Size]) -> bool:
    """Whether it surely does, for all values of the sizes."""
    steps, ranges = {}, {}
    for symbol in guard.free_symbols:
        size = box[symbol]
        steps[symbol] = symbol * size.multiple
        ranges[symbol] = ValueRanges(
            -(-size.low // size.multiple), (size.high - 1) // size.multiple
        )
        if ranges[symbol].is_singleton():
            steps[symbol] = ranges[symbol].lower * size.multiple
    guard = sympy.sympify(guard.xreplace(steps))
    guard = guard.replace(_is_remainder, _reduced_remainder)
    if isinstance(guard, sympy.Rel):
        guard = guard.func(sympy.expand(guard.lhs - guard.rhs), 0)
    try:
        return bool(guard is sympy.true or bound_sympy(guard, ranges).lower is sympy.true)
    except (KeyError, NotImplementedError):  # A function that has no rule for intervals.
        return False


def _farthest(
    symbol: sympy.Symbol, end: str, values: range, guards: Sequence[Any], box: Box
) -> int:
    """The last of `values` to which one end of a range can move. The first is where it is."""

    def fails(value: int) -> bool:
        change: dict[str, Any] = {end: value}
        trial = {**box, symbol: dataclasses.replace(box[symbol], **change)}
        return not all(holds(guard, trial) for guard in guards if symbol in guard.free_symbols)

    if not fails(values[-1]):
        return values[-1]
    return values[max(bisect.bisect_left(values, True, key=fails) - 1, 0)]


def narrowed(wanted: Box, guards: Sequence[Any]) -> Box:
    """The part of `wanted` around the typical values in which the guards hold."""
    wanted = {
        s: dataclasses.replace(size, multiple=multiple_of(s, size.typical, guards))
        for s, size in wanted.items()
    }
    open_guards = [guard for guard in guards if not holds(guard, wanted)]
    box = {
        s: dataclasses.replace(size, low=size.typical, high=size.typical + 1)
        for s, size in wanted.items()
    }
    for symbol, size in wanted.items():
        lows = range(size.typical, size.low - 1, -size.multiple)
        low = _farthest(symbol, "low", lows, open_guards, box)
        box[symbol] = dataclasses.replace(box[symbol], low=low)
    for symbol, size in wanted.items():
        high = _farthest(symbol, "high", range(size.typical + 1, size.high + 1), open_guards, box)
        box[symbol] = dataclasses.replace(box[symbol], high=high)
    return box
