"""Which dimensions of the examples are sizes, and the fake tensors that stand for them."""

import dataclasses
import inspect
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from .capture import is_users, users_line
from .errors import TraceError, require
from .guards import Box, holds, narrowed
from .sizes import Size, limit_for

# PyTorch traces as if a symbolic extent were never 0 or 1.
_LEAST_SYMBOLIC = 2
_MOST_TRACES = 16

Fixed = Mapping[sympy.Symbol, int]


@dataclasses.dataclass
class _Request:
    name: str
    low: int | None = None
    high: int | None = None
    # Whether the size may become a constant if the function needs that.
    is_optional: bool = False


def _requests(name: str, x: torch.Tensor, given: Any) -> dict[int, _Request]:
    """By axis, from `dynamic=` and from the marks on the tensor."""
    optional = range(x.dim()) if given is True else getattr(x, "_dynamo_weak_dynamic_indices", ())
    found = {a: _Request(f"{name}_dim{a}", is_optional=True) for a in optional if x.shape[a] > 1}
    found |= {a: _Request(f"{name}_dim{a}") for a in getattr(x, "_dynamo_dynamic_indices", ())}
    for marked in getattr(x, "_dynamo_dynamic_range", ()):
        found[marked.dim] = _Request(f"{name}_dim{marked.dim}", marked.min, marked.max)
    if given is None or isinstance(given, bool):
        return found
    axes = [given] if isinstance(given, int) else given
    for dim, size in (axes if isinstance(axes, Mapping) else dict.fromkeys(axes)).items():
        is_axis = isinstance(dim, int) and -x.dim() <= dim < x.dim()
        require(is_axis, f"dynamic= names the axis {dim!r} of '{name}', which has rank {x.dim()}")
        axis = dim % x.dim()
        if size is None or isinstance(size, str):
            found[axis] = _Request(size or f"{name}_dim{axis}")
        else:
            is_dim = isinstance(size, torch.export.Dim) and size.__name__.isidentifier()
            require(is_dim, f"a size is a name or a torch.export.Dim with a name, not {size!r}")
            high = size.max if isinstance(size.max, int) else None
            found[axis] = _Request(size.__name__, size.min, high)
    return found


class _ShapeEnv(ShapeEnv):
    def _get_user_frame(self) -> FrameType | None:
        """Where a guard is said to come from. PyTorch would name a line of its own."""
        frame = inspect.currentframe()
        while frame is not None and not is_users(frame.f_code.co_filename):
            frame = frame.f_back
        return frame


