"""What `trace` makes of functions, modules, sizes and mistakes."""

import copy
import math
from typing import Any, NamedTuple

import pytest
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.testing import assert_close

import kernwright
from kernwright import trace
from kernwright.tracing import TraceError

LIMIT = 2**31 - 1


@pytest.fixture(autouse=True)
def seeded() -> None:
    torch.manual_seed(0)


def compiled(kernel: kernwright.Kernel) -> kernwright.Executable:
    return kernwright.compile(kernel, device="emulator")


def ranges(kernel: kernwright.Kernel) -> dict[str, tuple[int, int]]:
    return {size.name: (size.lowest, size.highest) for size in kernel.sizes}


def names(specs: list[kernwright.TensorSpec]) -> list[str]:
    return [spec.name for spec in specs]


def test_the_text_uses_the_languages_own_ops_and_the_functions_names() -> None:
    def attend(scores: Tensor, weight: Tensor, bias: Tensor) -> Any:
        return functional.layer_norm(torch.softmax(scores * 0.5, -1), [8], weight, bias)

    x, w = torch.randn(4, 8).bfloat16(), torch.randn(8).bfloat16()
    kernel = trace(attend, x, w, w)
    assert str(kernel) == (
        "kernel attend(scores: bf16[4, 8], weight: bf16[8], bias: bf16[8]) {\n"
        "  out = layer_norm(softmax(scores * 0.5, axis=1), weight, bias, eps=1e-05)\n"
        "  return out\n"
        "}\n"
    )


def test_names_that_the_language_cannot_take_are_changed() -> None:
    def función(inf: Tensor, f32: Tensor, größe: Tensor, out: Tensor) -> Any:
        return inf.float() + f32 + größe + out

    x = torch.ones(2)
    assert names(trace(función, x.half(), x, x, x).inputs) == ["inf_1", "f32_1", "gr_e", "out"]


def test_inputs_keep_their_strides() -> None:
    x = torch.randn(6, 10)
    kernel = trace(torch.add, x[:, 1:7], x[0, :6].expand(6, 6).t())
    assert [(spec.strides, spec.offset) for spec in kernel.inputs] == [((10, 1), 1), ((1, 0), 0)]


class Pair(NamedTuple):
    low: torch.Tensor
    high: torch.Tensor


def test_arguments_and_results_may_nest() -> None:
    def spread(batch: dict[str, Any], *, scale: int) -> Any:
        x = batch["x"] * scale + batch["parts"][1]
        return {"ends": Pair(*x.aminmax()), "rest": [None, x]}

    x, a, b = torch.randn(3, 5).unbind()
    kernel = trace(spread, {"x": x, "parts": (a, b)}, scale=3)
    assert names(kernel.inputs) == ["batch_x", "batch_parts_0", "batch_parts_1"]
    assert names(kernel.outputs) == ["ends_low", "ends_high", "rest_1"]
    got = compiled(kernel)(x, a, b)
    assert isinstance(got["ends"], Pair)
    assert_close(got, spread({"x": x, "parts": (a, b)}, scale=3))


def test_updates_in_place_become_into() -> None:
    def step(p: Tensor, g: Tensor, lr: float) -> Any:
        g[1:3] *= 2
        return p.sub_(lr * g)

    p, g = torch.randn(5), torch.randn(5)
    wanted = [p.clone(), g.clone()]
    step(wanted[0], wanted[1], 0.25)
    kernel = trace(step, p, g, 0.5, by_value=["lr"])
    assert [spec.into for spec in kernel.outputs] == [0, 1]
    assert compiled(kernel)(p, g, 0.25) is p
    assert_close([p, g], wanted)


def test_a_module_brings_its_state_and_tracing_leaves_that_alone() -> None:
    module = nn.Sequential(nn.BatchNorm1d(3), nn.PReLU())
    twin, x = copy.deepcopy(module), torch.randn(7, 3)
    kernel = trace(module, x)
    assert_close(module.state_dict(), twin.state_dict())
    assert names(kernel.inputs)[:3] == ["input", "_0_weight", "_0_bias"]
    assert_close(compiled(kernel)(x), twin(x))
    assert_close(module.state_dict(), twin.state_dict())


