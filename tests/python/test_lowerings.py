"""That translated ops mean what eager's do. benchmarks/opinfo.py has the long list."""

import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close

import kernwright
from kernwright.backend import explain
from kernwright.tracing import Translator, decompositions, why_unsupported
from kernwright.tracing.lowerings import LOWERINGS

EDGES = [0.0, -0.0, 1, -1, 0.3, -7.5, 1e-20, 88.9, 470, 61440, -3e38, math.inf, -math.inf, math.nan]


def check(function: Any, *inputs: Tensor, **tolerances: Any) -> None:
    kernel = kernwright.trace(function, *inputs)
    got = kernwright.compile(kernel, device="emulator")(*inputs)
    assert_close(got, function(*inputs), equal_nan=True, **tolerances)


def check_with_gradients(function: Any, *inputs: Tensor) -> None:
    def both(*given: Tensor) -> Any:
        with torch.enable_grad():
            leaves = [x.detach().requires_grad_(x.is_floating_point()) for x in given]
            ys = function(*leaves)
            floats = [x for x in leaves if x.requires_grad]
            gradients = [
                torch.autograd.grad(y, floats, y.detach().cos(), allow_unused=True) for y in ys
            ]
            return [y.detach() for y in ys], gradients

    check(both, *inputs, rtol=1e-4, atol=1e-5)


@pytest.fixture(autouse=True)
def seeded() -> None:
    torch.manual_seed(0)


def test_every_lowering_is_of_an_op_that_exists() -> None:
    for name in LOWERINGS:
        space, op, overload = name.split(".")
        assert overload in getattr(getattr(torch.ops, space), op).overloads(), name


def test_promotion_and_16_bit_rounding_are_eagers() -> None:
    def mixed(h: Tensor, i: Tensor, b: Tensor) -> Any:
        return h * 0.3, h / 3, h > 0.3, h + i, i / 2, i * 0.5, b + b, b + 1, i.to(torch.uint8) + 200

    h = torch.cat([torch.randn(63), torch.tensor([0.3])]).bfloat16()
    check(mixed, h, torch.randint(-300, 300, (64,)), h > 0, rtol=0, atol=0)


def test_divisions_are_exact() -> None:
    def divisions(a: Tensor, b: Tensor) -> Any:
        return a // b, a % b, torch.fmod(a, b), torch.div(a, b, rounding_mode="trunc")

    whole = torch.tensor([7, -7, 6, -1, 2**40])
    # Eager's vector code gives NaN for some quotients that overflow.
    edges = torch.tensor([x for x in EDGES if x != -3e38])
    both = (whole[:, None], whole, edges[:, None], edges)
    check(lambda a, b, c, d: (*divisions(a, b), *divisions(c, d)), *both, rtol=0, atol=0)


def test_formulas_hold_at_the_edges() -> None:
    functions: list[Any] = [
        torch.sinh,
        torch.cosh,
        torch.asinh,
        torch.acosh,
        torch.atanh,
        torch.sign,
    ]
    functions += [torch.nan_to_num, functional.softplus, functional.logsigmoid, functional.elu]
    check(lambda x: [f(x) for f in functions], torch.tensor(EDGES), rtol=2e-6, atol=1e-37)


def test_casts_overflow_as_eagers_do() -> None:
    def casts(x: Tensor, small: Tensor) -> Any:
        narrow = (torch.float8_e4m3fn, torch.float8_e5m2, torch.float16)
        return (
            [x.to(dtype).float() for dtype in narrow],
            small.to(torch.int8),
            small.to(torch.uint8),
        )

    check(casts, torch.tensor([*EDGES, 464, 61439]), torch.tensor([-3.5, 200, 300]), rtol=0, atol=0)


def test_ties_and_nans_give_eagers_positions() -> None:
    def positions(x: Tensor) -> Any:
        pooled = functional.max_pool2d(x[None], 3, 2, 1, ceil_mode=True, return_indices=True)
        return tuple(x.max(1)), tuple(x.cummin(1)), tuple(x.sort(dim=1, stable=True)), pooled

    x = torch.randint(3, (6, 6)).float()
    x[:2, :2], x[3, 2], x[3, 3], x[3, 4] = -math.inf, math.nan, math.nan, math.inf
    check(positions, x)


def test_empty_and_rank_0_tensors() -> None:
    def degenerate(empty: Tensor, one: Tensor) -> Any:
        lines = empty.sum(0), empty.mean(0), empty.softmax(0), torch.cat([empty, one.expand(1, 3)])
        return *lines, one.sum(0), one.softmax(-1), one.cumsum(0), one.argmax(), one.flip(0)

    check(degenerate, torch.empty(0, 3), torch.tensor(2.5))


def test_indexing_counts_from_either_end() -> None:
    def indexing(x: Tensor, i: Tensor, j: Tensor) -> Any:
        put = x.index_put((i, j), x[0, 0], accumulate=True)
        return x[i, :, j], x[:, i[:, None], j], put, x[-1, 1::2, -3:], x.roll((1, -7), (0, 2))

    check(indexing, torch.randn(4, 5, 6), torch.tensor([-1, 3, 0]), torch.tensor([2, -3, -5]))


