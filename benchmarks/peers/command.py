"""The command line."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from peers import schedule
from peers.ours import our_version, time_ours
from peers.results import PEERS, Results, Row, load_results
from peers.table import markdown
from peers.workloads import ROOT, read_workloads

DESCRIPTION = """Times Kernwright beside its peers on benchmarks/workloads.kw and prints a Markdown
table. Needs an NVIDIA GPU that nothing else uses, PyTorch and CuPy, and JAX for XLA. Exits with 1
if a cell failed, 2 on bad usage, and 3 if the run was cut short."""


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/peers", description=DESCRIPTION)
    add = parser.add_argument
    add("--tool", default=str(ROOT / "kw"), metavar="PATH", help="kernwright; default: ./kw")
    add("--only", default="*", metavar="GLOB,...", help="workloads, such as 'sum_*,add'")
    add("--peers", default=",".join(PEERS), metavar="NAME,...", help="default: %(default)s")
    add("--json", type=Path, metavar="PATH", help="save the results here after each workload")
    add("--load", type=Path, metavar="PATH", help="print the table of saved results; run nothing")
    jobs = min(14, len(os.sched_getaffinity(0)))
    add("--jobs", type=int, default=jobs, metavar="N", help="processes that compile beforehand")
    arguments = parser.parse_args(words)
    arguments.peers = [peer for peer in arguments.peers.split(",") if peer]
    for peer in arguments.peers:
        if peer not in PEERS:
            parser.error(f"unknown peer '{peer}'; the peers are {', '.join(PEERS)}")
    return arguments


def select(names: Sequence[str], globs: str) -> list[str]:
    patterns = globs.split(",")
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise ValueError(f"no workload matches '{pattern}'; they are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def measure(results: Results, tool: str, jobs: int, save: Callable[[], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="peers-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        worker = schedule.new_worker(scratch, warming=False)
        try:
            if results.peers:
                worker.start()
            schedule.say("timing Kernwright")
            time_ours(tool, results)
            save()
            if results.peers:
                if reason := schedule.describe_peers(worker, results):
                    schedule.say(f"error: the peers cannot run: {reason}")
                    return
                schedule.warm_caches(results, jobs, lambda: schedule.new_worker(scratch, True))
            for name in results.rows:
                schedule.time_peers(worker, results, name)
                save()
            results.complete = True
        finally:
            worker.stop()


def run(arguments: argparse.Namespace) -> Results:
    rows = {name: Row() for name in select(list(read_workloads()), arguments.only)}
    results = Results([peer for peer in PEERS if peer in arguments.peers], rows)
    results.versions["Kernwright"] = our_version(arguments.tool)

    def save() -> None:
        if arguments.json:
            results.save(arguments.json)

    save()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        measure(results, arguments.tool, arguments.jobs, save)
    except KeyboardInterrupt:
        schedule.say("interrupted")
    save()
    return results


def load(arguments: argparse.Namespace) -> Results:
    results = load_results(arguments.load)
    results.peers = [peer for peer in results.peers if peer in arguments.peers]
    results.rows = {name: results.rows[name] for name in select(list(results.rows), arguments.only)}
    for row in results.rows.values():
        for peer in PEERS.keys() - results.peers:
            row.timings.pop(peer, None)
            row.errors.pop(peer, None)
    return results


def main(words: Sequence[str]) -> int:
    arguments = parse_arguments(words)
    try:
        results = load(arguments) if arguments.load else run(arguments)
    except (OSError, ValueError) as error:
        schedule.say(f"error: {error}")
        return 2
    sys.stdout.buffer.write(f"{markdown(results)}\n".encode())
    if not results.complete:
        return 3
    return 1 if any(row.errors for row in results.rows.values()) else 0
