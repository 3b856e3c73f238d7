"""Saves a bit for each element of a ReLU, so that its backward pass need not read the tensor.

The eight elements of a byte lie along an outer axis. A thread then still works on whole vectors,
and packing is a short reduction in the launch that stores the tensor.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

import torch
from torch.fx import Node

from .nodes import aten, bytes_of, emit, is_elementwise, is_view
from .saved import Saved
from .strides import inverse, memory_order

# A smaller tensor costs little more than its launch.
SMALLEST_BYTES = 16 << 20
_BITS = 8
_BATCH_NORMS = (aten._native_batch_norm_legit_functional, aten._native_batch_norm_legit_no_training)


def pack_masks(is_fusible: Callable[[Node], bool], saved: Saved) -> None:
    for node, given in list(saved.inputs.items()):
        tests = [user for user in given.users if is_fusible(user)]
        axis = _axis_to_pack(node.meta["val"])
        if (
            axis is None
            or bytes_of(node) < SMALLEST_BYTES
            or not all(_only_tests(user, given) for user in tests)
            or len({test.args[2] for test in tests}) != 1
            or not _can_pack_as_it_is_made(node, is_fusible)
        ):
            continue
        with saved.forward.inserting_before(node.next):
            bits = _pack(node, tests[0].args[2], axis)
        bits = saved.add(bits, beside=node)
        for test in tests:
            with saved.backward.inserting_before(test):
                mask = _unpack(bits, node.meta["val"], axis)
                masked = emit(saved.backward, aten.masked_fill.Scalar, test.args[0], mask, 0)
            masked.meta.update(test.meta)
            test.replace_all_uses_with(masked)
            saved.backward.erase_node(test)
        if not given.users:
            saved.drop(node)


def _only_tests(user: Node, given: Node) -> bool:
    return (
        user.target is aten.threshold_backward.default
        and user.args[0] is not given
        and isinstance(user.args[2], int | float)
        and user.all_input_nodes[0].meta["val"].dtype == given.meta["val"].dtype
    )


def _axis_to_pack(value: torch.Tensor) -> int | None:
    """Its place in memory order. The innermost leaves the readers of a byte nearest in time."""
    if not all(isinstance(extent, int) for extent in value.shape):
        return None
    extents = [value.shape[axis] for axis in memory_order(value)]
    return max((i for i, n in enumerate(extents[:-1]) if n % _BITS == 0), default=None)


def _can_pack_as_it_is_made(node: Node, is_fusible: Callable[[Node], bool]) -> bool:
    """Not in a launch that reduces rows. A batch norm's rows are so long that it takes several."""
    found = [node]
    for value in found:
        if getattr(value.target, "overloadpacket", None) in _BATCH_NORMS:
            continue
        if not (value.target is operator.getitem or is_view(value) or is_elementwise(value)):
            return False
        # What PyTorch reads too is in memory.
        found += [
            operand
            for operand in value.all_input_nodes
            if operand not in found
            and is_fusible(operand)
            and all(is_fusible(user) or user.op == "output" for user in operand.users)
        ]
    return is_fusible(node) and not is_view(node)


def _bit_values(like: Node, rank_after: int) -> Node:
    call = partial(emit, like.graph)
    device = like.meta["val"].device
    places = call(aten.arange.default, _BITS, dtype=torch.uint8, device=device)
    values = call(aten.bitwise_left_shift.Tensor, call(aten.ones_like.default, places), places)
    return call(aten.view.default, values, [_BITS] + [1] * rank_after)


def _pack(node: Node, threshold: object, axis: int) -> Node:
    call = partial(emit, node.graph)
    order = memory_order(node.meta["val"])
    shape = [node.meta["val"].shape[i] for i in order]
    shape[axis : axis + 1] = shape[axis] // _BITS, _BITS
    mask = call(aten.le.Scalar, call(aten.permute.default, node, order), threshold)
    # A sum of integers would be in 64 bits.
    values = call(
        aten._to_copy.default, _bit_values(node, len(order) - 1 - axis), dtype=torch.float32
    )
    zero = call(aten.zeros_like.default, values)
    terms = call(aten.where.self, call(aten.view.default, mask, shape), values, zero)
    total = call(aten.sum.dim_IntList, terms, [axis + 1], True)
    whole = call(aten._to_copy.default, total, dtype=torch.int32)
    return call(aten._to_copy.default, whole, dtype=torch.uint8)


def _unpack(bits: Node, like: torch.Tensor, axis: int) -> Node:
    call = partial(emit, bits.graph)
    order = memory_order(like)
    chosen = call(aten.bitwise_and.Tensor, bits, _bit_values(bits, len(order) - 1 - axis))
    mask = call(aten.view.default, call(aten.ne.Scalar, chosen, 0), [like.shape[i] for i in order])
    return call(aten.permute.default, mask, inverse(order))
