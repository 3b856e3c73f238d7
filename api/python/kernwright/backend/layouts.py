"""Keeps the images around convolutions channels-last, as cuDNN's fast kernels need them.

A kernel of ours reads and writes any layout, so the pass only changes the strides that a value is
stored with, and adds a copy where that cannot be done. What PyTorch's other ops and the caller see
keeps eager's strides.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch.fx import Graph, Node

from .nodes import aten, is_tensor, is_view, is_write, mutates
from .saved import Saved
from .strides import is_dense, memory_order

_IMAGES = {aten.convolution.default: 2, aten.convolution_backward.default: 3}


def use_channels_last(is_fusible: Callable[[Node], bool], graphs: Graph | Saved) -> None:
    if isinstance(graphs, Graph):
        nodes, saved = list(graphs.nodes), {}
    else:
        nodes = [*graphs.forward.nodes, *graphs.backward.nodes]
        saved = {
            node: given
            for node, given in graphs.inputs.items()
            if node not in graphs.returned and not is_view(node)
        }
    layouts = _Layouts(is_fusible, saved)
    for node in nodes:
        layouts.visit(node)


def _is_image(node: object) -> bool:
    return isinstance(node, Node) and is_tensor(node) and node.meta["val"].dim() == 4


def _is_convolution(node: Node) -> bool:
    return node.target in _IMAGES and _is_image(node.args[0])


def _channels_last(value: torch.Tensor) -> torch.Tensor:
    return torch.empty_like(value, memory_format=torch.channels_last)


def _is_channels_last(node: Node) -> bool:
    value = node.meta["val"]
    return is_dense(value) and memory_order(value) == memory_order(_channels_last(value))


class _Layouts:
    def __init__(self, is_fusible: Callable[[Node], bool], saved: dict[Node, Node]) -> None:
        self._is_fusible = is_fusible
        self._saved = saved
        self._changed: set[Node] = set()
        self._copies: dict[Node, Node] = {}

    def visit(self, node: Node) -> None:
        if _is_convolution(node):
            for place in range(_IMAGES[node.target]):
                node.update_arg(place, self._as_operand(node.args[place]))
            for result in filter(_is_image, [node] if is_tensor(node) else list(node.users)):
                self._as_result(result)
        elif not self._changed.isdisjoint(node.all_input_nodes):
            if is_view(node):
                self._changed.add(node)
            elif self._may_change(node):
                self._change(node)

    def _as_operand(self, node: object) -> Node:
        assert isinstance(node, Node)
        # A view of a changed value has no strides until it is stored.
        if _is_channels_last(node) and not (node in self._changed and is_view(node)):
            return node
        if self._may_change(node):
            self._change(node)
            return node
        if node not in self._copies:
            self._copies[node] = self._copy(node, _channels_last(node.meta["val"]))
        return self._copies[node]

    def _as_result(self, node: Node) -> None:
        if _is_channels_last(node):
            return
        if not self._takes_any_strides(node):
            copy = self._copy(node, node.meta["val"])
            node.replace_all_uses_with(copy, lambda user: user is not copy)
            self._saved.pop(node, None)
        self._change(node)

    def _may_change(self, node: Node) -> bool:
        is_stored_by_us = _is_image(node) and self._is_fusible(node) and not is_view(node)
        return is_stored_by_us and not mutates(node) and self._takes_any_strides(node)

    def _takes_any_strides(self, node: Node) -> bool:
        def takes(user: Node) -> bool:
            if user.op == "output":
                return node in self._saved and self._takes_any_strides(self._saved[node])
            if _is_convolution(user) or is_write(user):
                return True
            return self._is_fusible(user) and (not is_view(user) or self._takes_any_strides(user))

        return all(map(takes, node.users))

    def _change(self, node: Node) -> None:
        for same in (node, self._saved.get(node, node)):
            same.meta["val"] = _channels_last(same.meta["val"])
            self._changed.add(same)

    def _copy(self, node: Node, value: torch.Tensor) -> Node:
        """A kernel gives it the strides of `value`."""
        anchor = node
        while anchor.next.op == "placeholder":
            anchor = anchor.next
        with node.graph.inserting_after(anchor):
            copy = node.graph.call_function(aten.clone.default, (node,))
        copy.meta["val"] = value
        return copy
