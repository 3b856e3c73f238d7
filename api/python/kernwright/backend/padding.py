"""Pads 16-bit matrix products whose rows are no multiple of 16 bytes, as with 50,257 words.

cuBLAS has only slow kernels for those. The pads fuse into the kernels that make the operands, and
the slice of the result into those that read it.
"""

from __future__ import annotations

import math

import torch
from torch.fx import Graph, Node

from .nodes import aten, emit, hint
from .options import Options
from .strides import memory_order
from .support import why_not_there

_MULTIPLE = 8
# How many slow multiply-adds lose as much time as the copy of an element takes, and a launch.
_WORTH_A_COPY = 200
_WORTH_A_LAUNCH = 1 << 28

_PRODUCTS = (aten.mm.default, aten.addmm.default, aten.bmm.default)


def pad_products(options: Options, graph: Graph) -> None:
    padder = _Padder(graph)
    for node in list(graph.nodes):
        if node.target in _PRODUCTS and node.meta["val"].dtype in (torch.float16, torch.bfloat16):
            margins = _margins(node)
            if any(margins) and _pays(node, margins) and not why_not_there(node, options):
                padder.replace(node, *margins)


def _operands(product: Node) -> list[Node]:
    return [operand for operand in product.args if isinstance(operand, Node)]


def _margins(product: Node) -> tuple[int, int, int]:
    """For m, k and n. Only an extent that is innermost in some matrix needs one."""
    a, b = (operand.meta["val"] for operand in _operands(product)[-2:])
    is_transposed = [memory_order(x)[-1] != x.dim() - 1 for x in (a, b)]
    matters = is_transposed[0], is_transposed[1] or not is_transposed[0], True
    m, k, n = (
        -extent % _MULTIPLE if needed and isinstance(extent, int) else 0
        for extent, needed in zip((*a.shape[-2:], b.shape[-1]), matters, strict=True)
    )
    return m, k, n


def _pays(product: Node, margins: tuple[int, int, int]) -> bool:
    a, b = (operand.meta["val"] for operand in _operands(product)[-2:])
    *batches, m, k, n = map(hint, (*a.shape, b.shape[-1]))
    pads_m, pads_k, pads_n = map(bool, margins)
    copied = m * k * (pads_m or pads_k) + k * n * (pads_k or pads_n)
    return math.prod(batches) * (m * k * n - _WORTH_A_COPY * copied) >= _WORTH_A_LAUNCH


class _Padder:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._padded: dict[tuple[Node, int, int], Node] = {}

    def replace(self, product: Node, m: int, k: int, n: int) -> None:
        *bias, a, b = _operands(product)
        with self._graph.inserting_before(product):
            operands = [self._pad_bias(x, m, n) for x in bias]
            operands += self._pad(a, m, k), self._pad(b, k, n)
            result = emit(self._graph, product.target, *operands, **product.kwargs)
            result.meta = product.meta | {"val": result.meta["val"]}
            for axis, margin in ((-2, m), (-1, n)):
                if margin:
                    result = emit(self._graph, aten.slice.Tensor, result, axis, 0, -margin)
            if m or n:
                layout = torch.contiguous_format
                result = emit(self._graph, aten.clone.default, result, memory_format=layout)
        product.replace_all_uses_with(result)
        self._graph.erase_node(product)

    def _pad_bias(self, bias: Node, rows: int, columns: int) -> Node:
        shape = bias.meta["val"].shape
        margins = [
            margin * (hint(n) != 1) for n, margin in zip(shape[::-1], (columns, rows), strict=False)
        ]
        ends = [end for margin in margins for end in (0, margin)]
        return emit(self._graph, aten.constant_pad_nd.default, bias, ends) if any(ends) else bias

    def _pad(self, matrix: Node, rows: int, columns: int) -> Node:
        """Below a transpose, so that the products of a backward pass share it."""
        if not rows and not columns:
            return matrix
        if matrix.target is aten.t.default:
            return emit(
                self._graph, aten.t.default, self._pad(matrix.all_input_nodes[0], columns, rows)
            )
        if (matrix, rows, columns) not in self._padded:
            ends = [0, columns, 0, rows]
            self._padded[matrix, rows, columns] = emit(
                self._graph, aten.constant_pad_nd.default, matrix, ends
            )
        return self._padded[matrix, rows, columns]
