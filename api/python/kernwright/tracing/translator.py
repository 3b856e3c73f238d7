"""Translates the nodes of an ATen graph, one at a time, into a kernel."""

import operator
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch.fx import Node
from torch.utils._pytree import tree_leaves

from .._kernels import parse
from .._native import InputError
from . import values as kw
from .dtypes import dtype_name
from .errors import TraceError, require
from .lowerings import LOWERINGS, Result, is_library_op
from .lowerings.promotion import HostScalar
from .printer import Input, Names, Output, Printer, reachable
from .sizes import Shape, Sizes, row_major_strides
from .symbolic_scalars import SYMBOLIC_DTYPES, scalar_from_sizes
from .values import Value

# These say where a result is stored, and its dtype is known from the node.
_PLACEMENT = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


class Translator:
    """Builds the kernel `name`. Each node needs `meta["val"]`.

    An operand that was not added becomes an input. After `text()`, `inputs` has the nodes that the
    kernel reads, by name and in its order, and `sizes` has the symbol of each size.
    """

    def __init__(self, name: str, sizes: Sizes | None = None) -> None:
        self.name = name
        self.inputs: dict[str, Node] = {}
        self.sizes: dict[str, sympy.Symbol] = {}
        self.declared: dict[Node, Input] = {}
        self.outputs: list[Output] = []
        self._sizes = sizes or Sizes()
        self._names = Names(size.name for size in self._sizes.declared.values())
        self._results: dict[Node, Any] = {}

    def input(self, node: Node, name: str | None = None, by_value: bool = False) -> Input:
        """Declares a tensor with its strides, or a symbolic number, which is passed by value."""
        if node in self.declared:
            return self.declared[node]
        example = node.meta.get("val")
        name = self._names.fresh(name or node.name)
        if isinstance(example, torch.Tensor):
            result = self._result(example)
            value = Value("input", result.dtype, result.shape)
            declared = Input(name, value, by_value, self._strides(example, result.shape))
            self._results[node] = value
        else:
            require(type(example) in SYMBOLIC_DTYPES, f"{node.name} is no tensor or number")
            declared = Input(name, Value("input", SYMBOLIC_DTYPES[type(example)], ()), True)
            self._results[node] = HostScalar.of(declared.value, is_number=True)
        self.declared[node] = declared
        return declared

    def constant(self, node: Node, tensor: torch.Tensor) -> None:
        """Writes the elements of a small tensor into the kernel, in place of an input."""
        elements = [kw.full([1], x, tensor.dtype) for x in tensor.flatten().tolist()]
        flat = kw.concat(elements, 0) if elements else kw.full([0], 0, tensor.dtype)
        self._results[node] = kw.reshape(flat, tensor.shape)

    def add(self, node: Node) -> None:
        """Translates a call. Raises `TraceError` if it cannot."""
        if node.target is operator.getitem:
            source, position = node.all_input_nodes[0], node.args[1]
            require(source in self._results, "its tuple comes from an op that is not translated")
            self._results[node] = self._results[source][position]
            return
        lowering = LOWERINGS.get(str(node.target))
        if lowering is None:
            raise TraceError("Kernwright has no such op")
        require("val" in node.meta, "the type of its result is not known")
        example = node.meta["val"]
        is_tuple = isinstance(example, tuple | list)
        wanted = [self._result(x) for x in (example if is_tuple else [example])]
        arguments, options = self._arguments(node)
        try:
            given = lowering(wanted if is_tuple else wanted[0], *arguments, **options)
        except TypeError as error:
            # A branch on a symbolic argument, or a schema that a newer PyTorch has extended.
            raise TraceError(f"it cannot take these arguments: {error}") from error
        pairs = zip(given if is_tuple else [given], wanted, strict=True)
        results = [None if x is None or y is None else _conform(x, y) for x, y in pairs]
        self._results[node] = results if is_tuple else results[0]

    def output(
        self,
        node: Node,
        order: Sequence[int] | None = None,
        into: Node | None = None,
        name: str | None = None,
    ) -> str:
        """Returns a node, with its axes in `order`, or writes it over the input `into`."""
        value = self._operand(node, None)
        if not isinstance(value, Value):
            value = kw.literal(value, SYMBOLIC_DTYPES[type(node.meta["val"])])
        if order is not None:
            value = kw.transpose(value, order)
        target = None if into is None else self.input(into)
        self.outputs.append(Output(self._names.fresh(name or node.name), value, target))
        return self.outputs[-1].name

    def text(self, keep_unused: bool = False) -> str:
        needed = set(reachable(y.value for y in self.outputs))
        needed.update(y.into.value for y in self.outputs if y.into)
        kept = {node: x for node, x in self.declared.items() if keep_unused or x.value in needed}
        printer = Printer(self._sizes)
        text = printer.kernel(self.name, list(kept.values()), self.outputs)
        self.inputs = {x.name: node for node, x in kept.items()}
        self.sizes = {
            size.name: symbol
            for symbol, size in self._sizes.declared.items()
            if symbol in printer.used_sizes
        }
        return text

    def _result(self, example: Any) -> Any:
        if example is None:
            return None
        require(isinstance(example, torch.Tensor), "it gives no tensor")
        require(example.layout == torch.strided, f"its layout is {example.layout}")
        require(not example.is_neg() and not example.is_nested, "it is no plain tensor")
        dtype_name(example.dtype)
        return Result(example.dtype, self._sizes.shape(example.shape), example.device.type)

    def _strides(self, example: torch.Tensor, shape: Shape) -> Shape | None:
        """None if the tensor is contiguous."""
        if 0 in shape:
            return None
        dense = row_major_strides(shape)
        given = zip(example.stride(), shape, dense, strict=True)
        strides = tuple(d if n == 1 else self._sizes.extent(s) for s, n, d in given)
        pairs = zip(strides, dense, strict=True)
        return None if all(a == b or sympy.expand(a - b) == 0 for a, b in pairs) else strides

    def _arguments(self, node: Node) -> tuple[list[Any], dict[str, Any]]:
        """All of the schema's arguments but those of placement, with defaults filled in."""
        arguments, options = [], {}
        assert isinstance(node.target, torch._ops.OpOverload)
        for position, formal in enumerate(node.target._schema.arguments):
            if position < len(node.args):
                given = node.args[position]
            else:
                given = node.kwargs.get(formal.name, formal.default_value)
            if not formal.kwarg_only:
                arguments.append(self._operand(given, node))
            elif formal.name not in _PLACEMENT:
                options[formal.name] = self._operand(given, node)
        return arguments, options

    def _operand(self, given: Any, user: Node | None) -> Any:
        if isinstance(given, list | tuple):
            return [self._operand(item, user) for item in given]
        if not isinstance(given, Node):
            return given
        example = given.meta.get("val")
        is_host_scalar = _is_host_scalar(example)
        if given not in self._results:
            if isinstance(example, bool | int | float):
                return example
            if type(example) in SYMBOLIC_DTYPES:
                number = scalar_from_sizes(example, self._sizes)
                if number is not None:
                    return number
            self.input(given, by_value=is_host_scalar and _devices(user) - {"cpu"} != set())
        value = self._results[given]
        require(value is not None, f"{given.name} is None")
        return HostScalar.of(value, is_number=False) if is_host_scalar and user else value


