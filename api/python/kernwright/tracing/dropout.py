"""Dropout as a seed, which PyTorch's generator draws, and elementwise ops that fuse."""

from collections.abc import Sequence
from typing import Any

import torch

_WORD = 2**32 - 1


def _high_and_low(factor: int, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The words of a 32 x 32-bit product. It may wrap in int64, which loses no bit."""
    return ((x * factor) >> 32) & _WORD, (x * factor) & _WORD


def _uniform(seed: torch.Tensor, shape: Sequence[int]) -> torch.Tensor:
    """The language's `random_bits` as floats in [0, 1), for a region that stays with PyTorch.

    The constants are those of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
    """
    index = torch.arange(torch.Size(shape).numel(), device=seed.device)
    a, b, c, d = index & _WORD, index >> 32, torch.zeros_like(index), torch.zeros_like(index)
    low_key, high_key = seed & _WORD, (seed >> 32) & _WORD
    for _ in range(10):
        high_a, low_a = _high_and_low(0xD2511F53, a)
        high_c, low_c = _high_and_low(0xCD9E8D57, c)
        a, b, c, d = high_c ^ b ^ low_key, low_c, high_a ^ d ^ high_key, low_a
        low_key, high_key = (low_key + 0x9E3779B9) & _WORD, (high_key + 0xBB67AE85) & _WORD
    return ((a >> 8).float() * 2.0**-24).reshape(shape)


uniform = torch.library.custom_op(
    "kernwright::uniform",
    _uniform,
    mutates_args=(),
    schema="(Tensor seed, SymInt[] shape) -> Tensor",
)
uniform.register_fake(lambda seed, shape: seed.new_empty(shape, dtype=torch.float32))


def native_dropout(x: torch.Tensor, p: float, train: bool | None) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    if train is False or p == 0:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    seed = torch.randint(2**63 - 1, [1], device=x.device)
    keep = uniform(seed, x.shape) >= p
    return torch.ops.aten.native_dropout_backward(x, keep, 0.0 if p == 1 else 1 / (1 - p)), keep
