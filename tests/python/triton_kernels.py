"""Small Triton kernels, whose arguments can make them wrong."""

import torch
import triton
import triton.language as tl


@triton.jit
def double_kernel(x, y, count, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, 2 * tl.load(x + index, mask=index < count), mask=index < count)


def double_into(x: torch.Tensor, y: torch.Tensor, count: int | None = None) -> torch.Tensor:
    count = x.numel() if count is None else count
    double_kernel[(triton.cdiv(count, 128),)](x, y, count, BLOCK=128)
    return y


def double(x: torch.Tensor) -> torch.Tensor:
    return double_into(x, torch.empty_like(x))


@triton.jit
def sum_kernel(x, total, count, ATOMIC: tl.constexpr, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    part = tl.sum(tl.load(x + index, mask=index < count, other=0))
    if ATOMIC:
        tl.atomic_add(total, part)
    else:
        tl.store(total, tl.load(total) + part)  # races


def line_of(text: str) -> str:
    """As a finding names it."""
    with open(__file__, encoding="utf-8") as source:
        number = next(n for n, line in enumerate(source, 1) if text in line)
    return f"triton_kernels.py:{number}"