def _conform(value: Value, wanted: Result) -> Value:
    """Rounds to the node's dtype, and spells the shape as the node does."""
    value = kw.narrow(HostScalar.unwrap(value), wanted.dtype)
    return kw.broadcast_to(value, wanted.shape)


def _is_host_scalar(example: Any) -> bool:
    return isinstance(example, torch.Tensor) and example.dim() == 0 and example.device.type == "cpu"


def tensors_of(node: Node) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(node.meta.get("val")) if isinstance(leaf, torch.Tensor)]


def _devices(node: Node | None) -> set[str]:
    return set() if node is None else {str(x.device) for x in tensors_of(node)}


def translation_fault(node: Node, sizes: Sizes | None = None) -> str | None:
    """Why a kernel of this node alone cannot be written, or does not parse to the node's type."""
    translator = Translator("probe", sizes)
    try:
        translator.add(node)
        results = translator._results[node]
        for position, value in enumerate(results if isinstance(results, list) else [results]):
            if value is None:
                continue
            # The parser then holds the extents against the node's, for all sizes.
            check = Value(
                "broadcast_to", value.dtype, value.shape, (value,), {"shape": value.shape}
            )
            translator.outputs.append(Output(f"result_{position}", check))
        parse(translator.text())
    except InputError as error:
        return str(error).splitlines()[0].split("error: ")[-1]
    return None


def why_unsupported(node: Node) -> str | None:
    """Why a node should stay with PyTorch. If None, `Translator.add` takes it."""
    if node.op != "call_function":
        return "it is no call of an op"
    if node.target is operator.getitem:
        return why_unsupported(node.all_input_nodes[0])
    if is_library_op(str(node.target)):
        return "PyTorch's libraries are faster at it"
    operands = [x for source in node.all_input_nodes for x in tensors_of(source)]
    if len(_devices(node) | {str(x.device) for x in operands if not _is_host_scalar(x)}) > 1:
        return "its tensors are on several devices"
    return translation_fault(node)
