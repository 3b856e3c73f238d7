# mypy: allow-untyped-defs, no-check-untyped-defs
"""torch.compile with our back end, against eager: on the emulator, and on a GPU if there is one."""

import copy
import itertools
import random

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import kernwright
from kernwright.backend import accumulation, explain, masks, padding
from kernwright.backend.ordering import Groups

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def options(request, monkeypatch):
    """Also makes tensors on that device, and lets the passes work on small ones."""
    monkeypatch.setattr(accumulation, "SMALLEST_BYTES", 0)
    monkeypatch.setattr(masks, "SMALLEST_BYTES", 0)
    monkeypatch.setattr(padding, "_pays", lambda *_: True)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.device(request.param):
        yield {"device": "emulator"} if request.param == "cpu" else {}


def compiled(function, options, **more):
    return torch.compile(function, backend="kernwright", options=options, **more)


def step(function, state, *inputs):
    """The result, its strides, the gradients, and what the call has changed."""
    inputs = [x.detach().clone().requires_grad_(x.is_floating_point()) for x in inputs]
    y = function(*inputs)
    y.backward(torch.linspace(-1, 1, y.numel()).view(y.shape).to(y.dtype))
    leaves = [*inputs, *state.parameters()]
    return y, y.stride(), [x.grad for x in leaves], list(state.buffers())


def check_training(module, options, *inputs):
    """Returns the explanation."""
    twin = copy.deepcopy(module)
    ours = step(compiled(twin, options, fullgraph=True), twin, *inputs)
    assert_close(ours, step(module, module, *inputs), rtol=1e-4, atol=1e-4)
    leaves = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    return explain(module, *leaves, options=options)


def fallbacks(explanation):
    return {fallback.op.split(".")[1] for fallback in explanation.fallbacks}


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix, self.gate, self.up, self.down = (nn.Linear(16, 16, bias=False) for _ in range(4))
        self.norm = nn.LayerNorm(16)

    def forward(self, x):
        h = x + self.mix(x)
        n = self.norm(h)
        return h + self.down(functional.silu(self.gate(n)) * self.up(n))


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(4, 4, 3, padding=1), nn.Conv2d(4, 4, 1, bias=False)
        self.norm = nn.BatchNorm2d(4)

    def forward(self, x):
        return torch.relu(self.second(torch.relu(self.norm(self.first(x)))) + x)


