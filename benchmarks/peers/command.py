"""The command line."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from peers import schedule
from peers.ours import our_version, time_ours
from peers.results import HEADINGS, PEERS, Results, Row, load_results
from peers.table import markdown
from peers.workloads import DEFAULT_FILE, ROOT, Workload, read_workloads

DESCRIPTION = """Times Kernwright beside its peers on the kernels of .kw files and prints a Markdown
table. Needs an NVIDIA GPU that nothing else uses, PyTorch and CuPy, and JAX for XLA. Exits with 1
if a cell failed, 2 on bad usage, and 3 if the run was cut short."""


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/peers", description=DESCRIPTION)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE.kw", help="default: benchmarks/workloads.kw")
    add("--set", default="", metavar="NAME=VALUE,...", help="values for params and sizes")
    add("--dynamic", action="store_true", help="give torch.compile each `size` as a symbol")
    add("--tool", default=str(ROOT / "kw"), metavar="PATH", help="kernwright; default: ./kw")
    add("--only", default="*", metavar="GLOB,...", help="workloads, such as 'sum_*,add'")
    add("--peers", metavar="NAME,...", help=f"default: {','.join(PEERS)}")
    add("--json", type=Path, metavar="PATH", help="save the results here after each workload")
    add("--load", type=Path, metavar="PATH", help="print the table of saved results; run nothing")
    jobs = min(14, len(os.sched_getaffinity(0)))
    add("--jobs", type=int, default=jobs, metavar="N", help="processes that compile beforehand")
    arguments = parser.parse_intermixed_args(words)
    arguments.files = list(dict.fromkeys(arguments.files)) or [str(DEFAULT_FILE)]
    known = HEADINGS if arguments.load else PEERS
    names = known if arguments.peers is None else arguments.peers.split(",")
    arguments.peers = [peer for peer in names if peer]
    for peer in arguments.peers:
        if peer not in known:
            parser.error(f"unknown peer '{peer}'; the peers are {', '.join(known)}")
    return arguments


def select(names: Sequence[str], globs: str) -> list[str]:
    patterns = globs.split(",")
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise ValueError(f"no workload matches '{pattern}'; they are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def measure(
    arguments: argparse.Namespace,
    workloads: Mapping[str, Workload],
    results: Results,
    save: Callable[[], None],
) -> None:
    with contextlib.ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="peers-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(folder))
        worker = schedule.new_worker(scratch, warming=False)
        count = schedule.helper_count(results, arguments.jobs)
        helpers = [schedule.new_worker(scratch, warming=True) for _ in range(count)]
        for process in [worker, *helpers] if results.peers else []:
            stack.callback(process.stop)
            process.start()
        schedule.say("timing Kernwright")
        time_ours(arguments.tool, arguments.files, workloads, results)
        save()
        if results.peers and (reason := schedule.describe_peers(worker, results)):
            schedule.say(f"error: the peers cannot run: {reason}")
            return
        schedule.warm_caches(worker, helpers, workloads, results)
        for name, workload in workloads.items():
            schedule.time_peers(worker, results, name, workload)
            save()
        results.complete = True


def run(arguments: argparse.Namespace) -> Results:
    version = our_version(arguments.tool)
    workloads = read_workloads(arguments.tool, arguments.files, arguments.set)
    workloads = {name: workloads[name] for name in select(list(workloads), arguments.only)}
    results = Results(
        [peer for peer in PEERS if peer in arguments.peers],
        {name: Row() for name in workloads},
        versions={"Kernwright": version},
        settings=arguments.set,
        dynamic=arguments.dynamic,
    )

    def save() -> None:
        if arguments.json:
            results.save(arguments.json)

    save()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        measure(arguments, workloads, results, save)
    except KeyboardInterrupt:
        schedule.say("interrupted")
    save()
    return results


def load(arguments: argparse.Namespace) -> Results:
    results = load_results(arguments.load)
    results.peers = [peer for peer in results.peers if peer in arguments.peers]
    results.rows = {name: results.rows[name] for name in select(list(results.rows), arguments.only)}
    for row in results.rows.values():
        for peer in HEADINGS.keys() - results.peers:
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