def test_a_compiled_module_follows_its_weights_and_refuses_a_backward_pass() -> None:
    module, x = nn.Sequential(nn.LayerNorm(4)), torch.randn(2, 4)
    run = compiled(trace(module, x))
    module[0].weight.data = torch.randn(4)
    assert_close(run(x), module(x))
    module.load_state_dict({"0.weight": torch.randn(4), "0.bias": torch.randn(4)}, assign=True)
    assert_close(run(x), module(x))
    module[0] = nn.LayerNorm(4)
    assert_close(run(x), module(x))
    with pytest.raises(kernwright.InputError, match="has no gradient"):
        run(x).sum().backward()
    module[0] = nn.Identity()
    with pytest.raises(kernwright.InputError, match=r"no longer has '0\.weight'"):
        run(x)


def test_a_closures_tensors_are_state_and_small_literals_are_not() -> None:
    table = torch.randn(5, 3)
    kernel = trace(lambda x: x[:, [2, 0, -1]] * table * torch.tensor(2.0), table.clone())
    assert list(kernel.state) == ["table"]
    assert kernel.state["table"].data_ptr() == table.data_ptr()


class Cached(nn.Module):
    def __init__(self, total: Tensor | None) -> None:
        super().__init__()
        self.total = total

    def forward(self, x: Tensor) -> Any:
        self.total = x if self.total is None else self.total + x
        return self.total * 2


def test_assignments_to_a_module_are_undone_or_refused() -> None:
    module = Cached(None)
    trace(module, torch.ones(2))
    assert module.total is None
    with pytest.raises(TraceError, match="'total' is read and then replaced"):
        trace(Cached(torch.ones(2)), torch.ones(2))


def test_a_backward_pass_can_be_a_specification() -> None:
    def gradient(x: Tensor, dy: Tensor) -> Any:
        with torch.enable_grad():
            x = x.detach().requires_grad_()
            return torch.autograd.grad(functional.gelu(x).softmax(-1), x, dy)[0]

    x, dy = torch.randn(2, 3, 9).unbind()
    assert_close(compiled(trace(gradient, x, dy))(x, dy), gradient(x, dy))


def test_sizes_serve_other_shapes_down_to_one() -> None:
    def centre(x: Tensor, w: Tensor) -> Any:
        return (x - x.sum(1, keepdim=True) / x.shape[1] ** 0.5) * w

    dynamic = {"x": {0: "rows", -1: torch.export.Dim("width", max=64)}, "w": 0}
    kernel = trace(centre, torch.randn(4, 8), torch.randn(8), dynamic=dynamic)
    assert ranges(kernel) == {"rows": (1, LIMIT), "width": (1, 64)}
    x, w = torch.randn(1, 5), torch.randn(5)
    assert_close(compiled(kernel)(x, w), centre(x, w))


def test_marks_of_dynamo_make_sizes() -> None:
    x = torch.randn(4, 8)
    torch._dynamo.mark_dynamic(x, 0, min=3, max=9)
    assert ranges(trace(torch.sin, x)) == {"x_dim0": (3, 9)}


def test_an_example_of_one_row_is_enough() -> None:
    kernel = trace(torch.sin, torch.randn(1, 8), dynamic={"x": 0})
    assert (kernel.sizes[0].typical, ranges(kernel)) == (1, {"x_dim0": (1, LIMIT)})


