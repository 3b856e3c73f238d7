"""Merges equal views and elementwise ops, such as autocast's casts of one tensor for three layers.

PyTorch's own pass imports all of Inductor, which takes a sixth of our cold compile.
"""

from __future__ import annotations

import torch
from torch.fx import Graph, Node

from .nodes import has_tag, is_elementwise, is_view, owner_of, owners_used, owners_written


def merge_twins(graph: Graph) -> None:
    # The caller may change one result and not the other.
    returned = owners_used(graph.output_node())
    firsts: dict[tuple[object, str], Node] = {}
    for node in list(graph.nodes):
        if owners_written(node):
            firsts.clear()
        elif _is_pure(node) and owner_of(node) not in returned:
            # As text, 1 differs from 1.0, and 0.0 from -0.0.
            first = firsts.setdefault((node.target, repr((node.args, node.kwargs))), node)
            if first is not node:
                node.replace_all_uses_with(first)
                graph.erase_node(node)


def _is_pure(node: Node) -> bool:
    return (
        getattr(node.target, "namespace", None) == "aten"
        and (is_view(node) or is_elementwise(node))
        and not has_tag(node, torch.Tag.nondeterministic_seeded)
    )
