"""What `verify` takes beside a candidate, and what it says about one."""

from collections.abc import Callable
from typing import Any

import pytest
import torch

import kernwright
from triton_kernels import double

Function = Callable[..., Any]

pytestmark = pytest.mark.filterwarnings("ignore::kernwright.ResultWarning")

DOUBLE = kernwright.parse("kernel k(x: f32[300]) {\n y = 2 * x\n return y\n}")


def verify(kernel: Any, candidate: Function, quick: bool = True, **rest: Any) -> kernwright.Result:
    return kernwright.verify(kernel, candidate, device="emulator", quick=quick, **rest)


def test_a_result_says_what_ran_on_the_cpu() -> None:
    with pytest.warns(kernwright.ResultWarning, match="launched none"):
        assert verify(DOUBLE, lambda x: 2 * x)
    assert "launched none" in str(verify(DOUBLE, lambda x: 3 * x))
    mixed = str(verify(DOUBLE, lambda x: double(x).exp()))
    assert "CPU (exp) are held to the bound" in mixed and "launched none" not in mixed
    launches_only = verify(DOUBLE, lambda x: double(double(x.contiguous().view(-1))))
    assert not launches_only and "CPU" not in str(launches_only), launches_only


def test_a_candidate_gets_the_constants_that_it_has_parameters_for() -> None:
    def scaled(x: Any, a: float) -> Any:
        return x * a

    x = torch.empty(30)
    candidates: list[Function] = [scaled, double, lambda x, b=3: x * b, lambda *a: scaled(*a)]
    for candidate in candidates:
        assert verify(scaled, candidate, examples=(x, 2.0))
    assert not verify(scaled, lambda x, a: x * (a + 1), examples=(x, 2.0))
    assert verify(kernwright.trace(scaled, x, a=2.0), scaled)
    assert verify(kernwright.trace(scaled, x, 2.0), lambda x, block=128: x * block / 64)
    w = torch.randn(30)
    with_state = kernwright.trace(lambda x, a: x * a * w, x, 2.0)
    assert verify(with_state, lambda x, a: x * a * w)
    assert verify(with_state, lambda x, weight: x * 2 * weight)


def test_verify_takes_sizes_contracts_and_tolerances() -> None:
    def check(candidate: Function, **options: Any) -> kernwright.Result:
        return verify(lambda x: x * 2, candidate, examples=torch.empty(30), **options)

    assert check(lambda x: x[:30] * 2, quick=False)
    assert not check(lambda x: x[:30] * 2, quick=False, dynamic=True)
    assert check(lambda x: x.abs() * 2, contracts={"x": "range=[1, 2]"})
    assert not check(lambda x: x * 2.001)
    assert check(lambda x: x * 2.001, rtol=1e-3) and check(lambda x: x * 2 + 1e-4, atol=1e-3)
    with pytest.raises(kernwright.InputError, match="for tracing a function"):
        verify(DOUBLE, double, dynamic=True)


def test_a_launch_as_the_specification_is_named() -> None:
    with pytest.raises(kernwright.InputError, match=r"comes first.*\n.*triton_kernels.py"):
        verify(double, lambda x: 2 * x, examples=torch.empty(30))
