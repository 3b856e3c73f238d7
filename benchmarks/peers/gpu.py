"""Runs a peer on the GPU and times it as `kernwright bench` does: cold L2, CUPTI's timestamps."""

import functools
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import cupy as cp
import torch
from torch.profiler import ProfilerActivity, profile

from peers.activities import CALLS, EVICTION_KERNEL, Activity, summarize
from peers.calls import COMPILE_MODES, load_kernel, torch_call, xla_call
from peers.gpu_lock import gpu_lock
from peers.inputs import random_input
from peers.results import Timing
from peers.worker_process import Message

Call = Callable[[], object]

DEVICE = "cuda"
LIBRARIES = {"torch": "PyTorch", "triton": "Triton", "jax": "JAX"}

# It only reads: writing would leave dirty lines for the timed kernel to write back.
EVICTION_SOURCE = r"""
extern "C" __global__ void evict_l2(const int4* ballast, long vectors, int* sink) {
  int bits = 0;
  for (long i = blockIdx.x * 256L + threadIdx.x; i < vectors; i += gridDim.x * 256L) {
    int4 v = ballast[i];
    bits ^= v.x ^ v.y ^ v.z ^ v.w;
  }
  if (bits == 12345) *sink = bits;
}
"""
BALLAST_VECTORS = 1 << 24


@functools.cache
def eviction() -> Call:
    kernel = cp.RawKernel(EVICTION_SOURCE, EVICTION_KERNEL)
    ballast, sink = cp.zeros(4 * BALLAST_VECTORS, cp.int32), cp.zeros(1, cp.int32)
    return lambda: kernel((1056,), (256,), (ballast, cp.int64(BALLAST_VECTORS), sink))


@functools.lru_cache(maxsize=1)
def random_inputs(text: str, settings: str) -> list[Any]:
    with gpu_lock(exclusive=False):
        torch.cuda.empty_cache()
        inputs = [random_input(spec, DEVICE) for spec in load_kernel(text, settings).inputs]
        torch.cuda.synchronize()
    return inputs


def prepare(request: Message) -> Call:
    text, settings, peer = request["text"], request["settings"], request["peer"]
    inputs = random_inputs(text, settings)
    with gpu_lock(exclusive=False):
        if peer == "xla":
            call = xla_call(text, settings, inputs, torch.cuda.synchronize)
        else:
            options = {"mode": COMPILE_MODES.get(peer), "dynamic": request["dynamic"]}
            compiler = options if peer in COMPILE_MODES else {}
            call = torch_call(load_kernel(text, settings), inputs, DEVICE, **compiler)
        torch.cuda.synchronize()
    return call


def run_and_wait(call: Call) -> Any:
    outputs = call()
    torch.cuda.synchronize()
    return outputs


def measure(call: Call) -> Timing:
    evict = eviction()
    run_and_wait(evict)
    run_and_wait(call)
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        for _ in range(CALLS):
            run_and_wait(evict)
            run_and_wait(call)
    return summarize(
        Activity(event.name, event.time_range.start, event.time_range.elapsed_us())
        for event in trace.events()
        if event.device_type.name == "CUDA"
    )


@functools.cache
def lock_inductors_timer() -> None:
    """All of Inductor's tuners time through this method, which begins and ends by synchronising."""
    from torch._inductor.runtime.benchmarking import benchmarker

    locked = gpu_lock(exclusive=True)(benchmarker.benchmark_gpu)
    benchmarker.benchmark_gpu = locked  # type: ignore[method-assign]


def warm(request: Message) -> None:
    """Compiles and tunes, while other processes do the same."""
    call = prepare(request)
    if request["peer"] == "xla":
        # XLA tunes inside its compiler.
        with gpu_lock(exclusive=True):
            run_and_wait(call)
    else:
        lock_inductors_timer()
        run_and_wait(call)


def time_peer(request: Message) -> Message:
    call = prepare(request)
    run_and_wait(call)
    return {"timing": asdict(measure(call))}


def describe() -> Message:
    versions = {
        title: str(sys.modules[module].__version__)
        for module, title in LIBRARIES.items()
        if module in sys.modules
    }
    return {"card": torch.cuda.get_device_name(), "versions": versions}
