"""`verify(spec, candidate)` on a GPU."""

import ctypes
from typing import Any

import pytest

import kernwright

torch = pytest.importorskip("torch")
pytest.importorskip("triton")

from kernwright.candidates.guard_zones import GuardZones  # noqa: E402
from triton_kernels import double, double_into  # noqa: E402

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")

DOUBLE = kernwright.parse("kernel k(x: f32[300]) {\n y = 2 * x\n return y\n}")
SOFTMAX = kernwright.parse("kernel k(x: f32[8, 1000]) {\n y = softmax(x, axis=1)\n return y\n}")


def kinds(result: kernwright.Result) -> set[str]:
    assert result.ran_on == "gpu", result
    return {finding.kind for finding in result.findings}


def test_guard_zones_surround_what_a_candidate_allocates() -> None:
    with GuardZones(torch.device("cpu"), 0xFF) as zones:
        empty, ones = torch.empty(3, 5).t(), torch.ones(4, requires_grad=True)
    assert empty.isnan().all() and empty.stride() == (1, 5)
    assert ones.tolist() == [1] * 4 and ones.requires_grad and ones.storage_offset() == 0
    assert zones.damage() is None
    ctypes.c_float.from_address(ones.data_ptr() + 16).value = 1
    assert f"past the end of the tensor made at {__file__}" in str(zones.damage())


@needs_gpu
def test_eager_ops() -> None:
    assert kinds(kernwright.verify(SOFTMAX, lambda x: torch.softmax(x, 1))) == set()
    assert kinds(kernwright.verify(SOFTMAX, torch.zeros_like)) == {"mismatch"}
    assert "input_changed" in kinds(kernwright.verify(DOUBLE, lambda x: x.mul_(2)))
    assert kinds(kernwright.verify(DOUBLE, lambda x: x.double())) == {"wrong_result"}


@needs_gpu
def test_another_stream_and_a_result_in_place() -> None:
    in_place = kernwright.parse("kernel k(x: f32[300] align=4) {\n y = 2 * x\n return y into x\n}")
    stream = torch.cuda.Stream()

    def candidate(x: Any) -> None:
        assert x.data_ptr() % 8 == 4
        with torch.cuda.stream(stream):
            double_into(x, x)

    assert kinds(kernwright.verify(in_place, candidate)) == set()


@needs_gpu
def test_torch_compile() -> None:
    compiled = torch.compile(lambda x: torch.zeros_like(x) + 2 * x, fullgraph=True)
    assert kinds(kernwright.verify(DOUBLE, compiled)) == set()
    assert kinds(kernwright.verify(DOUBLE, lambda x: compiled(x) + 1)) == {"mismatch"}


@needs_gpu
def test_triton() -> None:
    assert kinds(kernwright.verify(DOUBLE, double)) == set()
    short = kernwright.verify(DOUBLE, lambda x: double_into(x, torch.empty_like(x), 299))
    assert "unwritten" in kinds(short)
    long = kernwright.verify(DOUBLE, lambda x: double_into(x, torch.empty_like(x), 301))
    assert kinds(long) == {"out_of_bounds"}


@needs_gpu
def test_a_kernel_may_go_between_the_gpu_and_the_emulator() -> None:
    for device in ("emulator", "cuda", "emulator", "cuda"):
        result = kernwright.verify(DOUBLE, double, device=device, quick=True)
        assert result.passed and (result.ran_on == "gpu") == (device == "cuda"), result
