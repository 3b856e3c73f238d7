"""The parts of the peer benchmark that need no GPU and no framework."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from peers.activities import CALLS, Activity, summarize
from peers.gpu_lock import LOCK_VARIABLE, gpu_lock
from peers.results import Results, Row, Timing, load_results
from peers.schedule import time_peers, warm_caches
from peers.table import markdown
from peers.worker_process import WorkerProcess
from peers.workloads import DEFAULT_FILE, ROOT, Workload

H100 = "NVIDIA H100 80GB HBM3"

STAND_IN_WORKER = """
import json, os, sys, time
for line in sys.stdin:
    peer = json.loads(line)["peer"]
    if peer == "compile":
        os._exit(9)
    if peer == "autotune":
        time.sleep(600)
    timing = {"kernel_us": 5.0, "span_us": 6.0, "launches": 1}
    reply = {"error": "refused", "healthy": True} if peer == "xla" else {"timing": timing}
    print(json.dumps({**reply, "pid": os.getpid()}), flush=True)
"""

RECORDING_WORKER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    with open(sys.argv[1], "a") as log:
        log.write(f"{sys.argv[2]} {request['peer']} {request['text']}\\n")
    print(json.dumps({"error": "no such op", "healthy": True}), flush=True)
"""


def row(traffic: int, floor_us: float, **times: float) -> Row:
    return Row(traffic, floor_us, {name: Timing(time, time, 1) for name, time in times.items()})


def two_workloads() -> Results:
    rows = {
        "small": row(27_625_000, 10, kernwright=10, eager=40, xla=20),
        "large": row(320_125_000, 100, kernwright=400, eager=100),
    }
    rows["large"].errors["xla"] = "out of\nmemory"
    return Results(["eager", "xla"], rows, H100, {"JAX": "1.2"}, complete=True)


class ActivitiesTest(unittest.TestCase):
    def test_charges_neither_eviction_nor_gaps_nor_overlaps(self) -> None:
        activities = [Activity("earlier", -50, 9)]
        for call in range(CALLS):
            start = 1000.0 * call
            activities += [
                Activity("last", start + 120, 500 if call == 0 else 1),
                Activity("evict_l2", start, 90),
                Activity("first", start + 100, 4),
                Activity("overlapping", start + 102, 5),
            ]
        self.assertEqual(summarize(activities), Timing(kernel_us=8, span_us=21, launches=3))

    def test_calls_that_the_profiler_missed_are_not_free(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "only 0 of"):
            summarize(Activity("evict_l2", 100.0 * call, 90) for call in range(CALLS))


class TableTest(unittest.TestCase):
    def test_gives_floors_efficiencies_gaps_and_means(self) -> None:
        lines = markdown(two_workloads()).splitlines()
        self.assertEqual(lines[0], f"{H100}; JAX 1.2.")
        for line in [
            "| small | 27.6 | 10.0 | 10.0 | 40.0 | 20.0 | 1.00 | 0.50 | -50.0% (-10.0 µs) | 2.00 |",
            "| large | 320.1 | 100.0 | 400.0 | 100.0 | failed | 0.25 | 1.00 "
            "| +300.0% (+300.0 µs) | 0.25 |",
            "| geometric mean |  |  | **0.50** | **0.50** | **0.50** (1 of 2) | **0.50** "
            "| **0.71** | **+41.4%** | **0.71** |",
            "- large, xla: `` out of memory ``",
        ]:
            self.assertIn(line, lines)

    def test_sums_up_the_speed_ups_and_the_worst_gaps(self) -> None:
        rows = {
            "tiny": row(1, 1, kernwright=2, compile=8, xla=1),
            "huge": row(1, 1, kernwright=1000, compile=1000, xla=900),
            "won": row(1, 1, kernwright=10, xla=75),
        }
        self.assertEqual(
            markdown(Results(["compile", "xla"], rows)).splitlines()[-4:],
            [
                "- Speed-up over the best peer, in the geometric mean: **1.50**",
                "- Speed-up over torch.compile, in the geometric mean: **2.00** (2 of 3)",
                "- Worst gap in %: tiny, +100.0% (+1.0 µs)",
                "- Worst gap in µs: huge, +11.1% (+100.0 µs)",
            ],
        )


class WorkerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.worker = WorkerProcess([sys.executable, "-c", STAND_IN_WORKER], {})
        self.addCleanup(self.worker.stop)

    def test_a_crash_or_an_error_costs_only_its_cell(self) -> None:
        results = Results(["compile", "xla", "eager"], {"add": Row()})
        time_peers(self.worker, results, "add", Workload("a.kw", "add", ""))
        self.assertEqual(list(results.rows["add"].timings), ["eager"])
        errors = {"compile": "its process ended with status 9", "xla": "refused"}
        self.assertEqual(results.rows["add"].errors, errors)

    def test_a_hang_replaces_the_process_and_an_error_keeps_it(self) -> None:
        first = self.worker.ask({"peer": "xla"}, 600)["pid"]
        self.assertEqual(self.worker.ask({"peer": "eager"}, 600)["pid"], first)
        self.assertEqual(self.worker.ask({"peer": "autotune"}, 0), {"error": "timed out"})
        self.assertNotEqual(self.worker.ask({"peer": "eager"}, 600)["pid"], first)


class WarmingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory()), "file")

    def test_compiles_each_cell_once_whatever_fails(self) -> None:
        worker, *helpers = (
            WorkerProcess([sys.executable, "-c", RECORDING_WORKER, str(self.file), role], {})
            for role in ("worker", "helper", "helper")
        )
        self.addCleanup(worker.stop)
        workloads = {name: Workload("a.kw", name, name) for name in "abc"}
        warm_caches(
            worker, helpers, workloads, Results(["eager", "compile", "autotune", "xla"], {})
        )
        roles = ("helper autotune", "helper compile", "worker xla")
        expected = [f"{role} {name}" for role in roles for name in workloads]
        self.assertEqual(sorted(self.file.read_text().splitlines()), expected)

    def test_a_tuner_shares_the_gpu_with_nobody(self) -> None:
        self.enterContext(mock.patch.dict(os.environ, {LOCK_VARIABLE: str(self.file)}))
        other = self.enterContext(self.file.open("w"))
        with gpu_lock(exclusive=True), self.assertRaises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
        with gpu_lock(exclusive=False), self.assertRaises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        self.saved = self.folder / "results.json"

    def run_command(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", ROOT / "benchmarks" / "peers"]
        command += ["--tool", os.environ["KW_TOOL"], *words]
        return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")

    def bench_add(self, **changes: object) -> subprocess.CompletedProcess[str]:
        result = {
            "kernel": "add",
            "file": str(DEFAULT_FILE),
            "status": "pass",
            "ran_on": "gpu",
            "findings": [],
            "floor_us": 10.0,
        }
        timing = {"bytes": 27_625_000, "launches": 1, "kernel_us": 20.0, "span_us": 21.0}
        report = {"device": {"name": H100}, "results": [{**result, **timing, **changes}]}
        tool = self.folder / "tool"
        real = '[ "$1" = bench ] || exec "$KW_TOOL" "$@"'
        tool.write_text(f"#!/bin/sh\n{real}\ncat <<'END'\n{json.dumps(report)}\nEND\n")
        tool.chmod(0o755)
        return self.run_command("--tool", tool, "--only=add", "--peers=", "--json", self.saved)

    def test_prints_the_same_table_again_from_its_json(self) -> None:
        first = self.bench_add()
        self.assertEqual(first.returncode, 0, first.stderr)
        self.assertIn("| add | 27.6 | 10.0 | 20.0 | 0.50 |", first.stdout)
        self.assertEqual(self.run_command("--load", self.saved).stdout, first.stdout)

    def test_a_kernel_that_did_not_pass_on_a_gpu_has_no_time(self) -> None:
        for change in ({"status": "fail"}, {"ran_on": "emulator"}, {"kernel": "other"}):
            self.assertEqual(self.bench_add(**change).returncode, 1)
            self.assertEqual(load_results(self.saved).rows["add"].timings, {})

    def test_narrows_saved_results(self) -> None:
        two_workloads().save(self.saved)
        table = self.run_command("--load", self.saved, "--only=sm*", "--peers=eager").stdout
        self.assertIn("| small | 27.6 | 10.0 | 10.0 | 40.0 | 1.00 | 0.25 | -75.0%", table)
        self.assertNotIn("large", table)

    def test_loads_results_that_have_cupy_and_no_settings(self) -> None:
        Results(["cupy"], {"add": row(1, 1, kernwright=2, cupy=6)}, complete=True).save(self.saved)
        saved = json.loads(self.saved.read_text())
        del saved["settings"], saved["dynamic"]
        self.saved.write_text(json.dumps(saved))
        table = self.run_command("--load", self.saved).stdout
        self.assertIn("| Kernwright | CuPy |", table)
        self.assertIn("| 2.0 | 6.0 |", table)

    def test_bad_usage_names_its_cause(self) -> None:
        self.saved.write_text("[]")
        for words, cause in [
            (["--only=nothing"], "no workload matches 'nothing'"),
            (["--peers=numpy"], "unknown peer 'numpy'"),
            (["--set", "rows=3"], "rows"),
            ([str(self.folder / "missing.kw")], "missing.kw"),
            (["--tool", str(self.folder / "absent")], "absent"),
            (["--load", str(self.saved)], "does not hold results"),
        ]:
            process = self.run_command(*words)
            self.assertEqual(process.returncode, 2)
            self.assertIn(cause, process.stderr)
