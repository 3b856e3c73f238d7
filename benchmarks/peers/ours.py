"""Times Kernwright through its own `bench` command."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from peers.results import OURS, Results, Row, Timing
from peers.workloads import Workload, set_flag


def add_result(row: Row, result: Any) -> None:
    if result["status"] != "pass" or result["ran_on"] != "gpu" or "kernel_us" not in result:
        messages = [finding["message"] for finding in result["findings"]]
        row.errors[OURS] = "; ".join(messages) or f"{result['status']}, ran on {result['ran_on']}"
    else:
        row.timings[OURS] = Timing(result["kernel_us"], result["span_us"], result["launches"])
        row.bytes = result["bytes"]
        row.floor_us = result.get("floor_us")


def time_ours(
    tool: str, files: Sequence[str], workloads: Mapping[str, Workload], results: Results
) -> None:
    rows = {(each.file, each.kernel): results.rows[name] for name, each in workloads.items()}
    command = [tool, "bench", *files, *set_flag(results.settings), "--device", "cuda"]
    command += ["--kernel", ",".join(dict.fromkeys(kernel for _, kernel in rows)), "--json", "-"]
    # The peers' own method: the median of 15 cold calls, by CUPTI's timestamps.
    command += ["--no-verify", "--no-batch", "--stop", "count", "--timer", "cupti"]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    try:
        report = json.loads(process.stdout)
        for result in report["results"]:
            if row := rows.get((result["file"], result["kernel"])):
                add_result(row, result)
        results.card = (report.get("device") or {}).get("name", results.card)
        problem = "no result"
    except (KeyError, TypeError, ValueError) as error:
        problem = f"no readable report ({error!r})"
    for row in results.rows.values():
        if OURS not in row.timings and OURS not in row.errors:
            row.errors[OURS] = f"bench exited with {process.returncode} and {problem}"


def our_version(tool: str) -> str:
    """Also gets `./kw` to build, before anything is timed. Raises OSError if it cannot start."""
    command = [tool, "--version"]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    words = process.stdout.decode(errors="replace").split()
    return next((word for word in words if word[0].isdigit()), "of unknown version")
