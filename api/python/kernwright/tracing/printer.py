"""Writes a graph of values as a kernel.

Equal values are written once, and those that no output needs are left out. A value that is used
once is written where it is used, until the line grows long.
"""

import collections
import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import Any

import sympy
import torch

from .dtypes import dtype_name
from .sizes import Extent, Shape, Sizes
from .values import REDUCTIONS, Value

_RESERVED = ("return", "true", "false", "True", "False", "inf", "nan")
_POSITIONAL = ("shape", "dtype", "axes", "before", "after", "k")
_LONGEST_INLINE = 48


@dataclasses.dataclass
class Input:
    name: str
    value: Value
    by_value: bool = False
    strides: Shape | None = None
    offset: int = 0
    contract: str = ""


@dataclasses.dataclass
class Output:
    name: str
    value: Value
    into: Input | None = None


class Names:
    """Gives out names that the language accepts, each once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*_RESERVED, *taken}
        self._counts: collections.Counter[str] = collections.Counter()

    def fresh(self, wanted: str, numbered: bool = False) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", wanted)
        if not stem or stem[0].isdigit():
            stem = f"_{stem}"
        name = stem
        while name in self._taken or _is_dtype(name) or (numbered and name == stem):
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


def _is_dtype(name: str) -> bool:
    """A tensor of such a name would hide the dtype."""
    return bool(re.fullmatch(r"bool|bf16|[iuf](8|16|32|64)|f8e\dm\d(fnuz)?", name))


def reachable(roots: Iterable[Value]) -> list[Value]:
    """Operands come before their users."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for value in found:
        for operand in value.operands:
            if operand not in seen:
                seen.add(operand)
                found.append(operand)
    return sorted(found, key=lambda value: value.serial)


class Printer:
    """`used_sizes` has, after `kernel`, the symbols that the text declares."""

    def __init__(self, sizes: Sizes) -> None:
        self._sizes = sizes
        self.used_sizes: set[sympy.Symbol] = set()
        self._twins: dict[Value, Value] = {}
        self._texts: dict[Value, str] = {}
        self._named: set[Value] = set()

    def kernel(self, name: str, inputs: Sequence[Input], outputs: Sequence[Output]) -> str:
        declarations = [self._declaration(x) for x in inputs]
        signature = ", ".join(declarations)
        if len(signature) > 80:
            signature = "".join(f"\n    {declaration}," for declaration in declarations) + "\n"
        body = "".join(f"  {line}\n" for line in self._body(inputs, outputs))
        sizes = [size for s, size in self._sizes.declared.items() if s in self.used_sizes]
        head = "".join(f"{size}\n" for size in sizes) + ("\n" if sizes else "")
        return f"{head}kernel {Names().fresh(name)}({signature}) {{\n{body}}}\n"

    def constant(self, item: Any) -> str:
        if isinstance(item, torch.dtype):
            return dtype_name(item)
        if isinstance(item, tuple | list):
            return f"[{', '.join(map(self.constant, item))}]"
        if isinstance(item, bool | float):
            return repr(item).lower()
        return self._extent(item)

    def _extent(self, extent: Extent, nested: bool = False) -> str:
        return self._sizes.spell(extent, self.used_sizes, nested)

    def _declaration(self, x: Input) -> str:
        text = f"{x.name}: {dtype_name(x.value.dtype)}"
        if not x.by_value:
            text += self.constant(x.value.shape)
        if x.strides is not None:
            text += f" strides={self.constant(x.strides)}"
        if x.offset:
            text += f" offset={x.offset}"
        return f"{text} {x.contract}".rstrip()

    def _merge_twins(self, values: Sequence[Value]) -> list[Value]:
        first: dict[object, Value] = {}
        for value in values:
            operands = tuple(self._twins[x] for x in value.operands)
            if value.op == "alias":
                self._twins[value] = operands[0]
                continue
            key = (value.op, value.dtype, operands, repr(value.attributes), value.shape)
            self._twins[value] = first.setdefault(value if value.op == "input" else key, value)
        return list(first.values())

    def _body(self, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[str]:
        values = self._merge_twins(reachable(y.value for y in outputs))
        uses = collections.Counter(self._twins[x] for value in values for x in value.operands)
        taken = [x.name for x in inputs] + [y.name for y in outputs]
        names = Names([*taken, *(size.name for size in self._sizes.declared.values())])
        results = {self._twins[y.value]: y.name for y in reversed(outputs)}
        self._texts = {x.value: x.name for x in inputs}
        self._named = set(self._texts)
        lines = []
        for value in values:
            if value.op == "input":
                continue
            text = self._texts[value] = self._expression(value)
            is_short = len(text) <= _LONGEST_INLINE and value.op not in REDUCTIONS
            if value not in results and (value.op == "literal" or (uses[value] == 1 and is_short)):
                continue
            stem = value.op if value.op.isidentifier() else "t"
            name = self._texts[value] = results.get(value) or names.fresh(stem, numbered=True)
            self._named.add(value)
            lines.append(f"{name} = {text}")
        for y in outputs:
            if (text := self._texts[self._twins[y.value]]) != y.name:
                lines.append(f"{y.name} = {text}")
        returned = (f"{y.name} into {y.into.name}" if y.into else y.name for y in outputs)
        return [*lines, f"return {', '.join(returned)}"]

    def _operands(self, value: Value) -> list[str]:
        operands = [self._twins[x] for x in value.operands]
        is_operator = not value.op.isidentifier()
        # A bare literal takes its dtype from a tensor beside it.
        typed = operands[1:] if value.op == "where" else operands
        bare = value.op in ("where", "maximum", "minimum", "clip", "pow", "fma") or is_operator
        bare = bare and any(x.op != "literal" for x in typed)
        texts = []
        for x in operands:
            if bare and x.op == "literal" and x in typed:
                number = x.attributes["value"]
                is_size = isinstance(number, sympy.Basic)
                texts.append(self._extent(number, True) if is_size else self.constant(number))
            elif is_operator and not x.op.isidentifier() and x not in self._named:
                texts.append(f"({self._texts[x]})")
            else:
                texts.append(self._texts[x])
        return texts

    def _expression(self, value: Value) -> str:
        if value.op in ("literal", "full"):
            arguments = map(self.constant, (value.shape, value.attributes["value"], value.dtype))
            return f"full({', '.join(arguments)})"
        operands = self._operands(value)
        if not value.op.isidentifier():
            return value.op + operands[0] if len(operands) == 1 else f" {value.op} ".join(operands)
        if value.op == "concat":
            operands = [f"[{', '.join(operands)}]"]
        elif value.op == "random_bits":
            operands = [self.constant(value.shape), operands[0], "0"]
        by_name = False
        for key, item in value.attributes.items():
            by_name = by_name or key not in _POSITIONAL
            shown = (
                item[0] if key == "axis" and isinstance(item, tuple) and len(item) == 1 else item
            )
            operands.append(f"{key}={self.constant(shown)}" if by_name else self.constant(shown))
        return f"{value.op}({', '.join(operands)})"