def test_gradients_of_norms_and_losses() -> None:
    def layers(x: Tensor, w: Tensor, labels: Tensor) -> Any:
        return (
            functional.layer_norm(x, [4], w, w),
            functional.group_norm(x, 2, w, w),
            functional.batch_norm(x, None, None, w, w, training=True),
            functional.cross_entropy(x, labels, w.detach().abs(), ignore_index=1),
            functional.embedding(labels, x[0], padding_idx=2),
        )

    check_with_gradients(layers, torch.randn(3, 4, 4), torch.randn(4), torch.randint(4, (3, 4)))


def test_gradients_of_pooling() -> None:
    def pools(x: Tensor) -> Any:
        return (
            functional.max_pool2d(x, 2, 1, 1, dilation=2),
            functional.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False),
            functional.adaptive_avg_pool2d(x, (4, 3)),
        )

    check_with_gradients(pools, torch.randn(1, 2, 6, 7))


def test_products_convolutions_and_attention() -> None:
    def layers(x: Tensor, w: Tensor) -> Any:
        image = x.contiguous(memory_format=torch.channels_last)
        return (
            functional.conv2d(x, w, w[:, 0, 0, 0], stride=2, padding=1, groups=2),
            functional.scaled_dot_product_attention(x, x, x, is_causal=True),
            functional.linear(x, x[0, 0], x[0, 0, :, 0]),
            functional.adaptive_avg_pool2d(image, 1),
        )

    check(layers, torch.randn(1, 4, 5, 6), torch.randn(2, 2, 3, 3), rtol=1e-4, atol=1e-5)


def test_max_pooling_saves_taps_that_mean_the_same_in_kernels_and_in_pytorch() -> None:
    window: Any = [3, 2], [2, 1], [1, 1], [1, 2], True
    x = torch.randint(3, (2, 3, 6, 7)).float().contiguous(memory_format=torch.channels_last)
    x[0, :, :3, :4] = -math.inf
    ys = [functional.max_pool2d(x.requires_grad_(), *window)]
    explanation = explain(
        lambda x: ys.append(functional.max_pool2d(x, *window)), x, options={"device": "emulator"}
    )
    assert [spec.dtype for spec in explanation.kernels[0].outputs] == ["f32", "u8"]
    grad = torch.randn_like(ys[0])
    wanted, got = ((y, *torch.autograd.grad(y, x, grad)) for y in ys)
    assert_close(got, wanted)
    y, taps = torch.ops.kernwright.max_pool(x.detach(), *window)
    dx = torch.ops.kernwright.max_pool_backward(grad, taps, [6, 7], True, *window)
    assert_close((y, dx), wanted, check_stride=True)


def test_opinfo_samples_agree_through_the_back_end() -> None:
    program = Path(__file__).parents[2] / "benchmarks" / "opinfo.py"
    ops = ["cumsum", "nn.functional.pad.circular", "nn.functional.nll_loss"]
    flags = ["--dtypes", "f32,i64", "--samples", "2", "--gradients"]
    subprocess.run([sys.executable, program, *ops, *flags], check=True)


def nodes_of(function: Any, *inputs: Tensor, mode: Any = "fake") -> list[torch.fx.Node]:
    graph = make_fx(function, decompositions(), tracing_mode=mode)(*inputs).graph
    return [node for node in graph.nodes if node.op == "call_function"]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.softmax(1), None),
        (lambda x: x @ x.t(), "libraries"),
        (torch.erfinv, "no such op"),
        (lambda x: x.double() % 3, "f64"),
        (lambda x: x.to(torch.complex64), "dtype"),
        (lambda x: x.to("meta"), "devices"),
        (lambda x: x.to(torch.float8_e5m2).abs(), "f8e5m2"),
        (lambda x: x.repeat(1, 400).topk(1100), "1024"),
    ],
)
def test_why_unsupported_judges_arguments_and_dtypes(function: Any, reason: str | None) -> None:
    why = why_unsupported(nodes_of(function, torch.ones(2, 3))[-1])
    assert why is None if reason is None else reason in str(why)


def test_a_translator_tells_the_inputs_and_sizes_of_a_call() -> None:
    x, unused = torch.randn(3, 5), torch.randn(7)
    nodes = nodes_of(lambda x, _: x.t() / x.shape[0], x, unused, mode="symbolic")
    translator = Translator("region")
    for node in nodes:
        if why_unsupported(node) is None:
            translator.add(node)
    translator.output(nodes[-1], order=[1, 0])
    kernel = kernwright.parse(translator.text())
    assert list(translator.inputs) == [spec.name for spec in kernel.inputs] == ["x_1"]
    assert set(translator.sizes) == {size.name for size in kernel.sizes}
    other = torch.randn(4, 2)
    assert_close(kernwright.compile(kernel, device="emulator")(other), other / 4)


def test_dropouts_numbers_are_the_same_in_a_kernel_and_in_pytorch() -> None:
    def draw(seed: Tensor) -> Any:
        return torch.ops.kernwright.uniform(seed, [40, 50])

    seed = torch.tensor([0x1234_5678_9ABC_DEF0])
    check(draw, seed, rtol=0, atol=0)
    assert abs(draw(seed).mean() - 0.5) < 0.02
