"""What the passes ask about a node of an ATen graph.

A node's example, `meta["val"]`, gives its type, and the strides that it is stored with. Passes
replace examples, so which nodes share memory is read from the graph alone.
"""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Collection
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch.fx import Graph, Node, map_arg
from torch.utils._pytree import tree_leaves

from kernwright.tracing import tensors_of

aten = torch.ops.aten
RESHAPES = (aten.view.default, aten._unsafe_view.default)

# A size that depends on data has no example, and is taken to be as large as a usual one.
_UNKNOWN_EXTENT = 1024


def is_tensor(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.Tensor)


def hint(extent: int | torch.SymInt) -> int:
    """The example's value, without a guard on it."""
    if isinstance(extent, int):
        return extent
    return _UNKNOWN_EXTENT if extent.node.hint is None else int(extent.node.hint)


def bytes_of(node: Node) -> int:
    return sum(
        tensor.element_size()
        * math.prod(hint(n) for n, s in zip(tensor.shape, tensor.stride(), strict=True) if hint(s))
        for tensor in tensors_of(node)
    )


def owner_of(node: Node) -> Node:
    """The node that allocates its memory."""
    while shared := node.all_input_nodes[:1] if is_view(node) else _written_operands(node):
        node = shared[0]
    return node


def owners_used(node: Node) -> set[Node]:
    return set(map(owner_of, node.all_input_nodes))


def owners_written(node: Node) -> set[Node]:
    return set(map(owner_of, _written_operands(node)))


def _written_operands(node: Node) -> list[Node]:
    if not isinstance(node.target, torch._ops.OpOverload) or not node.target._schema.is_mutable:
        return []
    formals = node.target._schema.arguments
    given = dict(zip((formal.name for formal in formals), node.args, strict=False)) | node.kwargs
    written = [given.get(f.name) for f in formals if f.alias_info and f.alias_info.is_write]
    return [leaf for leaf in tree_leaves(written) if isinstance(leaf, Node)]


def is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.all_input_nodes[0])
    return node.target is aten._unsafe_view.default or getattr(node.target, "is_view", False)


def is_write(node: Node) -> bool:
    """The one mutation of a functional graph: an input gets its new value."""
    return node.target is aten.copy_.default


def has_tag(node: Node, tag: torch.Tag) -> bool:
    return tag in getattr(node.target, "tags", ())


def is_elementwise(node: Node) -> bool:
    return is_tensor(node) and (
        has_tag(node, torch.Tag.pointwise)
        or node.target in (aten._to_copy.default, aten.ones_like.default, aten.zeros_like.default)
        or not any(map(is_tensor, node.all_input_nodes))
    )


def base_of(node: Node, fusible: Collection[Node]) -> Node:
    """What a kernel loads or computes to get at this node."""
    while node in fusible and is_view(node):
        node = node.all_input_nodes[0]
    return node


def chain_to(node: Node, views: Collection[object]) -> list[Node]:
    """A value that is none of these views, and those that lead from it to `node`."""
    chain = [node]
    while chain[0].target in views:
        chain.insert(0, chain[0].all_input_nodes[0])
    return chain


def operands_of(node: Node, fusible: Collection[Node]) -> list[Node]:
    return list(dict.fromkeys(base_of(operand, fusible) for operand in node.all_input_nodes))


def emit(graph: Graph, op: Any, *args: Any, **kwargs: Any) -> Node:
    """Adds a call at the graph's insertion point, with the example of its result."""
    node = graph.call_function(op, args, kwargs)
    examples = map_arg((args, kwargs), lambda operand: operand.meta["val"])
    with detect_fake_mode(examples) or contextlib.nullcontext():
        node.meta["val"] = op(*examples[0], **examples[1])
    return node
