"""The order of a run: caches are warmed in parallel, then one contender at a time is timed."""

import contextlib
import os
import sys
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers.gpu_lock import LOCK_VARIABLE
from peers.results import Results, Timing
from peers.worker_process import Message, WorkerProcess
from peers.workloads import ROOT, Workload

INDUCTOR_PEERS = ("autotune", "compile")
# The frameworks share CUDA's libraries, and this order of loading them is known to work.
FRAMEWORKS = ("cupy", "jax", "jax.numpy", "torch", "triton", "torch._inductor.compile_fx")
CELL_SECONDS = 120.0
STARTED = time.monotonic()


def say(message: str) -> None:
    print(f"peers [{time.monotonic() - STARTED:.0f} s]: {message}", file=sys.stderr, flush=True)


def new_worker(scratch: Path, warming: bool) -> WorkerProcess:
    """Workers share compiled kernels, and what the autotuner chose."""
    search_path = [str(ROOT / "benchmarks"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {
        "PYTHONPATH": os.pathsep.join(search_path),
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_ENABLE_X64": "1",
        LOCK_VARIABLE: str(scratch / "gpu.lock"),
        "TRITON_CACHE_DIR": str(scratch / "triton"),
        "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
        # A bundle is saved before tuning, and a process that loads one may tune again.
        "TORCHINDUCTOR_BUNDLE_TRITON_INTO_FX_GRAPH_CACHE": "0",
    }
    if warming:
        environment |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}
    modules = [name for name in FRAMEWORKS if not (warming and name.startswith("jax"))]
    return WorkerProcess([sys.executable, "-m", "peers.worker", *modules], environment)


def cell_request(action: str, results: Results, workload: Workload, peer: str) -> Message:
    how = {"settings": results.settings, "dynamic": results.dynamic}
    return {"action": action, "text": workload.text, "peer": peer, **how}


def helper_count(results: Results, jobs: int) -> int:
    """A process takes as long to start as a few kernels take to compile."""
    cells = len(results.rows) * sum(peer in results.peers for peer in INDUCTOR_PEERS)
    count = min(jobs, cells // 2)
    return count if count > 1 else 0


def warm_caches(
    worker: WorkerProcess,
    helpers: Sequence[WorkerProcess],
    workloads: Mapping[str, Workload],
    results: Results,
) -> None:
    """The helpers fill Inductor's caches on disk, while the worker that will time compiles for XLA.

    It only saves time, so a failure is left for the timed run to report. No helper outlives it.
    """
    # The longest kernels take longest to tune, so they start first.
    ordered = sorted(workloads.values(), key=lambda workload: -len(workload.text))

    def requests(peers: Sequence[str]) -> deque[Message]:
        chosen = [peer for peer in peers if peer in results.peers]
        return deque(
            cell_request("warm", results, each, peer) for peer in chosen for each in ordered
        )

    def work(process: WorkerProcess, queue: deque[Message]) -> None:
        with contextlib.suppress(IndexError):
            while True:
                process.ask(queue.popleft(), CELL_SECONDS)

    if not helpers:
        return
    say(f"compiling in {len(helpers) + 1} processes")
    for_xla, for_inductor = requests(["xla"]), requests(INDUCTOR_PEERS)
    with ThreadPoolExecutor(len(helpers) + 1) as pool:
        try:
            list(pool.map(work, [worker, *helpers], [for_xla, *[for_inductor] * len(helpers)]))
        except KeyboardInterrupt:
            worker.kill()
            raise
        finally:
            for_xla.clear()
            for_inductor.clear()
            for helper in helpers:
                helper.kill()
    for helper in helpers:
        helper.stop()


def describe_peers(worker: WorkerProcess, results: Results) -> str | None:
    """Returns the reason if the peers cannot run at all."""
    reply = worker.ask({"action": "describe"}, CELL_SECONDS)
    if "error" in reply:
        return str(reply["error"])
    results.card = reply["card"]
    results.versions |= reply["versions"]
    return None


def time_peers(worker: WorkerProcess, results: Results, name: str, workload: Workload) -> None:
    row = results.rows[name]
    for peer in results.peers:
        reply = worker.ask(cell_request("time", results, workload, peer), CELL_SECONDS)
        if "error" in reply:
            row.errors[peer] = reply["error"]
        else:
            row.timings[peer] = Timing(**reply["timing"])
    times = [f"{contender}={timing.kernel_us:.1f}" for contender, timing in row.timings.items()]
    say(" ".join([f"{name}:", *times, *(f"{contender}=failed" for contender in row.errors)]))
