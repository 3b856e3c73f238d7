"""Calls of an executable: on the emulator, and again on a GPU where there is one."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import ml_dtypes
import numpy
import pytest
import torch

import kernwright
from kernwright import Executable, InputError

KERNELS = kernwright.parse_all("""
size rows = 4 range=[1, 9]
size pitch = 16 range=[8, 65] multiple=8
size count = 4 range=[1, 9]
kernel scale(x: f32[rows, 6], by: f32) {
  y = x * by
  return y
}
kernel flip(x: f32[4, 4]) {
  y = transpose(x) + 1
  return y
}
kernel step(p: f32[4, 4], g: f32[4, 4]) {
  total = sum(g)
  p = p - transpose(g)
  return total, p into p
}
kernel pitched(x: f32[4, 6] strides=[pitch, 1], b: f32[4, 6] strides=[0, 1] offset=1) {
  y = x + b
  return y
}
kernel narrow(x: bf16[4], nothing: f32[0, 3], one: i64[]) {
  a = cast(x, f8e4m3)
  b = x > 1
  c = nothing * 2
  d = one + 1
  return a, b, c, d
}
kernel counting(first: i32) {
  y = iota([count], 0, i32) + first
  return y
}
""")

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")


@cache
def compiled(name: str, device: str) -> Executable:
    return kernwright.compile(KERNELS[name], device)


class Place:
    """Where the kernels run, and where the tensors are."""

    def __init__(self, device: str, home: str) -> None:
        self.device, self.home = device, home

    def __getattr__(self, name: str) -> Executable:
        return compiled(name, self.device)

    def numbers(self, *shape: int) -> torch.Tensor:
        return torch.arange(float(numpy.prod(shape)), device=self.home).reshape(shape)


@pytest.fixture(
    params=[
        pytest.param(("emulator", "cpu"), id="emulator"),
        pytest.param(("cuda", "cuda"), id="gpu", marks=NO_GPU),
        pytest.param(("cuda", "cpu"), id="gpu-from-host", marks=NO_GPU),
    ]
)
def on(request: pytest.FixtureRequest) -> Place:
    return Place(*request.param)


def test_shapes_give_the_sizes(on: Place) -> None:
    for rows in (4, 3, 4):
        x = on.numbers(rows, 6)
        y = on.scale(x, 0.5)
        assert type(y) is torch.Tensor and y.device == x.device
        assert torch.equal(y, x / 2)


@pytest.mark.parametrize("by", [2, 2.0, numpy.float32(2), numpy.int8(2), torch.tensor(2.0)])
def test_any_number_is_passed_by_value(on: Place, by: object) -> None:
    assert torch.equal(on.scale(on.numbers(4, 6), by), on.numbers(4, 6) * 2)


def test_a_size_that_no_input_shows(on: Place) -> None:
    assert on.counting(5, 3).tolist() == [5, 6, 7]
    out = torch.empty(2, dtype=torch.int32, device=on.home)
    assert on.counting(5, out=out).tolist() == [5, 6]
    with pytest.raises(InputError, match="its size 'count'"):
        on.counting(5)


def test_any_layout_is_read_and_written(on: Place) -> None:
    views = [
        lambda: on.numbers(25)[1:].view(4, 6),
        lambda: on.numbers(6, 4).t(),
        lambda: on.numbers(8, 18)[::2, 1::3],
    ]
    for view in views:
        on.scale(on.numbers(4, 6), 2)
        assert torch.equal(on.scale(view(), 2), view() * 2)
        out: Any = view()
        before = out._base.clone()
        assert on.scale(on.numbers(4, 6), -1, out=out) is out
        assert torch.equal(out, -on.numbers(4, 6))
        assert (out._base != before).sum() <= out.numel()
    x = on.numbers(6).expand(4, 6)
    assert torch.equal(on.scale(x, 2), x * 2)
    assert torch.equal(on.scale(torch._neg_view(on.numbers(4, 6)), 2), on.numbers(4, 6) * -2)


def test_declared_strides_are_used_or_done_without(on: Place) -> None:
    row = on.numbers(7)[1:].expand(4, 6)
    for x in (on.numbers(4, 16)[:, :6], on.numbers(4, 7)[:, :6], on.numbers(4, 6)):
        for b in (row, on.numbers(4, 6)):
            assert torch.equal(on.pitched(x, b), x + b)


def test_results_in_place_are_the_input(on: Place) -> None:
    g = on.numbers(4, 4)
    for p in (on.numbers(4, 4), on.numbers(4, 4).t(), on.numbers(17)[1:].view(4, 4)):
        expected, version = p - g.t(), p._version
        total, result = on.step(p, g)
        assert result is p and torch.equal(p, expected) and p._version > version
        assert total.shape == () and total.item() == 120


def test_a_result_may_overlap_an_input(on: Place) -> None:
    x = on.numbers(4, 4)
    # The same but for the overlap, which a repeated call must still see.
    on.flip(x, out=on.numbers(4, 4))
    assert torch.equal(on.flip(x, out=x), on.numbers(4, 4).t() + 1)
    p = on.numbers(4, 4)
    on.step(p, p)
    assert torch.equal(p, on.numbers(4, 4) - on.numbers(4, 4).t())


def test_narrow_empty_and_rank_0(on: Place) -> None:
    x = on.numbers(4).bfloat16()
    a, b, c, d = on.narrow(x, on.numbers(0, 3), torch.tensor(2**40, device=on.home))
    assert a.dtype == torch.float8_e4m3fn and a.float().tolist() == [0, 1, 2, 3]
    assert b.tolist() == [False, False, True, True]
    assert c.shape == (0, 3) and d.item() == 2**40 + 1


def test_what_does_not_fit_is_named(on: Place) -> None:
    x, p = on.numbers(4, 6), on.numbers(4, 4)
    calls = {
        "'x' of 'scale' with rows=4: it must be f32[4, 6], but is f64": lambda: on.scale(
            x.double(), 1
        ),
        "must be f32[4, 6], but is f32[4, 4]": lambda: on.scale(p, 1),
        "'y' of 'scale' with rows=4: it must be f32[4, 6]": lambda: on.scale(x, 1, out=x[:3]),
        "rows": lambda: on.scale(on.numbers(9, 6), 1),
        "no dtype has": lambda: on.flip(p.to(torch.complex64)),
        "'x' of 'flip': it must be a tensor, but is of type list": lambda: on.flip([1.0]),
        "'x' of 'flip': its memory cannot be read": lambda: on.flip(p.to_sparse()),
        "'by' of 'scale': it must be a number, but is of type str": lambda: on.scale(x, "2"),
        "'first' of 'counting'": lambda: on.counting(0.5, 2),
        "flip(x) takes 1 argument(s), but was given 2": lambda: on.flip(p, p),
        "`out` has 2": lambda: on.flip(p, out=(p, p)),
        "'x' is not `out`": lambda: on.flip(x=p),  # type: ignore[call-arg]
        "its elements share memory": lambda: on.flip(p, out=p[0].expand(4, 4)),
        "overlaps another tensor that is written": lambda: on.step(p, p + 1, out=p[0, 0]),
    }
    for message, call in calls.items():
        on.scale(x, 1), on.flip(p)
        with pytest.raises(InputError, match=re.escape(message)):
            call()
    with pytest.raises(InputError, match="'x' of 'flip'"):
        on.flip(p.to("meta"))
    assert torch.equal(p, on.numbers(4, 4))


def test_a_backward_pass_does_not_skip_a_kernel(on: Place) -> None:
    x = torch.nn.Parameter(on.numbers(4, 6))
    y = on.scale(x, 2)
    assert torch.equal(y, x * 2)
    with pytest.raises(InputError, match="'scale' has no gradient"):
        (y + x).sum().backward()
    p = torch.nn.Parameter(on.numbers(4, 4))
    for arguments in [(p, on.numbers(4, 4)), (on.numbers(4, 4), p)]:
        with pytest.raises(InputError, match="no_grad"):
            on.step(*arguments)
    with pytest.raises(InputError, match="no_grad"):
        on.scale(x, 2, out=on.numbers(4, 6))
    with torch.no_grad():
        assert on.step(p, on.numbers(4, 4))[1] is p
    with torch.inference_mode():
        assert not on.scale(x, 2, out=on.numbers(4, 6)).requires_grad


def test_a_tangent_is_not_dropped(on: Place) -> None:
    x = on.numbers(4, 6)
    with torch.autograd.forward_ad.dual_level(), torch.no_grad():
        assert torch.equal(on.scale(x, 2), x * 2)
        with pytest.raises(InputError, match="a dual tensor"):
            on.scale(torch.autograd.forward_ad.make_dual(x, x), 2)


def test_threads_share_an_executable(on: Place) -> None:
    def run(rows: int) -> bool:
        return torch.equal(on.scale(on.numbers(rows, 6), rows), on.numbers(rows, 6) * rows)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, [2, 3, 4, 5] * 8))


def test_numpy(on: Place) -> None:
    x = numpy.arange(24, dtype=numpy.float32).reshape(4, 6)[::-1, ::-1]
    x.flags.writeable = False
    y = on.scale(x, 2)
    assert type(y) is numpy.ndarray and numpy.array_equal(y, x * 2)
    with pytest.raises(InputError, match="read-only"):
        on.scale(y, 2, out=x)
    with pytest.raises(InputError, match="'x' of 'scale'"):
        on.scale(x.astype(">f4"), 2)
    halves = numpy.arange(8).astype(ml_dtypes.bfloat16)[::2]
    a, _, _, d = on.narrow(halves, numpy.empty((0, 3), numpy.float32), numpy.int64(4))
    assert a.dtype == ml_dtypes.float8_e4m3fn and a.tolist() == [0, 2, 4, 6] and d == 5


class Producer:
    """One from before DLPack 1.0."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor

    def __dlpack__(self) -> Any:
        return self.tensor.__dlpack__()

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()


def test_any_dlpack_producer(on: Place) -> None:
    x, y = on.numbers(4, 6), on.numbers(4, 6)
    on.scale(Producer(x), 3, out=Producer(y))
    assert torch.equal(y, x * 3)
    if on.home == "cpu":
        assert numpy.array_equal(on.scale(Producer(x), 3), y.numpy())
    else:
        with pytest.raises(InputError, match="pass `out`"):
            on.scale(Producer(x), 3)


def test_jax_arrays_are_never_changed(on: Place) -> None:
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices(on.home)[0]):
        p = jax.numpy.arange(16.0).reshape(4, 4)
        total, result = on.step(p, p)
        assert isinstance(result, jax.Array) and result.device == p.device
        assert total == 120 and (result == p - p.T).all()
        assert p.ravel().tolist() == list(range(16))
        assert on.step(p, p * 2)[0] == 240 and total == 120
        with pytest.raises(InputError, match="cannot be written"):
            on.flip(p, out=result)
        with pytest.raises(InputError, match=r"outside of jax\.jit"):
            jax.jit(on.flip)(p)
