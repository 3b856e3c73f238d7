"""Lets a 16-bit product write f32 itself, where its result is only upcast and returned.

Under autocast that is every weight's gradient.
"""

from __future__ import annotations

import torch
from torch.fx import Graph, Node

from .nodes import RESHAPES, aten, chain_to, emit, is_view
from .strides import memory_order

_REARRANGE = (aten.t.default, aten.permute.default, *RESHAPES)


def widen_products(graph: Graph) -> None:
    for cast in graph.find_nodes(op="call_function", target=aten._to_copy.default):
        chain = chain_to(cast.all_input_nodes[0], _REARRANGE)
        if not _is_only_upcast(chain, cast):
            continue
        with graph.inserting_before(chain[0]):
            wide = emit(graph, aten.mm.dtype, *chain[0].args, torch.float32)
        wide.meta["stack_trace"] = chain[0].meta.get("stack_trace")
        with graph.inserting_before(cast):
            for view in chain[1:]:
                wide = emit(graph, view.target, wide, *view.args[1:], **view.kwargs)
        cast.replace_all_uses_with(wide)
        for node in (cast, *reversed(chain)):
            graph.erase_node(node)


def _is_only_upcast(chain: list[Node], cast: Node) -> bool:
    if chain[0].target is not aten.mm.default or any(len(node.users) != 1 for node in chain):
        return False
    narrow, wide = chain[-1].meta["val"], cast.meta["val"]
    return (
        # PyTorch has the op only there.
        narrow.is_cuda
        and wide.device == narrow.device
        and narrow.dtype in (torch.float16, torch.bfloat16)
        and wide.dtype == torch.float32
        and memory_order(narrow) == memory_order(wide)
        and _is_only_returned(cast)
    )


def _is_only_returned(node: Node) -> bool:
    return all(u.op == "output" or (is_view(u) and _is_only_returned(u)) for u in node.users)
