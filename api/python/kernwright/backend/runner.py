"""Writes the function that runs a graph's steps: our kernels, and PyTorch's ops between them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch.fx import Graph, GraphModule, Node, map_arg

import kernwright

from .kernels import RegionKernel
from .nodes import RESHAPES, aten, is_tensor, is_write
from .regions import Region
from .strides import inverse, memory_order

# PyTorch's own bindings take half the time of a call through `torch.ops`.
_QUICKER: dict[object, Callable[..., Any]] = {
    aten.view.default: torch.reshape,
    aten._unsafe_view.default: torch.reshape,
    aten.permute.default: torch.permute,
    aten.t.default: torch.t,
    aten.transpose.int: torch.transpose,
    aten.mm.default: torch.mm,
    aten.mm.dtype: torch.mm,
    aten.bmm.default: torch.bmm,
    aten.addmm.default: torch.addmm,
    aten.addmm_.default: torch.Tensor.addmm_,
    aten.convolution.default: torch.convolution,
}


def size_sources(graph: Graph) -> dict[sympy.Expr, tuple[Node, int | None]]:
    """The input that gives each symbol: a number, or an axis of a tensor."""
    sources: dict[sympy.Expr, tuple[Node, int | None]] = {}
    for node in graph.find_nodes(op="placeholder"):
        value = node.meta.get("val")
        if isinstance(value, torch.SymInt):
            sources[value.node.expr] = node, None
        for axis, extent in enumerate(value.shape if is_tensor(node) else ()):
            if isinstance(extent, torch.SymInt):
                sources.setdefault(extent.node.expr, (node, axis))
    return sources


class RunnerWriter:
    def __init__(self, module: GraphModule) -> None:
        self._module = module
        self._sources = size_sources(module.graph)
        self._graph = Graph()
        self._values: dict[Node, Node] = {}
        # The caller's list is emptied, so that each saved tensor is freed after its last use.
        arguments = self._graph.placeholder("arguments")
        for place, node in enumerate(module.graph.find_nodes(op="placeholder")):
            self._values[node] = self._call(operator.getitem, arguments, place)
        self._graph.call_method("clear", (arguments,))

    def add_node(self, node: Node) -> None:
        if node.op != "output":
            self._value(node)

    def add_kernel(self, region: Region, kernel: RegionKernel, run: kernwright.Executable) -> None:
        sizes = [self._size(kernel.sizes[size.name]) for size in run.kernel.sizes]
        # FX takes a function's name from the function.
        call: Any = functools.partial(run)
        call.__name__, call.__module__ = run.kernel.name, __name__
        inputs = list(map(self._value, kernel.inputs))
        if any(not spec.by_value for spec in run.kernel.inputs):
            results = self._call(call, *inputs, *sizes)
        else:
            out = [self._empty(node) for node in region.outputs]
            results = self._graph.call_function(call, (*inputs, *sizes), {"out": out})
        for place, node in enumerate(region.outputs):
            is_one = len(region.outputs) == 1
            result = results if is_one else self._call(operator.getitem, results, place)
            self._values[node] = result if is_write(node) else self._with_strides(result, node)

    def finish(self) -> Callable[[list[Any]], Any]:
        results = self._module.graph.output_node().args[0]
        self._graph.output(map_arg(results, functools.cache(self._result)))
        module = GraphModule(self._module, self._graph)
        run: Any = functools.partial(module.forward)
        run._boxed_call = True
        return run  # type: ignore[no-any-return]

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Node:
        return self._graph.call_function(function, arguments)

    def _value(self, node: Node) -> Node:
        """A view is made when it is first needed."""
        if node not in self._values:
            self._values[node] = self._copy(node)
        return self._values[node]

    def _copy(self, node: Node) -> Node:
        operands: list[Any] = list(node.args)
        # Each view costs the host a microsecond, and autograd leaves many that undo each other.
        if node.target is aten.t.default and operands[0].target is aten.t.default:
            return self._value(operands[0].args[0])
        while node.target in RESHAPES and operands[0].target in RESHAPES:
            operands[0] = operands[0].args[0]
        arguments = map_arg((tuple(operands), node.kwargs), self._value)
        return self._graph.create_node(node.op, _QUICKER.get(node.target, node.target), *arguments)

    def _result(self, node: Node) -> Node:
        # Autograd forbids changing a view that a compiled function returns.
        value = self._value(node)
        is_new_view = value.target in (torch.reshape, torch.permute, torch.t)
        return self._call(torch.detach, value) if is_new_view else value

    def _size(self, symbol: sympy.Expr) -> Node:
        node, axis = self._sources[symbol]
        if axis is None:
            return self._values[node]
        return self._graph.call_method("size", (self._values[node], axis))

    def _extent(self, extent: int | torch.SymInt) -> int | Node:
        if isinstance(extent, int):
            return extent
        symbols = list(extent.node.expr.free_symbols)
        return self._call(_formula(extent.node.expr, symbols), *map(self._size, symbols))

    def _empty(self, node: Node) -> Node:
        """With no tensor among its inputs, a kernel cannot tell where to make its results."""
        value = node.meta["val"]
        shape = [self._extent(value.shape[axis]) for axis in memory_order(value)]
        placement = {"dtype": value.dtype, "device": value.device}
        return self._graph.call_function(torch.empty, (shape,), placement)

    def _with_strides(self, result: Node, node: Node) -> Node:
        order = memory_order(node.meta["val"])
        if order == sorted(order):
            return result
        return self._call(torch.permute, result, inverse(order))


def _formula(expression: sympy.Expr, symbols: list[sympy.Symbol]) -> Callable[..., int]:
    @functools.lru_cache(maxsize=256)
    def extent(*sizes: int) -> int:
        return int(expression.xreplace(dict(zip(symbols, map(sympy.Integer, sizes), strict=True))))

    return extent
