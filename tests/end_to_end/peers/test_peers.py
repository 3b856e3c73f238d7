"""The parts of the peer benchmark that need no GPU and no framework."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from peers.activities import CALLS, Activity, summarize
from peers.results import Results, Row, Timing, load_results
from peers.schedule import time_peers
from peers.table import markdown
from peers.worker_process import WorkerProcess
from peers.workloads import ROOT, SUM_AXES, WORKLOAD_FILE, Input, read_workloads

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
    print(json.dumps({**reply, "bytes": 64, "pid": os.getpid()}), flush=True)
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


class WorkloadsTest(unittest.TestCase):
    def test_reads_every_kernel_with_its_inputs(self) -> None:
        workloads = read_workloads()
        self.assertEqual(len(workloads), 33)
        self.assertEqual(workloads["bias_gelu"][1], Input("bf16", (8192,)))
        self.assertEqual(len(workloads["layernorm_backward"]), 5)

    def test_peers_sum_over_the_same_axes_as_we_do(self) -> None:
        sums = re.findall(r"kernel (sum_\w+).*\n.*axis=(.*)\)", WORKLOAD_FILE.read_text())
        axes = {name: tuple(map(int, re.findall(r"\d+", text))) for name, text in sums}
        self.assertEqual(axes, SUM_AXES)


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
            "| small | 27.6 | 10.0 | 10.0 | 40.0 | 20.0 | 1.00 | 0.50 | -50.0% (-10.0 µs) |",
            "| large | 320.1 | 100.0 | 400.0 | 100.0 | failed | 0.25 | 1.00 "
            "| +300.0% (+300.0 µs) |",
            "| geometric mean |  |  | **0.50** | **0.50** | **0.50** (1 of 2) | **0.50** "
            "| **0.71** | **+41.4%** |",
            "- large, xla: `` out of memory ``",
        ]:
            self.assertIn(line, lines)

    def test_a_contender_that_moves_other_bytes_is_reported(self) -> None:
        mixed = row(100, 1, kernwright=1)
        mixed.add("eager", Timing(1, 1, 1), 200)
        self.assertEqual(mixed.errors, {"eager": "not the same work: 200 bytes against 100"})


class WorkerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.worker = WorkerProcess([sys.executable, "-c", STAND_IN_WORKER], {})
        self.addCleanup(self.worker.stop)

    def test_a_crash_or_an_error_costs_only_its_cell(self) -> None:
        results = Results(["eager", "compile", "xla", "cupy"], {"add": Row()})
        time_peers(self.worker, results, "add")
        self.assertEqual(list(results.rows["add"].timings), ["eager", "cupy"])
        errors = {"compile": "its process ended with status 9", "xla": "refused"}
        self.assertEqual(results.rows["add"].errors, errors)

    def test_a_hang_replaces_the_process_and_an_error_keeps_it(self) -> None:
        first = self.worker.ask({"peer": "xla"}, 600)["pid"]
        self.assertEqual(self.worker.ask({"peer": "eager"}, 600)["pid"], first)
        self.assertEqual(self.worker.ask({"peer": "autotune"}, 0), {"error": "timed out"})
        self.assertNotEqual(self.worker.ask({"peer": "eager"}, 600)["pid"], first)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        self.saved = self.folder / "results.json"

    def run_command(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", ROOT / "benchmarks" / "peers", *words]
        return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")

    def bench_add(self, **changes: object) -> subprocess.CompletedProcess[str]:
        result = {
            "kernel": "add",
            "status": "pass",
            "ran_on": "gpu",
            "findings": [],
            "floor_us": 10.0,
        }
        timing = {"bytes": 27_625_000, "launches": 1, "kernel_us": 20.0, "span_us": 21.0}
        report = {"device": {"name": H100}, "results": [{**result, **timing, **changes}]}
        tool = self.folder / "tool"
        tool.write_text(f"#!/bin/sh\ncat <<'END'\n{json.dumps(report)}\nEND\n")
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

    def test_bad_usage_names_its_cause(self) -> None:
        self.saved.write_text("[]")
        for words, cause in [
            (["--only=nothing"], "no workload matches 'nothing'"),
            (["--peers=numpy"], "unknown peer 'numpy'"),
            (["--tool", str(self.folder / "absent")], "absent"),
            (["--load", str(self.saved)], "does not hold results"),
        ]:
            process = self.run_command(*words)
            self.assertEqual(process.returncode, 2)
            self.assertIn(cause, process.stderr)
