"""The ranges of sizes over which a trace is right.

Each branch on a size, the user's or PyTorch's, leaves a guard. A guard of divisibility becomes a
size's `multiple`. For the others, each size's range grows from the example's value for as long as
interval arithmetic shows that all guards hold.
"""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod
from torch.utils._sympy.value_ranges import ValueRanges, bound_sympy

from .sizes import Size, multiple_of

Box = dict[sympy.Symbol, Size]

_MOST_RESIDUES = 16


def _holds_by_intervals(guard: Any, values: Mapping[sympy.Symbol, range]) -> bool:
    """Each symbol becomes `start + step * k`, so that quotients and remainders by the step fold."""
    steps = {s: r.start + (r.step * s if len(r) > 1 else sympy.S.Zero) for s, r in values.items()}
    counters = {s: sympy.Symbol(f"k{s}", integer=True, nonnegative=True) for s in values}
    guard = guard.xreplace({s: step.xreplace(counters) for s, step in steps.items()})
    guard = sympy.sympify(guard).replace(_is_division, _folded)
    if isinstance(guard, sympy.Rel):
        guard = guard.func(sympy.expand(guard.lhs - guard.rhs), 0)
    ranges = {counters[s]: ValueRanges(0, len(r) - 1) for s, r in values.items()}
    try:
        return bool(guard is sympy.true or bound_sympy(guard, ranges).lower is sympy.true)
    except (KeyError, NotImplementedError):  # A function that has no rule for intervals.
        return False


def _is_division(x: Any) -> bool:
    return isinstance(x, FloorDiv | Mod | PythonMod) and bool(x.args[1].is_Integer)


def _folded(x: Any) -> Any:
    dividend, divisor = sympy.expand(x.args[0]), x.args[1]
    rest = sympy.Mod(dividend, divisor)
    if not rest.is_Integer:
        return x
    return sympy.expand((dividend - rest) / divisor) if isinstance(x, FloorDiv) else rest


def holds(guard: Any, box: Mapping[sympy.Symbol, Size]) -> bool:
    """Whether it surely does, for all values of the sizes."""
    values = {}
    for symbol in guard.free_symbols:
        size = box[symbol]
        values[symbol] = range(size.low + -size.low % size.multiple, size.high, size.multiple)
    if _holds_by_intervals(guard, values):
        return True
    # Intervals cannot see that n // 2 <= n. For even and odd n apart, it is linear.
    span = math.lcm(*(int(x.args[1]) for x in guard.find(_is_division)))
    if span == 1 or span ** len(values) > _MOST_RESIDUES:
        return False
    classes = [[r[i::span] for i in range(min(span, len(r)))] for r in values.values()]
    cases = (dict(zip(values, case, strict=True)) for case in itertools.product(*classes))
    return all(_holds_by_intervals(guard, case) for case in cases)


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
