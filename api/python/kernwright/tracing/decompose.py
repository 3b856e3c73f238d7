"""The ops that are rewritten as other ATen ops before they are translated.

Most ops are translated whole, which is quicker to trace and rounds as eager does.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import get_decompositions

from .dropout import native_dropout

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
# In parts, a cross-entropy keeps its logits for the backward pass, and never stores their logarithms.
_FOR_TRAINING = "_log_softmax _log_softmax_backward_data nll_loss_backward"


@functools.cache
def _pytorchs(names: str) -> Table:
    return dict(get_decompositions([getattr(torch.ops.aten, name) for name in names.split()]))


def exact_decompositions() -> Table:
    """Those for a specification, which has no random numbers and is bounded op by op."""
    return dict(_pytorchs(_BY_PYTORCH))


def decompositions() -> Table:
    """The table for `make_fx` and `aot_autograd`."""
    dropout = {torch.ops.aten.native_dropout.default: native_dropout}
    return {**exact_decompositions(), **_pytorchs(_FOR_TRAINING), **dropout}
