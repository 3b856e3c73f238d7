"""Which nodes our kernels can take."""

from __future__ import annotations

import operator

from torch.fx import Node

from kernwright.tracing import tensors_of, why_unsupported

from .nodes import aten, hint, is_view, is_write
from .options import Options
from .strides import have_same_type, is_dense, is_row_major

# What they give depends on how their operand is stored, which a kernel does not keep.
_SEE_STORAGE = (
    aten.as_strided.default,
    aten.as_strided_scatter.default,
    aten._reshape_alias.default,
)


def why_fallback(node: Node, options: Options) -> str | None:
    """Why PyTorch must run a call. None if a kernel of ours can."""
    if node.target is operator.getitem:
        return why_fallback(node.all_input_nodes[0], options)
    if is_write(node):
        return _why_no_write(node, options)
    if node.target in _SEE_STORAGE:
        return "it depends on how a tensor is stored"
    if reason := why_unsupported(node) or why_not_there(node, options):
        return reason
    filled = [y for y in tensors_of(node) if hint(y.numel())]
    has_gaps = any(not is_dense(y) or hint(y.storage_offset()) != 0 for y in filled)
    if has_gaps and not is_view(node) and any(map(_sees_strides, node.users)):
        return "its result must have gaps"
    return None


def _sees_strides(node: Node) -> bool:
    is_part = node.target is operator.getitem
    return node.op == "output" or is_part or is_view(node) or node.target in _SEE_STORAGE


def why_not_there(node: Node, options: Options) -> str | None:
    for tensor in tensors_of(node):
        if tensor.device.type != "cuda" and (tensor.device.type != "cpu" or not options.device):
            return f"it runs on the device '{tensor.device}'"
    return None


def _why_no_write(node: Node, options: Options) -> str | None:
    if len(node.all_input_nodes) != 2 or node.all_input_nodes[0].op != "placeholder":
        return "it writes to no input"
    old, new = (operand.meta["val"] for operand in node.all_input_nodes)
    if not have_same_type(old, new):
        return "it converts what it copies"
    if not is_row_major(old):
        return "it writes to a tensor that is not contiguous"
    if node.users:
        return "its result is used"
    return why_fallback(node.all_input_nodes[1], options) and "it copies a result of PyTorch's"
