"""Groups of nodes that stay in a topological order as they are merged."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping

from torch.fx import Node


class Groups:
    """Merges two groups unless a path through a third joins them.

    Each group has a place in a topological order, so the search for such a path looks only between
    the two. What it finds there then moves in front of the merged group or behind it (Pearce and
    Kelly, 2006). A group is named by one of its nodes.
    """

    def __init__(self, needs: Mapping[Node, Iterable[Node]]) -> None:
        """`needs` lists every node in a topological order, with those that must come before it."""
        self._index = {node: index for index, node in enumerate(needs)}
        self._place = dict(self._index)
        self._name = {node: node for node in needs}
        self._members = {node: [node] for node in needs}
        self._before = {node: set(earlier) for node, earlier in needs.items()}
        self._after: dict[Node, set[Node]] = {node: set() for node in needs}
        for node, earlier in self._before.items():
            for other in earlier:
                self._after[other].add(node)

    def merge(self, one: Node, other: Node) -> None:
        first, last = sorted((self._name[one], self._name[other]), key=self._place.__getitem__)
        if first is last:
            return
        behind = self._reach(first, self._after, last)
        if any(last in self._after[group] for group in behind):
            return
        ahead = self._reach(last, self._before, first)
        places = sorted(self._place[group] for group in (*ahead, first, last, *behind))
        kept, gone = sorted((first, last), key=lambda group: -len(self._members[group]))
        del places[len(ahead) + 1]
        self._place.update(zip((*ahead, kept, *behind), places, strict=True))
        self._absorb(kept, gone)

    def in_order(self) -> list[list[Node]]:
        """As near to the nodes' own order as the merges allow."""
        start = {name: min(map(self._index.__getitem__, m)) for name, m in self._members.items()}
        waiting = {name: len(self._before[name]) for name in self._members}
        ready = [(start[name], name) for name, count in waiting.items() if count == 0]
        heapq.heapify(ready)
        order = []
        while ready:
            _, name = heapq.heappop(ready)
            order.append(sorted(self._members[name], key=self._index.__getitem__))
            for later in self._after[name]:
                waiting[later] -= 1
                if waiting[later] == 0:
                    heapq.heappush(ready, (start[later], later))
        return order

    def _reach(self, start: Node, edges: dict[Node, set[Node]], end: Node) -> list[Node]:
        """The groups between the two that the edges lead to from `start`, in order."""
        low, high = sorted((self._place[start], self._place[end]))
        found: set[Node] = set()
        stack = [start]
        while stack:
            for group in edges[stack.pop()] - found:
                if low < self._place[group] < high:
                    found.add(group)
                    stack.append(group)
        return sorted(found, key=self._place.__getitem__)

    def _absorb(self, kept: Node, gone: Node) -> None:
        self._name.update(dict.fromkeys(self._members[gone], kept))
        self._members[kept] += self._members.pop(gone)
        for edges, reverse in ((self._before, self._after), (self._after, self._before)):
            for group in edges.pop(gone):
                reverse[group].discard(gone)
                if group is not kept:
                    reverse[group].add(kept)
                    edges[kept].add(group)
