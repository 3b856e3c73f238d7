"""The order of a run: caches are warmed in parallel, then one contender at a time is timed."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers.results import Results, Timing
from peers.worker_process import WorkerProcess
from peers.workloads import ROOT

COMPILING_PEERS = ("autotune", "compile")
# The frameworks share CUDA's libraries, and this order of loading them is known to work.
FRAMEWORKS = ("cupy", "jax", "jax.numpy", "torch", "triton")
CELL_SECONDS = 120.0
WARMING_SECONDS = 75.0


def say(message: str) -> None:
    print(f"peers: {message}", file=sys.stderr, flush=True)


def new_worker(scratch: Path, warming: bool) -> WorkerProcess:
    """Workers share compiled kernels only. Tuning on a busy GPU would handicap the peer."""
    search_path = [str(ROOT / "benchmarks"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {
        "PYTHONPATH": os.pathsep.join(search_path),
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "TRITON_CACHE_DIR": str(scratch / "triton"),
        "TORCHINDUCTOR_CACHE_DIR": str(scratch / ("warming" if warming else "timing")),
    }
    if warming:
        environment |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}
    modules = [name for name in FRAMEWORKS if not (warming and name.startswith("jax"))]
    return WorkerProcess([sys.executable, "-m", "peers.worker", *modules], environment)


def warm_caches(results: Results, jobs: int, make_worker: Callable[[], WorkerProcess]) -> None:
    """Only saves time, so a failure is left for the timed run to report."""
    peers = [peer for peer in COMPILING_PEERS if peer in results.peers]
    # The slowest to compile come last in the file, and start first here.
    cells = [(workload, peer) for peer in peers for workload in reversed(results.rows)]
    deadline = time.monotonic() + WARMING_SECONDS

    def work(queue: Iterator[tuple[str, str]]) -> None:
        worker = make_worker()
        try:
            for workload, peer in queue:
                request = {"action": "warm", "workload": workload, "peer": peer}
                if "error" in worker.ask(request, deadline - time.monotonic()):
                    break
        finally:
            worker.stop()

    # A process takes as long to start as a few kernels take to compile.
    jobs = min(jobs, len(cells) // 4)
    if jobs > 1:
        say(f"compiling in {jobs} processes")
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(work, [iter(cells)] * jobs))


def describe_peers(worker: WorkerProcess, results: Results) -> str | None:
    """Returns the reason if the peers cannot run at all."""
    reply = worker.ask({"action": "describe"}, CELL_SECONDS)
    if "error" in reply:
        return str(reply["error"])
    results.card = reply["card"]
    results.versions |= reply["versions"]
    return None


def time_peers(worker: WorkerProcess, results: Results, name: str) -> None:
    row = results.rows[name]
    for peer in results.peers:
        reply = worker.ask({"action": "time", "workload": name, "peer": peer}, CELL_SECONDS)
        if "error" in reply:
            row.errors[peer] = reply["error"]
        elif reply:
            row.add(peer, Timing(**reply["timing"]), reply["bytes"])
    times = [f"{contender}={timing.kernel_us:.1f}" for contender, timing in row.timings.items()]
    say(" ".join([f"{name}:", *times, *(f"{contender}=failed" for contender in row.errors)]))
