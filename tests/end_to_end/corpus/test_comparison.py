"""Tests benchmarks/corpus with the emulator for a GPU, and stand-ins for NVIDIA's tools."""

import contextlib
import io
import json
import math
import os
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from corpus import checkers, command, launcher, prepare, tensors
from corpus.processes import NoAnswerError, Runner
from corpus.tensors import Tensor

TOOL = Path(os.environ["KW_TOOL"])
DRIVER = os.environ.get("KW_RECORDING_DRIVER")

# Racecheck warns about one kernel, whichever others share its process.
SANITIZER = f"""#!/bin/sh
echo '{launcher.FINISHED}'
case "$*" in
  *racecheck*max_nan.buggy*)
    echo '========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)' ;;
  *racecheck*) echo '========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)' ;;
  *) echo '========= ERROR SUMMARY: 0 errors' ;;
esac
"""
BLOCK = """implement k from "/k.cu" {
  buffer count: u32[2]
  fill count = 7
  launch "ns::sum<float, 4>"(x, y, count, f32(1e-06), i64(-2)) grid=[5, 2] block=[64] shared=128
}
"""
CUBIN = b"\x7fELF\0.nv.constant0._ZN2ns3sumIfLi4EEEvPf\0.nv.constant0._Z7row_sumPf\0"
CUBIN += b".nv.constant0._Z10__kw_probeIXadL_ZN2ns3sumIfLi4EEEvPfEEEvv\0"


def tensor(dtype: str, *values: float) -> Tensor:
    return Tensor(dtype, [len(values)], tensors.pack(dtype, values))


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b")))

    def plan(self) -> launcher.Plan:
        cubin = self.folder / "k.cubin"
        cubin.write_bytes(CUBIN)
        return prepare.launch_plan(BLOCK, {"x": b"12345678"}, {"y": tensor("f16", 1, 2, 3)}, cubin)


class Allclose(unittest.TestCase):
    def test_uses_the_tolerance_of_the_dtype(self) -> None:
        for dtype, near, far in (("bf16", 101.5, 102), ("f16", 100.06, 100.13), ("i32", 100, 101)):
            wanted = tensor(dtype, 100)
            self.assertIsNone(tensors.first_difference(tensor(dtype, near), wanted), dtype)
            self.assertIsNotNone(tensors.first_difference(tensor(dtype, far), wanted), dtype)

    def test_only_the_same_infinity_is_close_to_one_and_nothing_to_nan(self) -> None:
        infinity, nan = tensor("f32", math.inf), tensor("f32", math.nan)
        self.assertIsNone(tensors.first_difference(infinity, infinity))
        self.assertIsNotNone(tensors.first_difference(tensor("f32", 1), infinity))
        self.assertIsNotNone(tensors.first_difference(nan, nan))


class Plans(InFolder):
    def test_follow_the_implement_block(self) -> None:
        plan = self.plan()
        self.assertEqual(plan["memory"]["y"], {"size": 6, "contents": "", "read_back": True})
        self.assertEqual(plan["memory"]["count"]["contents"], "0700000007000000")
        self.assertEqual(
            plan["launches"][0]["arguments"][2:],
            [{"buffer": "count"}, {"scalar": "bd378635"}, {"scalar": "feffffffffffffff"}],
        )

    def test_a_strided_input_keeps_its_gaps(self) -> None:
        self.assertEqual(prepare.storage(Tensor("u8", [2, 2], b"abcd"), [3, 1]), b"ab\0cd")


@unittest.skipUnless(DRIVER, "the stand-in for the driver needs cuda.h")
class Launcher(InFolder):
    def launch(self, driver_does: str, seconds: int = 600) -> str:
        path = self.folder / "plan.json"
        path.write_text(json.dumps(self.plan()))
        settings = {"LD_LIBRARY_PATH": str(DRIVER), "KW_DRIVER_DOES": driver_does}
        with mock.patch.dict(os.environ, settings):
            runner = Runner(TOOL, time.monotonic() + 600, seconds)
            return runner.run([sys.executable, launcher.__file__, str(seconds), str(path)])[1]

    def test_allocates_exactly_and_leaves_outputs_unset(self) -> None:
        calls = ["allocate 8", "upload 8 to #0", "allocate 6", "allocate 8", "upload 8 to #2"]
        calls += ["function _ZN2ns3sumIfLi4EEEvPf"]
        calls += ["launch 5x2x1 of 64x1x1 with 128, second argument #1", "download 6 from #1"]
        self.assertEqual(self.launch("").splitlines(), [*calls, launcher.FINISHED])

    def test_a_fault_or_a_hang_is_an_alarm_but_a_missing_gpu_is_not(self) -> None:
        self.assertEqual(checkers.sanitizer_verdict(self.launch("fault")).outcome, "alarm")
        self.assertEqual(checkers.sanitizer_verdict(self.launch("hang", 1)).outcome, "alarm")
        self.assertEqual(checkers.sanitizer_verdict(self.launch("lack a GPU")).outcome, "unknown")


class Comparison(InFolder):
    def compare(self, *flags: str) -> tuple[int, str]:
        printed = io.StringIO()
        common = ["--tool", str(TOOL), "--device", "emulator", "--jobs", "2", "--budget", "1500"]
        common += ["--timeout", "200", "--json", str(self.folder / "out.json")]
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
            status = command.main([*common, *flags])
        return status, printed.getvalue()

    def test_counts_verify_and_allclose(self) -> None:
        pairs = ["max_nan", "sum_odd_block", "input_as_scratch"]
        status, table = self.compare("--ways", "verify", "allclose", "--pairs", *pairs)
        self.assertEqual(status, 0, table)
        self.assertIn("| verify | 2 of 2 | 3 of 3 | 0 of 3 | 0 of 6 |", table)
        self.assertIn("| allclose | 1 of 2 | 1 of 3 | 0 of 3 | 0 of 6 |", table)
        saved = json.loads((self.folder / "out.json").read_bytes())["kernels"]
        self.assertIn("mismatch", saved["max_nan.buggy"]["verify"]["detail"])

    def sanitize(self, script: str) -> tuple[int, str]:
        program = self.folder / "sanitizer"
        program.write_text(script)
        program.chmod(0o755)
        with mock.patch.object(command, "prepare"):
            return self.compare(
                "--ways", "sanitizer", "--sanitizer", str(program), "--pairs", "max_*"
            )

    def test_finds_the_kernel_that_a_sanitizer_means(self) -> None:
        status, table = self.sanitize(SANITIZER)
        self.assertEqual(status, 0, table)
        self.assertIn("| racecheck | 1 of 3 | 1 of 3 | 0 of 3 | 0 of 6 |", table)
        self.assertIn("any tool, missed: max_identity, max_idle_lanes", table)

    def test_a_sanitizer_that_cannot_run_neither_catches_nor_misses(self) -> None:
        status, table = self.sanitize(SANITIZER + "echo '========= Error: Device not supported.'")
        self.assertEqual(status, 3)
        self.assertIn("any tool | 0 of 3 | 0 of 3 | 0 of 3 | 6 of 6 |", table)

    def test_a_process_ends_at_the_deadline(self) -> None:
        with self.assertRaisesRegex(NoAnswerError, "out of time"):
            Runner(TOOL, time.monotonic() + 0.2, 1).run(["sleep", "infinity"])
