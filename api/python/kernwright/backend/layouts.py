"""Keeps the images around convolutions channels-last, as cuDNN's fast kernels need them.

A kernel of ours reads and writes any layout, so the pass only changes the strides that a value is
stored with, and adds a copy where that cannot be done. What PyTorch's other ops and the caller see
keeps eager's strides.
"""

from __future__ import annotations

import operator
from collections.abc import Callable

import torch
from torch.fx import Graph, Node, map_arg

from .nodes import aten, is_tensor, is_view, is_write
from .saved import Saved
from .strides import inverse, is_dense, memory_order

_IMAGES: dict[object, int] = {aten.convolution.default: 2, aten.convolution_backward.default: 3}
_CHANNELS_LAST = [0, 2, 3, 1]
_KEEP_AXES = (aten.permute.default, aten.transpose.int, aten.slice.Tensor, aten.alias.default)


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


def _laid_out(value: torch.Tensor, order: list[int]) -> torch.Tensor:
    dense = value.new_empty([value.shape[axis] for axis in order])
    return dense.permute(inverse(order))


def _is_channels_last(value: torch.Tensor | None) -> bool:
    if value is None or not is_dense(value):
        return False
    return memory_order(value) == memory_order(_laid_out(value, _CHANNELS_LAST))


class _Layouts:
    def __init__(self, is_fusible: Callable[[Node], bool], saved: dict[Node, Node]) -> None:
        self._is_fusible = is_fusible
        self._saved = saved
        # Examples with the new strides. None for a view that may have none, such as a reshape.
        self._moved: dict[Node, torch.Tensor | None] = {}
        self._copies: dict[Node, Node] = {}

    def visit(self, node: Node) -> None:
        if _is_convolution(node):
            for place in range(_IMAGES[node.target]):
                node.update_arg(place, self._as_operand(node.args[place]))
            for result in filter(_is_image, [node] if is_tensor(node) else list(node.users)):
                self._as_result(result)
        elif is_view(node) and node.all_input_nodes[0] in self._moved:
            self._follow_view(node)
        elif _is_image(node) and node not in self._moved:
            source = node.all_input_nodes[0] if node.target is operator.getitem else node
            moved = [self._moved.get(operand) for operand in source.all_input_nodes]
            lead = next((value for value in moved if value is not None), None)
            if lead is not None and self._may_change(node):
                self._change(node, memory_order(lead))

    def _follow_view(self, node: Node) -> None:
        moved = self._moved[node.all_input_nodes[0]]
        self._moved[node] = None
        if moved is not None and node.target in _KEEP_AXES:
            rest = map_arg(node.args[1:], lambda size: size.meta["val"])
            self._moved[node] = node.target(moved, *rest)

    def _as_operand(self, node: object) -> Node:
        assert isinstance(node, Node)
        if self._may_change(node):
            self._change(node, _CHANNELS_LAST)
            return node
        if _is_channels_last(self._moved.get(node, node.meta["val"])):
            return node
        if node not in self._copies:
            self._copies[node] = _copy(node, _laid_out(node.meta["val"], _CHANNELS_LAST))
        return self._copies[node]

    def _as_result(self, node: Node) -> None:
        if _is_channels_last(node.meta["val"]):
            return
        if not self._takes_any_strides(node):
            copy = _copy(node, node.meta["val"])
            node.replace_all_uses_with(copy, lambda user: user is not copy)
            self._saved.pop(node, None)
        self._change(node, _CHANNELS_LAST)

    def _may_change(self, node: Node) -> bool:
        is_stored_by_us = self._is_fusible(node) and not is_view(node) and not is_write(node)
        return is_stored_by_us and self._takes_any_strides(node)

    def _takes_any_strides(self, node: Node) -> bool:
        def takes(user: Node) -> bool:
            if user.op == "output":
                return node in self._saved and self._takes_any_strides(self._saved[node])
            if _is_convolution(user) or is_write(user):
                return True
            return self._is_fusible(user) and (not is_view(user) or self._takes_any_strides(user))

        return all(map(takes, node.users))

    def _change(self, node: Node, order: list[int]) -> None:
        value = _laid_out(node.meta["val"], order)
        if memory_order(value) != memory_order(node.meta["val"]):
            for same in (node, self._saved.get(node, node)):
                self._moved[same] = same.meta["val"] = value


def _copy(node: Node, value: torch.Tensor) -> Node:
    """A kernel gives it the strides of `value`."""
    anchor = node
    while anchor.next.op == "placeholder":
        anchor = anchor.next
    with node.graph.inserting_after(anchor):
        copy = node.graph.call_function(aten.clone.default, (node,))
    copy.meta["val"] = value
    return copy
