"""Turns `c + a @ b` into a product that accumulates into `c`, where nothing else needs `c`.

The product is bound by arithmetic, so it reads `c` almost for nothing, and its own result never
goes through memory. That serves residual connections, and the gradients of an input of several
layers.
"""

from __future__ import annotations

from collections.abc import Callable

from torch.fx import Graph, Node

from .nodes import (
    RESHAPES,
    aten,
    bytes_of,
    chain_to,
    emit,
    is_tensor,
    is_view,
    owner_of,
    owners_used,
    owners_written,
)
from .strides import have_same_type, is_row_major

# Below this the launch that adds costs more than its traffic, and it is usually needed anyway.
SMALLEST_BYTES = 4 << 20

_PRODUCTS = (aten.mm.default, aten.addmm.default, aten.addmm_.default)


def accumulate_in_products(is_fusible: Callable[[Node], bool], graph: Graph) -> None:
    accumulator = _Accumulator(is_fusible, graph)
    for node in list(graph.nodes):
        if node.target is aten.add.Tensor and _adds_like_tensors(node):
            accumulator.visit(node)


def _adds_like_tensors(add: Node) -> bool:
    if add.kwargs or len(add.all_input_nodes) != 2 or not all(map(is_tensor, add.all_input_nodes)):
        return False
    values = [node.meta["val"] for node in (add, *add.all_input_nodes)]
    return bytes_of(add) >= SMALLEST_BYTES and all(
        have_same_type(value, values[0]) and is_row_major(value) for value in values
    )


class _Accumulator:
    def __init__(self, is_fusible: Callable[[Node], bool], graph: Graph) -> None:
        self._is_fusible = is_fusible
        self._place = {node: index for index, node in enumerate(graph.nodes)}
        self._last_use = {
            o: place for node, place in self._place.items() for o in owners_used(node)
        }
        self._overwritten = {owner for node in graph.nodes for owner in owners_written(node)}

    def visit(self, add: Node) -> None:
        # The later product takes the earlier, which then need not wait.
        first, second = sorted(add.all_input_nodes, key=self._place.__getitem__)
        for addend, term in ((first, second), (second, first)):
            total, chain = chain_to(addend, RESHAPES)[0], chain_to(term, RESHAPES)
            if self._can_move(chain, total) and self._can_overwrite(total, chain[0], add):
                return self._accumulate(total, chain, add)
        return None

    def _can_move(self, chain: list[Node], total: Node) -> bool:
        product = chain[0]
        return (
            product.target is aten.mm.default
            and isinstance(product.meta["val"].shape[1], int)
            and all(len(node.users) == 1 for node in chain)
            and owners_used(product).isdisjoint(self._overwritten | {owner_of(total)})
        )

    def _can_overwrite(self, total: Node, product: Node, add: Node) -> bool:
        if self._last_use[owner_of(total)] > self._place[add]:
            return False
        if total.target in _PRODUCTS:
            return True
        # What we compute must come before the product anyway, or it would fuse with the addition.
        is_ours = self._is_fusible(total) and not is_view(total)
        return is_ours and is_row_major(total.meta["val"]) and self._leads_to(total, product)

    def _leads_to(self, source: Node, node: Node) -> bool:
        found, stack = set(), [source]
        while stack:
            for user in stack.pop().users:
                if user not in found and self._place[user] <= self._place[node]:
                    found.add(user)
                    stack.append(user)
        return node in found

    def _accumulate(self, total: Node, chain: list[Node], add: Node) -> None:
        graph, product = add.graph, chain[0]
        with graph.inserting_before(add):
            added = [emit(graph, aten.view.default, total, [-1, product.meta["val"].shape[1]])]
            added.append(emit(graph, aten.addmm_.default, added[0], *product.args))
            added[1].meta["stack_trace"] = product.meta.get("stack_trace")
            for reshape in chain[1:]:
                added.append(emit(graph, reshape.target, added[-1], *reshape.args[1:]))
        self._place.update(dict.fromkeys(added, self._place[add]))
        for owner in owners_used(product):
            self._last_use[owner] = max(self._last_use[owner], self._place[add])
        self._last_use[owner_of(total)] = self._last_use.get(add, 0)
        self._overwritten.add(owner_of(total))
        add.replace_all_uses_with(added[-1])
        for node in (add, *reversed(chain)):
            graph.erase_node(node)
