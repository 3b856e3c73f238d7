"""A Triton softmax, verified against PyTorch's. It needs no GPU:

pytest examples/python/test_triton_softmax.py
"""

import torch
import triton
import triton.language as tl

import kernwright


@triton.jit
def softmax_kernel(x, y, cols, limit, BLOCK: tl.constexpr, PADDING: tl.constexpr):  # type: ignore[no-untyped-def]
    start = tl.program_id(0) * cols
    column = tl.arange(0, BLOCK)
    mask = column < limit
    scores = tl.load(x + start + column, mask=mask, other=PADDING)
    weights = tl.exp(scores - tl.max(scores, axis=0))
    tl.store(y + start + column, weights / tl.sum(weights, axis=0), mask=mask)


def softmax(x: torch.Tensor, padding: float = -float("inf"), excess: int = 0) -> torch.Tensor:
    assert x.is_cuda
    rows, cols = x.shape
    y = torch.empty_like(x)
    softmax_kernel[(rows,)](x, y, cols, cols + excess, triton.next_power_of_2(cols), padding)
    return y


SPEC = kernwright.trace(lambda x: torch.softmax(x, dim=-1), torch.empty(8, 1000))


def test_softmax() -> None:
    assert kernwright.verify(SPEC, softmax)


def test_a_wrong_padding_value_fails() -> None:
    # Random inputs never show this one: exp(-10000) is 0.
    result = kernwright.verify(SPEC, lambda x: softmax(x, padding=-1e4))
    print(result)
    assert result.status == "fail"


def test_a_wrong_mask_fails() -> None:
    result = kernwright.verify(SPEC, lambda x: softmax(x, excess=1))
    print(result)
    assert result.status == "fail"
