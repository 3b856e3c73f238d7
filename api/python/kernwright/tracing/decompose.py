"""The ops that are rewritten as other ATen ops before they are translated.

Most ops are translated whole, which is quicker to trace and rounds as eager does.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import get_decompositions

from .dropout import native_dropout
from .dtypes import HALVES

aten = torch.ops.aten

Table = dict[Any, Callable[..., Any]]

# PyTorch's own decompositions of these lead to ops that have lowerings.
_BY_PYTORCH = """
    addr block_diag channel_shuffle diag_embed dist heaviside
    im2col linalg_cross logit_backward narrow_copy norm pixel_shuffle pixel_unshuffle
    reflection_pad1d reflection_pad2d reflection_pad3d renorm replication_pad1d replication_pad2d
    replication_pad3d rot90 soft_margin_loss soft_margin_loss_backward special_entr trace
    upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d
    _upsample_nearest_exact2d _upsample_nearest_exact3d upsample_linear1d upsample_bilinear2d
    upsample_trilinear3d _weight_norm_interface reflection_pad1d_backward reflection_pad2d_backward
    reflection_pad3d_backward _unsafe_masked_index _chunk_cat
"""
# In parts, a softmax can be worked out again from its scores and two numbers for each row.
_FOR_TRAINING = """
    _log_softmax _log_softmax_backward_data nll_loss_backward _softmax _safe_softmax
    _softmax_backward_data
"""


_FOREACH = """
    abs add addcdiv addcmul ceil clamp_max clamp_min copy cos div erf exp expm1 floor frac lerp log
    log1p log2 max maximum minimum mul neg norm pow reciprocal round rsqrt sigmoid sign sin sqrt sub
    tanh trunc zero
"""
_NORMS = """
    native_layer_norm native_group_norm _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training
"""


def _for_each(name: str, *arguments: Any, **options: Any) -> Any:
    """An optimiser's op on lists, as that op on each of their tensors."""
    if name in ("addcmul", "addcdiv") and any(map(torch.is_tensor, arguments)):
        return NotImplemented
    count = next(len(x) for x in arguments if isinstance(x, list | tuple))
    columns = [x if isinstance(x, list | tuple) else [x] * count for x in arguments]
    spelt_otherwise: Table = {
        "addcdiv": lambda x, a, b, value=1: torch.addcdiv(x, a, b, value=value),
        "addcmul": lambda x, a, b, value=1: torch.addcmul(x, a, b, value=value),
        "maximum": torch.clamp_min,
        "minimum": torch.clamp_max,
        "norm": lambda x, order=2, dtype=None: torch.linalg.vector_norm(x, order, dtype=dtype),
    }
    op = spelt_otherwise.get(name) or getattr(aten, name)
    return [op(*row, **options) for row in zip(*columns, strict=True)]


def _with_wide_statistics(op: Any, x: torch.Tensor, *rest: Any) -> Any:
    """Beside f32 weights the CPU keeps a norm's statistics in f32, and fake tensors do not."""
    is_mixed = x.dtype in HALVES and any(getattr(y, "dtype", None) == torch.float32 for y in rest)
    if x.device.type != "cpu" or not is_mixed:
        return NotImplemented
    y, *statistics = op(x.float(), *rest)
    return y.to(x.dtype), *statistics


def _pytorchs(names: str) -> Table:
    return dict(get_decompositions([getattr(aten, name) for name in names.split()]))


@functools.cache
def exact_decompositions() -> Table:
    """Those for a specification, which has no random numbers and is bounded op by op."""
    table = _pytorchs(_BY_PYTORCH)
    for name in _FOREACH.split():
        packet = getattr(aten, f"_foreach_{name}")
        for op in (getattr(packet, overload) for overload in packet.overloads()):
            if not op._schema.is_mutable:
                table[op] = functools.partial(_for_each, name)
    for op in (getattr(aten, name).default for name in _NORMS.split()):
        table[op] = functools.partial(_with_wide_statistics, op)
    return table


def decompositions() -> Table:
    """The table for `make_fx` and `aot_autograd`."""
    table = exact_decompositions() | _pytorchs(_FOR_TRAINING)
    table[aten.native_dropout.default] = native_dropout
    return table
