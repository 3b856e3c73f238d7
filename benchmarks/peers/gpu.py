"""Runs a peer on the GPU and times it as `kernwright bench` does: cold L2, CUPTI's timestamps."""

import functools
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import cupy as cp
import torch
from torch.profiler import ProfilerActivity, profile

from peers import formulas_cupy, formulas_torch
from peers.activities import CALLS, EVICTION_KERNEL, Activity, summarize
from peers.results import Timing
from peers.worker_process import Message
from peers.workloads import read_workloads

Call = Callable[[], object]

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16, "i8": torch.int8}
COMPILE_MODES = {"compile": None, "autotune": "max-autotune-no-cudagraphs"}
LIBRARIES = {"torch": "PyTorch", "triton": "Triton", "jax": "JAX", "cupy": "CuPy"}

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
def random_inputs(workload: str) -> list[Any]:
    inputs = []
    for tensor in read_workloads()[workload]:
        scale = 30 if tensor.dtype == "i8" else 1
        inputs.append((torch.randn(tensor.shape, device="cuda") * scale).to(DTYPES[tensor.dtype]))
    torch.cuda.synchronize()
    return inputs


def prepare(workload: str, peer: str) -> Call | None:
    """None if the peer has no such workload."""
    inputs = random_inputs(workload)
    if peer == "xla":
        import jax
        import jax.numpy as jnp

        from peers import formulas_jax

        jitted = jax.jit(formulas_jax.FORMULAS[workload])
        arrays = [jnp.from_dlpack(tensor) for tensor in inputs]
        return lambda: jax.block_until_ready(jitted(*arrays))
    if peer == "cupy":
        # CuPy is timed on the workloads without 16-bit floats.
        narrow = any(tensor.dtype in ("bf16", "f16") for tensor in read_workloads()[workload])
        if narrow or workload not in formulas_cupy.FORMULAS:
            return None
        arrays = [cp.from_dlpack(tensor) for tensor in inputs]
        return lambda: formulas_cupy.FORMULAS[workload](*arrays)
    formula = formulas_torch.FORMULAS[workload]
    if peer in COMPILE_MODES:
        torch._dynamo.reset()
        formula = torch.compile(formula, dynamic=False, mode=COMPILE_MODES[peer])
    return lambda: formula(*inputs)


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
def traffic(workload: str) -> int:
    """Each input read once and each output written once."""
    inputs = random_inputs(workload)
    outputs = run_and_wait(lambda: formulas_torch.FORMULAS[workload](*inputs))
    tensors = [*inputs, *(outputs if isinstance(outputs, tuple) else [outputs])]
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors)


def warm(workload: str, peer: str) -> None:
    if call := prepare(workload, peer):
        run_and_wait(call)


def time_peer(workload: str, peer: str) -> Message:
    call = prepare(workload, peer)
    if call is None:
        return {}
    run_and_wait(call)
    return {"timing": asdict(measure(call)), "bytes": traffic(workload)}


def describe() -> Message:
    versions = {
        title: str(sys.modules[module].__version__)
        for module, title in LIBRARIES.items()
        if module in sys.modules
    }
    return {"card": torch.cuda.get_device_name(), "versions": versions}
