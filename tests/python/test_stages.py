"""`verify`, `emit`, `bench`, `tune`, `golden` and the command line, with no GPU."""

import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import kernwright
from kernwright import InputError, Kernel

RACE = Path(__file__).parents[2] / "examples/race/sum.kw"


def adding(amount: int, name: str = "add") -> Kernel:
    return kernwright.parse(f"kernel {name}(x: f32[64]) {{\n y = x + {amount}\n return y\n}}")


def test_verify_passes_and_fails() -> None:
    right = kernwright.verify(adding(1), device="emulator", without=["nans", "infinities"])
    assert right and (right.status, right.ran_on, right.findings) == ("pass", "emulator", [])
    wrong = kernwright.verify(kernwright.load(RACE), device="emulator")
    assert not wrong and not wrong.passed and wrong.findings[0].kind == "race"
    assert str(wrong).startswith("FAIL total") and "sum.cu:7" in repr(wrong)


def test_wrong_options_are_named() -> None:
    with pytest.raises(InputError, match="nanz"):
        kernwright.verify(adding(1), device="emulator", without="nanz")
    with pytest.raises(InputError, match="'strict' or 'fast', not 'quick'"):
        kernwright.compile(adding(1), math="quick")  # type: ignore[arg-type]
    with pytest.raises(InputError, match="tpu"):
        kernwright.compile(adding(1), device="tpu")
    with pytest.raises(kernwright.UnavailableError):
        kernwright.compile(adding(1), device="cuda:99")
    with pytest.raises(InputError, match="blok"):
        kernwright.tune(adding(1), axes={"blok": [64, 128]})
    with pytest.raises(InputError, match="`axes` must name the params"):
        kernwright.tune(kernwright.load(RACE))


def test_emit_follows_the_options() -> None:
    executable = kernwright.compile(adding(1), "emulator", schedule={"vector": 1})
    assert executable.source == kernwright.emit(adding(1), schedule="vector=1")
    assert executable.source != kernwright.emit(adding(1))
    assert (executable.device, executable.target) == ("emulator", "sm_90")


def test_the_emulator_gives_no_times() -> None:
    timed = kernwright.bench(adding(1), device="emulator")
    tuned = kernwright.tune(adding(1), device="emulator")
    assert (timed.status, timed.kernel_us) == (tuned.status, tuned.kernel_us) == ("skipped", 0)


def test_bench_refuses_a_wrong_candidate() -> None:
    wrong = kernwright.bench(adding(1), lambda x: x + 2, device="emulator")
    assert (wrong.status, wrong.findings[0].kind, wrong.kernel_us) == ("fail", "mismatch", 0)
    right = kernwright.bench(adding(1), lambda x: x + 1, device="emulator")
    assert right.status == "skipped" and "no timings" in str(right)


def test_goldens(tmp_path: Path) -> None:
    assert not kernwright.golden(adding(1), tmp_path)
    assert kernwright.golden([adding(1), adding(1, "other")], tmp_path, update=True)
    assert kernwright.golden(adding(1), tmp_path)
    changed = kernwright.golden(adding(2), tmp_path)
    assert not changed and [result.kernel for result in changed.results] == ["add"]
    assert "other" in kernwright.golden([adding(1)], tmp_path).report


def test_a_stray_access_on_the_emulator_is_an_error(tmp_path: Path) -> None:
    (tmp_path / "past.cu").write_text(
        'extern "C" __global__ void past(const float* x, float* y) { y[0] = x[4]; }'
    )
    (tmp_path / "past.kw").write_text(
        "kernel total(x: f32[4]) {\n y = sum(x)\n return y\n}\n"
        'implement total from "past.cu" {\n launch past(x, y) grid=[1] block=[1]\n}'
    )
    past = kernwright.compile(kernwright.load(tmp_path / "past.kw"), "emulator")
    with pytest.raises(kernwright.ExecutionError, match=r"past\.cu:1"):
        past(numpy.ones(8, numpy.float32)[:4])


def test_a_race_on_the_emulator_is_an_error() -> None:
    total = kernwright.compile(kernwright.load(RACE), "emulator")
    with pytest.raises(kernwright.ExecutionError, match=r"sum\.cu:7"):
        total(numpy.ones(64, numpy.float32))


def test_the_command_line() -> None:
    command = [sys.executable, "-m", "kernwright", "verify", str(RACE), "--device", "emulator"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 1 and "FAIL total" in ran.stdout