class Dimensions:
    """The sizes of one trace. `box` has their ranges once `settle` has read the guards."""

    def __init__(self, examples: Mapping[str, torch.Tensor], dynamic: Any) -> None:
        self.shape_env = _ShapeEnv(duck_shape=False)
        self.box: Box = {}
        self._requests: dict[sympy.Symbol, _Request] = {}
        self._example_values: dict[sympy.Symbol, int] = {}
        self._examples = examples
        self._shapes: dict[str, list[Any]] = {}
        if not isinstance(dynamic, Mapping):
            require(isinstance(dynamic, bool), "dynamic= is True, or a dict by input name")
            dynamic = dict.fromkeys(examples, dynamic)
        for name in dynamic.keys() - examples.keys():
            raise TraceError(f"dynamic= names '{name}', but the inputs are {', '.join(examples)}")
        for name, x in examples.items():
            self._shapes[name] = list(map(sympy.Integer, x.shape))
            for axis, request in sorted(_requests(name, x, dynamic.get(name)).items()):
                self._shapes[name][axis] = self._symbol(request, x.shape[axis])

    def _symbol(self, request: _Request, extent: int) -> sympy.Symbol:
        name = request.name
        require(name.isascii() and name.isidentifier(), f"'{name}' cannot be the name of a size")
        require(extent > 0, f"the size '{name}' needs an example that is not empty")
        for symbol, other in self._requests.items():
            if other.name == name:
                value = self._example_values[symbol]
                require(value == extent, f"the size '{name}' is both {value} and {extent}")
                return symbol
        hint = max(extent, _LEAST_SYMBOLIC)
        low = max(request.low or 0, _LEAST_SYMBOLIC)
        high = request.high + 1 if request.high else limit_for(hint)
        require(low <= hint < high, f"the example's {extent} is outside the range of '{name}'")
        symbol = self.shape_env.create_symbol(hint, ConstantSource(name), DimDynamic.DYNAMIC)
        self._requests[symbol], self._example_values[symbol] = request, extent
        self.box[symbol] = Size(name, hint, low, high)
        return symbol

    def fake_inputs(self, fixed: Fixed) -> list[torch.Tensor]:
        """Call it under the fake mode. The sizes in `fixed` have those values."""
        values = {symbol: sympy.Integer(n) for symbol, n in fixed.items()}
        hints = {symbol: sympy.Integer(size.typical) for symbol, size in self.box.items()}

        def number(extent: sympy.Expr) -> Any:
            extent = self.shape_env.replace(extent).xreplace(values)
            hint = int(extent.xreplace(hints))
            return (
                hint if extent.is_Integer else self.shape_env.create_symintnode(extent, hint=hint)
            )

        fakes = []
        for name, x in self._examples.items():
            shape, strides = self._shapes[name], _symbolic_strides(x, self._shapes[name])
            layout = (list(map(number, shape)), list(map(number, strides)))
            fake = torch.empty_strided(*layout, dtype=x.dtype, device=x.device)
            fakes.append(fake.requires_grad_(x.requires_grad))
        return fakes

    def settle(self) -> dict[sympy.Symbol, int]:
        """Narrows `box` to the guards. Returns the optional sizes that are left with one value."""
        guards = [self.shape_env.replace(guard.expr) for guard in self.shape_env.guards]
        wanted = {}
        for symbol, size in self.box.items():
            value = self.shape_env.replace(symbol)
            if value == symbol:
                wanted[symbol] = size
                continue
            if value.is_Integer:
                self._allow_constant(symbol)
            guards += [value >= size.low, value < size.high]
            if value.is_Symbol and list(self.box).index(symbol) < list(self.box).index(value):
                # Of sizes that must be equal, the first gives the name.
                self.box[value] = dataclasses.replace(self.box[value], name=size.name)
        box = narrowed(wanted, [guard for guard in guards if guard.free_symbols])
        constants = {
            s: size.typical for s, size in box.items() if size.high - size.low <= size.multiple
        }
        for symbol in constants:
            self._allow_constant(symbol)
        self.box = box
        return constants

    def with_small_values(
        self, constants: Fixed, serves: Callable[[Box, Sequence[Fixed]], bool]
    ) -> Box:
        """`box` with lower ends, as a rule 1, where the same kernel `serves` those values.

        PyTorch takes other paths for an extent of 1, so its guards leave that value out. Most of
        them change nothing, but `squeeze()` and the user's own branches may. So each new value is
        traced, in each combination with those of the other sizes.
        """
        box, first_guard = dict(self.box), len(self.shape_env.guards)
        cases = [constants]
        pending = [symbol for symbol in box if symbol not in constants]
        for symbol in pending:
            low = box[symbol].low - box[symbol].multiple
            new = [{**case, symbol: low} for case in cases if symbol not in case]
            if low < (self._requests[symbol].low or 1) or len(cases) + len(new) > _MOST_TRACES:
                continue
            trial = {**box, symbol: dataclasses.replace(box[symbol], low=low)}
            if serves(trial, new) and all(
                holds(guard.expr, self.box) for guard in self.shape_env.guards[first_guard:]
            ):
                box, cases = trial, [*cases, *new]
                pending.append(symbol)
        for symbol, size in box.items():
            example = self._example_values[symbol]
            reason = f"the function differs where it is {example}"
            require(example >= size.low, f"'{size.name}' cannot be a size: {reason}")
            box[symbol] = dataclasses.replace(size, typical=example)
        return box

    def _allow_constant(self, symbol: sympy.Symbol) -> None:
        if self._requests[symbol].is_optional:
            return
        names = {s.name: size.name for s, size in self.box.items()}
        guards = [guard for guard in self.shape_env.guards if symbol in guard.expr.free_symbols]
        reasons = " and ".join(_readable(guard.expr, names) for guard in guards[-3:])
        size = self.box[symbol]
        message = f"'{size.name}' cannot be a size: the function took a path that needs {reasons}"
        alike = [
            f"axis {axis} of '{name}'"
            for name, shape in self._shapes.items()
            for axis, extent in enumerate(shape)
            if extent == size.typical
        ]
        if alike:
            message += f". If it is also {' or '.join(alike)}, say so in dynamic="
        places = [guard.sloc.framework_loc for guard in guards]
        raise TraceError(
            message + users_line(p for p in places if isinstance(p, traceback.FrameSummary))
        )


def _readable(guard: Any, names: Mapping[str, str]) -> str:
    text = f"{guard.lhs} {guard.rel_op} {guard.rhs}" if isinstance(guard, sympy.Rel) else str(guard)
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def _symbolic_strides(x: torch.Tensor, shape: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """A stride that steps over the whole of the next finer axis goes on doing so."""
    order = list(reversed(range(x.dim())))
    if not x.is_contiguous():
        order.sort(key=lambda axis: (x.stride(axis), x.shape[axis] != 1))
    strides = list(map(sympy.Integer, x.stride()))
    reach, symbolic_reach = 1, sympy.Integer(1)
    for axis in order:
        if x.is_contiguous() or x.stride(axis) == reach:
            strides[axis] = symbolic_reach
        if x.stride(axis) != 0:
            reach, symbolic_reach = x.stride(axis) * x.shape[axis], strides[axis] * shape[axis]
    return strides
