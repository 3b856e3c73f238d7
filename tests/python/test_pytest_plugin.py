"""The plugin, in suites of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

SUITE = """
import kernwright

SPEC = kernwright.parse("kernel doubled(x: f32[4]) {\\n y = 2 * x\\n return y\\n}")
WRONG = kernwright.load("wrong.kw")

def test_wrong():
    assert kernwright.verify(WRONG, device="emulator")

def test_wrong_by_its_field():
    result = kernwright.verify(WRONG, device="emulator")
    assert result.passed

def test_absent():
    assert kernwright.verify(SPEC)

def test_unrelated():
    kernwright.verify(SPEC)
    assert 1 == 2

def test_golden():
    assert kernwright.golden(SPEC, "goldens")
"""
WRONG = """
kernel tripled(x: f32[4]) {
  y = 3 * x
  return y
}
implement tripled from "wrong.cu" {
  launch wrong(x, y) grid=[1] block=[4]
}
"""


def run(folder: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "pytest", "-rA", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


@pytest.fixture
def suite(tmp_path: Path) -> Path:
    (tmp_path / "test_suite.py").write_text(SUITE)
    (tmp_path / "wrong.kw").write_text(WRONG)
    (tmp_path / "wrong.cu").write_text(
        "__global__ void wrong(float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }"
    )
    return tmp_path


def test_failures_show_the_verdict_and_skips_their_reason(suite: Path) -> None:
    out = run(suite, "--kw-device", "cuda:99", "-k", "not golden")
    assert "3 failed, 1 skipped" in out
    assert out.count("E       AssertionError: FAIL tripled\n") == 2
    assert "mismatch: 4 of the 4 elements of 'y' are wrong\n" in out
    assert "doubled: there is no device cuda:99" in out
    assert "assert 1 == 2" in out
    assert "1 failed" in run(suite, "--kw-device", "cuda:99", "--kw-fail-skips", "-k", "absent")


def test_goldens_are_written_only_on_request(suite: Path) -> None:
    assert "1 failed" in run(suite, "-k", "test_golden")
    assert "1 passed" in run(suite, "-k", "test_golden", "--kw-update-goldens")
    assert "1 passed" in run(suite, "-k", "test_golden")


def test_a_suite_that_does_not_use_it_loads_nothing(tmp_path: Path) -> None:
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test():\n"
        "    assert 'kernwright.pytest_plugin' in sys.modules\n"
        "    assert not {'kernwright._native', 'torch'} & set(sys.modules)\n"
    )
    assert "1 passed" in run(tmp_path)


def test_a_suite_may_run_as_if_there_were_a_gpu(tmp_path: Path) -> None:
    (tmp_path / "conftest.py").write_text(
        "import triton\nassert triton.runtime.driver.active.get_current_target().arch == 80\n"
    )
    (tmp_path / "test_gpu.py").write_text(
        f"import sys, torch; sys.path.append({str(Path(__file__).parent)!r})\n"
        "from triton_kernels import double\n"
        "def test():\n"
        "    assert double(torch.ones(5, device='cuda')).tolist() == [2] * 5\n"
    )
    assert "1 passed" in run(tmp_path, "--kw-emulate", "--kw-target", "a100")


def test_the_warnings_of_a_pass_reach_the_summary(suite: Path) -> None:
    (suite / "wrong.cu").write_text(
        "__global__ void wrong(float* x, float* y) {"
        "  __shared__ volatile float s; s = 3; y[threadIdx.x] = 3 * x[threadIdx.x]; }"
    )
    out = run(suite, "-k", "by_its_field")
    assert "1 passed" in out and "test_suite.py:11: ResultWarning: tripled: race" in out, out
    assert "1 failed" in run(suite, "-k", "by_its_field", "-W", "error::kernwright.ResultWarning")
