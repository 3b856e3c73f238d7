"""Divides a graph into regions, each of which becomes a kernel, and nodes that PyTorch runs.

Nodes are merged along the edges that would carry the most bytes, and then with the other readers of
their operands, wherever that makes no cycle. A region is as large as it can be: how many launches
it takes is the generator's choice. Views belong to no region; each kernel repeats those that it
needs. A region also repeats cheap work of earlier ones where that moves fewer bytes than loading
its result, as for an upcast.
"""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch.fx import Graph, Node

from .nodes import (
    base_of,
    bytes_of,
    has_tag,
    is_elementwise,
    is_tensor,
    is_view,
    is_write,
    operands_of,
    owners_used,
    owners_written,
)
from .ordering import Groups

# Neighbours that share nothing still save a call. Beyond this they had better compile in parallel.
_MOST_JOINED_NODES = 512
_DEEPEST_REPEAT = 12


@dataclass
class Region:
    inputs: list[Node]
    nodes: list[Node]
    # A write among them stands for its source, stored over its destination.
    outputs: list[Node]


def find_steps(graph: Graph, fusible: set[Node]) -> list[Region | Node]:
    """In the order to run them. Only `fusible` nodes are put in regions."""
    return _Divider(graph, fusible).steps()


def _keeps_its_turn(node: Node) -> bool:
    """Random numbers must come in eager's order, and other libraries' ops may have effects."""
    if node.op != "call_function" or node.target is operator.getitem:
        return False
    is_aten = getattr(node.target, "namespace", None) in ("aten", "prims")
    is_number = isinstance(node.meta.get("val"), torch.SymInt | torch.SymFloat | torch.SymBool)
    return has_tag(node, torch.Tag.nondeterministic_seeded) or not (is_aten or is_number)


class _Divider:
    def __init__(self, graph: Graph, fusible: set[Node]) -> None:
        self._fusible = fusible
        self._index = {node: index for index, node in enumerate(graph.nodes)}
        self._computed = {node for node in fusible if not is_view(node)}
        self._overwritten = {owner for node in graph.nodes for owner in owners_written(node)}

    def steps(self) -> list[Region | Node]:
        groups = Groups(self._needs())
        for one, other in self._pairs():
            groups.merge(one, other)

        # From the end, so that each step knows what the later ones load.
        stored = {
            base_of(operand, self._fusible)
            for node in self._index
            if node not in self._fusible
            for operand in node.all_input_nodes
        }
        steps: list[Region | Node] = []
        for members in reversed(self._join_neighbours(groups.in_order())):
            if members[0] not in self._computed:
                steps.append(members[0])
                continue
            outputs = [n for n in members if n in stored or is_write(n)]
            if outputs:
                region = self._region(set(members), outputs, stored)
                stored.update(region.inputs)
                steps.append(region)
        return steps[::-1]

    def _needs(self) -> dict[Node, list[Node]]:
        needs: dict[Node, list[Node]] = {}
        uses: defaultdict[Node, list[Node]] = defaultdict(list)
        changes: dict[Node, Node] = {}
        turn: list[Node] = []
        for node in self._index:
            if node in self._computed:
                needs[node] = [n for n in self._with_views(node) if not self._is_our_view(n)]
            else:
                needs[node] = list(needs if node.op == "output" else node.all_input_nodes)
            if node not in self._fusible and _keeps_its_turn(node):
                needs[node] += turn
                turn = [node]
            if self._is_our_view(node):
                continue
            for owner in owners_used(node) & self._overwritten:
                if owner in changes:
                    needs[node].append(changes[owner])
                if owner in owners_written(node):
                    needs[node] += uses.pop(owner, [])
                    changes[owner] = node
                uses[owner].append(node)
        return needs

    def _is_our_view(self, node: Node) -> bool:
        return node in self._fusible and node not in self._computed

    def _with_views(self, node: Node) -> list[Node]:
        """Its operands, and the operands of those that are views."""
        found = list(node.all_input_nodes)
        for operand in found:
            if self._is_our_view(operand):
                found += operand.all_input_nodes
        return found

    def _pairs(self) -> Iterable[tuple[Node, Node]]:
        """Nodes that would gain from one kernel, the greatest gain first."""
        gains: list[tuple[float, Node, Node]] = []
        readers: defaultdict[Node, list[Node]] = defaultdict(list)
        for node in filter(self._computed.__contains__, self._index):
            for operand in operands_of(node, self._fusible):
                if operand in self._computed:
                    is_part = node.target is operator.getitem
                    gains.append(
                        (float("inf") if is_part else 2 * bytes_of(operand), operand, node)
                    )
                if is_tensor(operand):
                    readers[operand].append(node)
        for operand, nodes in readers.items():
            gains += [(bytes_of(operand), *pair) for pair in itertools.pairwise(nodes)]
        gains.sort(key=lambda gain: -gain[0])
        return [(one, other) for _, one, other in gains]

    def _join_neighbours(self, groups: list[list[Node]]) -> list[list[Node]]:
        joined: list[list[Node]] = []
        for members in groups:
            if self._is_our_view(members[0]):
                continue
            if (
                joined
                and members[0] in self._computed
                and joined[-1][0] in self._computed
                and len(joined[-1]) + len(members) <= _MOST_JOINED_NODES
            ):
                joined[-1] += members
            else:
                joined.append(members)
        return joined

    def _region(self, members: set[Node], outputs: list[Node], stored: set[Node]) -> Region:
        inputs, nodes = self._trace(outputs, members)
        for node in sorted(inputs, key=self._index.__getitem__, reverse=True):
            loads = self._cheapest(node, (inputs | members) - {node}, stored, {}, 0)
            if loads != {node}:
                members = members | self._trace([node], self._computed - loads - members)[1]
                inputs = inputs - {node} | loads
        inputs, nodes = self._trace(outputs, members)
        ordered = sorted(nodes, key=self._index.__getitem__)
        # By first use, so that the layers of a model give the same kernel.
        used = dict.fromkeys(n for node in ordered for n in node.all_input_nodes if n in inputs)
        return Region(list(used), ordered, sorted(outputs, key=self._index.__getitem__))

    def _trace(self, roots: list[Node], members: set[Node]) -> tuple[set[Node], set[Node]]:
        """What the roots load, and what they compute, going back through members and views."""
        inputs: set[Node] = set()
        nodes = set(roots)
        stack = list(roots)
        while stack:
            for operand in stack.pop().all_input_nodes:
                if operand not in members and not self._is_our_view(operand):
                    inputs.add(operand)
                elif operand not in nodes:
                    nodes.add(operand)
                    stack.append(operand)
        return inputs, nodes

    def _cheapest(
        self,
        node: Node,
        free: set[Node],
        stored: set[Node],
        known: dict[Node, set[Node]],
        depth: int,
    ) -> set[Node]:
        """What to load for this value: itself, or what it is computed from."""

        def cost(loads: set[Node]) -> int:
            return sum(
                bytes_of(load) * (2 if load in self._computed and load not in stored else 1)
                for load in loads - free
            )

        if node in known:
            return known[node]
        known[node] = {node}
        if node in free or node not in self._computed or depth == _DEEPEST_REPEAT:
            return known[node]
        operands = operands_of(node, self._fusible)
        if is_elementwise(node) and self._overwritten.isdisjoint(owners_used(node)):
            loads = {
                load for n in operands for load in self._cheapest(n, free, stored, known, depth + 1)
            }
            if cost(loads) < cost({node}):
                known[node] = loads
        return known[node]