def test_a_training_step_leaves_only_the_products_to_pytorch(options):
    explanation = check_training(Gated(), options, torch.randn(2, 5, 16))
    assert fallbacks(explanation) == {"mm", "addmm_"}
    assert "test_backend.py:" in explanation.fallbacks[0].line


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_convolutions_get_channels_last_and_masks_are_bits(options, layout):
    x = torch.randn(8, 4, 3, 5).to(memory_format=layout)
    explanation = check_training(Residual(), options, x)
    assert fallbacks(explanation) == {"convolution", "convolution_backward"}
    inputs = [spec for kernel in explanation.kernels for spec in kernel.inputs]
    assert any(spec.dtype == "u8" and spec.storage_elements == x.numel() // 8 for spec in inputs)
    normalised = next(kernel for kernel in explanation.kernels if "batch_norm" in kernel.name)
    assert [spec.strides[1] for spec in normalised.inputs if spec.shape == x.shape] == [1]


def test_a_norm_over_the_channels_of_a_convolution_needs_no_transpose(options):
    class Mixer(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.norm = nn.Conv2d(4, 6, 1), nn.LayerNorm(6)
            self.second = nn.Conv2d(6, 2, 1)

        def forward(self, x):
            y = self.norm(self.first(x).permute(0, 2, 3, 1) * 2)
            return self.second(y.permute(0, 3, 1, 2)).flatten(1).softmax(1)

    explanation = check_training(Mixer(), options, torch.randn(2, 4, 3, 5))
    norm = next(kernel for kernel in explanation.kernels if "layer_norm" in kernel.name)
    assert {y.shape for y in norm.outputs if y.storage_elements == 180} == {(2, 3, 5, 6)}


def test_products_with_odd_rows_are_padded(options):
    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Linear(5, 11), nn.Linear(11, 3)

        def forward(self, x):
            h = self.first(x)
            return self.second(h @ h.transpose(1, 2) @ h)

    module = Odd().half()
    # Small whole numbers, so that any order of the sums is exact.
    for parameter in module.parameters():
        parameter.data = torch.randint(-1, 2, parameter.shape).half()
    x = torch.randint(-1, 2, (2, 3, 5)).half()
    twin = copy.deepcopy(module)
    ours, theirs = step(compiled(twin, options), twin, x), step(module, module, x)
    assert torch.equal(ours[0], theirs[0])
    assert_close(ours, theirs, rtol=0.01, atol=0.1)
    shapes = {y.shape for k in explain(module, x, options=options).kernels for y in k.outputs}
    assert {(16, 8), (8, 16)} <= shapes


def test_dropouts_share_a_draw_but_no_mask(options):
    def f(x):
        return functional.dropout(x, 0.5), functional.dropout(x, 0.5)

    x = torch.ones(256, requires_grad=True)
    a, b = compiled(f, options)(x)
    (a + 2 * b).sum().backward()
    assert_close(x.grad, a + 2 * b)
    assert 90 < (a != b).sum() < 166
    assert [x.op for x in explain(f, x, options=options).fallbacks] == ["aten.randint.default"]


def returns_an_addend(x, w):
    a = x @ w
    b = a @ w
    return a + x @ x, (w @ w) + b, b


def reads_an_addend_in_a_later_product(x, w):
    a = x @ w
    b = a @ w
    return (a + x @ x) @ w + b


def views_a_sum_that_grows_on(x, w):
    b = x @ w + w @ x
    return b[:, :1].sigmoid() * (b + x @ x)


def returns_a_padded_product(x, w):
    h = x.view(2, 4, 8)[..., :7].half().round() @ w[:7].half().round()
    z = x.view(2, 4, 8).half().round()
    return h + z @ w.half().round(), h, z @ x.half().round() + z @ w.t().half().round()


def views_a_channels_last_addend(x, w):
    y = functional.conv2d(x.view(2, 2, 4, 4), w[:2].view(8, 2, 1, 1)).permute(0, 2, 3, 1) * 2
    z = y + y.relu().contiguous() @ w
    return (z * y[:, :1]).sum(1), x @ w + w @ x


@pytest.mark.parametrize(
    "f",
    [
        returns_an_addend,
        reads_an_addend_in_a_later_product,
        views_a_sum_that_grows_on,
        returns_a_padded_product,
        views_a_channels_last_addend,
    ],
)
def test_products_accumulate_only_into_what_is_no_longer_needed(options, f):
    x, w = torch.randn(8, 8), torch.randn(8, 8)
    assert_close(compiled(f, options)(x, w), f(x, w), rtol=1e-4, atol=1e-4)
    assert "addmm_" in fallbacks(explain(f, x, w, options=options))


def random_program(seed, steps=14):
    """Products, sums, views and convolutions of 8 x 8 matrices, each of any earlier ones."""
    ops = [
        lambda a, b: a @ b / 4,
        lambda a, b: a + b,
        lambda a, b: a + b @ a,
        lambda a, b: (a.reshape(2, 4, 8) + b.reshape(2, 4, 8) @ b).view(8, 8).tanh(),
        lambda a, b: a @ b + b @ a,
        lambda a, b: a.t(),
        lambda a, b: a[:, :1].sigmoid() * b,
        lambda a, b: a.relu() - b.mean(0),
        lambda a, b: functional.conv2d(a.reshape(1, 4, 4, 4), b[:2].reshape(4, 4, 1, 1)).reshape(
            8, 8
        ),
    ]
    draw = random.Random(seed)
    plan = [(draw.choice(ops), draw.randint(1, 3), draw.randint(1, 3)) for _ in range(steps)]

    def f(*inputs):
        values = list(inputs)
        for op, first, second in plan:
            values.append(op(values[-first], values[-second]))
        return values[-1], values[-3], values[len(values) // 2]

    return f


@pytest.mark.parametrize("seed", range(4))
def test_the_passes_agree_on_random_programs(options, seed):
    inputs = [(torch.randn(8, 8, dtype=torch.float64) / 8).requires_grad_() for _ in range(3)]
    results = []
    for f in (compiled(random_program(seed), options, fullgraph=True), random_program(seed)):
        outputs = f(*inputs)
        total = sum(y.square().sum() for y in outputs)
        results.append((outputs, torch.autograd.grad(total, inputs, materialize_grads=True)))
    assert_close(*results)


def test_checkpoints_and_a_second_backward_pass(options):
    def f(x):
        return checkpoint(lambda x: (x.sin() @ x.t()).softmax(1), x, use_reentrant=False) @ x

    x = torch.randn(3, 5, requires_grad=True)
    loss = compiled(f, options, dynamic=True)(x).square().sum()
    (wanted,) = torch.autograd.grad(f(x).square().sum(), x)
    for _ in range(2):
        assert_close(torch.autograd.grad(loss, x, retain_graph=True)[0], wanted)


def test_an_optimiser_updates_in_place(options):
    ours, theirs = nn.Linear(4, 3), nn.Linear(4, 3)
    theirs.load_state_dict(ours.state_dict())
    for module in (ours, theirs):
        optimiser = torch.optim.AdamW(module.parameters(), foreach=True)
        update = compiled(optimiser.step, options) if module is ours else optimiser.step
        for _ in range(2):
            module(torch.ones(4)).square().sum().backward()
            update()
    assert_close(ours.state_dict(), theirs.state_dict())


def test_inputs_change_in_place_after_their_old_values_are_read(options):
    def f(p, g):
        old = p * 2
        first = p.t() @ g
        p.sub_(g, alpha=0.5)
        g[:, 1:3] *= 7
        return first @ first * old

    ours = [torch.randn(4, 4), torch.randn(4, 4)]
    theirs = copy.deepcopy(ours)
    assert_close((compiled(f, options)(*ours), ours), (f(*theirs), theirs))
    assert fallbacks(explain(f, *ours, options=options)) == {"mm"}


def test_results_alias_and_are_laid_out_as_in_eager(options):
    def f(x):
        y = x.t() * 2
        return y, y[1:], x[0], x.clone(), torch.ones(2, 3, device=x.device)

    x = torch.randn(3, 4, requires_grad=True)
    ours, theirs = compiled(f, options)(x), f(x)
    assert_close(ours, theirs, check_stride=True)
    storages = [y.untyped_storage().data_ptr() for y in (x, *ours)]
    assert [storages.index(storage) for storage in storages] == [0, 1, 1, 0, 4, 5]
    compiled(lambda x: x.t() * 2, options)(x).relu_().sum().backward()
    assert_close(x.grad, 2.0 * (x > 0))


def test_one_graph_serves_all_lengths(options):
    module = Gated()
    twin = copy.deepcopy(module)
    function = compiled(twin, options, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for rows in (3, 7):
            x = torch.randn(rows, 16)
            assert_close(step(function, twin, x), step(module, module, x), rtol=1e-4, atol=1e-4)


def test_an_upcast_is_repeated_and_not_stored(options):
    def f(x):
        wide = x.float()
        return torch.dot(wide.sum(1), wide[:, 0] + 1) * wide

    explanation = explain(f, torch.randn(4, 64).bfloat16(), options=options)
    assert [[y.shape for y in k.outputs] for k in explanation.kernels] == [[(4,), (4,)], [(4, 64)]]


def test_equal_values_are_stored_once_unless_they_are_returned(options):
    def f(x, w):
        return x.exp() @ w + (x.exp() @ w.t()) / (x * 0.0) / (x * -0.0), x.sin(), x.sin()

    x, w = torch.randn(4, 4), torch.randn(4, 4)
    ours = compiled(f, options)(x, w)
    assert_close(ours, f(x, w))
    assert ours[1].data_ptr() != ours[2].data_ptr()
    kernels = explain(f, x, w, options=options).kernels
    assert sum("exp" in y.name for kernel in kernels for y in kernel.outputs) == 1


def test_random_ops_keep_their_order(options):
    def f(x):
        a = torch.rand_like(x.exp())
        return a + torch.rand(4, device=x.device) * x

    x = torch.randn(4)
    results = []
    for function in (f, compiled(f, options)):
        torch.manual_seed(1)
        results.append(function(x))
    assert_close(*results)


def test_a_kernel_that_cannot_be_made_falls_back_and_says_so(options, monkeypatch):
    def refuse(*_, **__):
        raise kernwright.InputError("too large")

    monkeypatch.setattr(kernwright, "compile", refuse)
    explanation = check_training(Residual(), options, torch.randn(8, 4, 3, 5))
    assert not explanation.kernels
    assert "aten.relu.default" in str(explanation)
    assert "its kernel cannot be made: too large" in str(explanation)


def test_explain_names_graph_breaks_and_other_devices():
    def f(x):
        y = x + 1
        torch._dynamo.graph_break()
        return y * 2

    explanation = explain(f, torch.ones(3))
    assert [fallback.op for fallback in explanation.fallbacks] == [
        "aten.add.Tensor",
        "aten.mul.Tensor",
        "",
    ]
    assert explanation.fallbacks[0].reason == "it runs on the device 'cpu'"


def test_wrong_options_are_named():
    with pytest.raises(Exception, match="no option 'devise'; it has device, "):
        compiled(lambda x: x + 1, {"devise": "emulator"})(torch.ones(3))


@needs_gpu
def test_under_autocast_a_product_writes_the_gradient_of_its_weight():
    with torch.device("cuda"), torch.autocast("cuda", torch.bfloat16):
        module, x = Gated(), torch.randn(2, 5, 16)
        twin = copy.deepcopy(module)
        ours = step(compiled(twin, {}), twin, x)
        assert_close(ours, step(module, module, x), rtol=0.02, atol=0.02)
        assert [f.op for f in explain(module, x).fallbacks].count("aten.mm.dtype") == 4


@needs_gpu
def test_a_compiled_step_can_be_captured():
    with torch.device("cuda"), torch.no_grad():
        module, x = Gated(), torch.randn(2, 5, 16)
        function = compiled(module, {})
        function(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = function(x)
        x.normal_()
        graph.replay()
        assert_close(y, module(x), rtol=1e-4, atol=1e-4)


def test_groups_merge_exactly_when_that_makes_no_cycle():
    def order_exists(needs, group):
        done = set()
        for _ in needs:
            blocked = {
                group[n] for n in needs for m in needs[n] if group[m] not in {group[n], *done}
            }
            done |= set(group.values()) - blocked
        return done == set(group.values())

    draw = random.Random(0)
    for _ in range(100):
        needs = {n: draw.sample(range(n), min(n, draw.randrange(3))) for n in range(12)}
        groups, group = Groups(needs), {n: n for n in needs}
        for a, b in draw.sample(list(itertools.combinations(needs, 2)), 10):
            groups.merge(a, b)
            merged = {n: group[a] if g == group[b] else g for n, g in group.items()}
            group = merged if order_exists(needs, merged) else group
        order = groups.in_order()
        assert sorted(order) == sorted(
            [n for n in needs if group[n] == g] for g in {*group.values()}
        )
        place = {n: i for i, members in enumerate(order) for n in members}
        assert all(place[m] <= place[n] for n in needs for m in needs[n])