@pytest.mark.parametrize(
    ("function", "low", "high", "multiple"),
    [
        (lambda x: x * 2 if x.shape[0] > 5 else x, 6, LIMIT, 1),
        (lambda x: x * 2 if x.shape[0] ** 2 < 400 else x, 1, 19, 1),
        (lambda x: -x if x.shape[0] == 1 else x, 2, LIMIT, 1),
        (lambda x: -x if x.shape[0] == 20 else x, 1, 19, 1),
        (lambda x: -x if x.shape[0] % 3 else x, 3, LIMIT - 1, 3),
        (lambda x: x.view(-1, 4).sum(1), 4, LIMIT - 3, 4),
        (lambda x: x[: x.shape[0] // 2] * 2, 1, LIMIT, 1),
        (lambda x: x.squeeze(), 2, LIMIT, 1),
        (lambda x: x[7], 8, LIMIT, 1),
    ],
)
def test_a_branch_on_a_size_narrows_its_range(
    function: Any, low: int, high: int, multiple: int
) -> None:
    (size,) = trace(function, torch.randn(12), dynamic={"x": 0}).sizes
    assert (size.lowest, size.highest, size.multiple) == (low, high, multiple)


@pytest.mark.parametrize("function", [lambda x: x + torch.ones(12), lambda x: x / len(x)])
def test_a_size_that_must_be_constant_is_refused_unless_it_is_optional(function: Any) -> None:
    with pytest.raises(TraceError, match=r"'n' cannot be a size.*n == 12"):
        trace(function, torch.randn(12), dynamic={"x": {0: "n"}})
    assert not trace(function, torch.randn(12), dynamic=True).sizes


def test_indices_get_the_range_that_eager_accepts() -> None:
    x, labels = torch.randn(4, 10), torch.tensor([1, 2, 3, 4])
    loss = trace(functional.cross_entropy, x, labels, contracts={"input": "finite"})
    assert "input: f32[4, 10] finite, target: i64[4] range=[0, 10] also=[-100]" in str(loss)
    assert "i: i64[4] range=[-10, 10]" in str(trace(lambda x, i: x[:, i], x, labels))
    stated = trace(lambda x, i: x[:, i], x, labels, contracts={"i": "range=[0, 5] unique"})
    assert "i: i64[4] range=[0, 5] unique)" in str(stated)


def test_an_op_that_is_missing_is_named_with_its_line() -> None:
    def angle(x: Tensor) -> Any:
        x += 1
        return torch.lgamma(x)

    with pytest.raises(
        TraceError, match=r"aten.lgamma.*\n.*test_trace.py:\d+: return torch.lgamma"
    ):
        trace(angle, torch.ones(3))


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, {}, "depends on the values"),
        (lambda x: x[x > 0], {}, "aten.index"),
        (lambda x: x * x.max().item(), {}, "_local_scalar_dense"),
        (lambda x: x + torch.rand_like(x), {}, "rand_like"),
        (lambda x: functional.dropout(x, 0.5), {}, "dropout|bernoulli"),
        (lambda x: x * 1j, {}, "complex"),
        (lambda x: math.pi, {}, "returns a float"),
        (lambda x: None, {}, "returns no tensor"),
        (torch.sin, {"dynamic": {"y": 0}}, "names 'y', but the inputs are x"),
        (torch.sin, {"dynamic": {"x": 1}}, "axis 1 of 'x', which has rank 1"),
        (torch.sin, {"contracts": {"y": "finite"}}, "names 'y'"),
        (torch.sin, {"by_value": ["x"]}, "no number"),
    ],
)
def test_what_has_no_kernel_is_refused(
    function: Any, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(TraceError, match=message):
        trace(function, torch.ones(3), **options)


def test_a_traced_kernel_verifies() -> None:
    kernel = trace(nn.GroupNorm(2, 4), torch.randn(2, 4, 5))
    assert kernwright.verify(kernel, device="emulator", quick=True).passed


@pytest.mark.parametrize("training", [True, False])
def test_a_call_in_another_mode_is_refused_and_updates_nothing(training: bool) -> None:
    module, x = nn.Sequential(nn.PReLU(), nn.BatchNorm1d(4)).train(training), torch.randn(6, 4)
    run = compiled(trace(module, x))
    before = copy.deepcopy(module)
    module[1].train(not training)
    with pytest.raises(kernwright.InputError, match=r"BatchNorm1d in \w+ mode, which is now in"):
        run(x)
    assert_close(module.state_dict(), before.state_dict())
    module.train(training)
    assert_close(run(x), before(x))
    assert "training" not in vars(nn.Module)


def test_a_mode_counts_only_if_the_function_depends_on_it() -> None:
    layers, x = [nn.Dropout().eval(), nn.PReLU()], torch.randn(6, 4)
    reads = compiled(trace(lambda x: layers[0](x) * 2, x))
    sets = compiled(trace(lambda x: layers[0].eval()(x) * 2, x))
    ignores = compiled(trace(layers[1], x))
    layers[0].train()
    layers[1].eval()
    with pytest.raises(kernwright.InputError, match="Dropout in eval mode"):
        reads(x)
    assert_close(sets(x), x * 2)
    assert_close(ignores(x), layers[1](x))


def test_a_size_that_another_input_fixes_names_it_and_the_line() -> None:
    with pytest.raises(TraceError, match=r"axis 0 of 'w'.*\n.*test_trace.py:\d+: .*x \* w"):
        trace(lambda x, w: x * w, torch.empty(5, 12), torch.empty(12), dynamic={"x": 1})


def test_dropout_is_refused_with_advice() -> None:
    with pytest.raises(TraceError, match=r"random numbers as an input.*eval\(\)"):
        trace(nn.Dropout(), torch.empty(5))


def test_tracing_logs_no_blank_records(caplog: pytest.LogCaptureFixture) -> None:
    trace(lambda x: x * 2, torch.empty(30), dynamic={"x": 0})
    assert not [record for record in caplog.records if record.name == "torch.__trace"]


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_torchscript_is_refused() -> None:
    with pytest.raises(TraceError, match="TorchScript"):
        trace(torch.jit.script(nn.PReLU()), torch.empty(5))
