"""Measures one block under one back end, in a process of its own."""

import copy
import statistics
import time
from collections import Counter
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.profiler import ProfilerActivity, profile

from peers.activities import Activity, busy_us
from training.blocks import Block

STEPS = 10
LIBRARY_OPS = ("mm", "addmm", "bmm", "baddbmm", "convolution", "_scaled_dot_product")


@dataclass
class Measurement:
    compile_s: float
    step_us: float
    # All that the GPU does outside matrix products, attention and convolutions.
    other_us: float
    # The worst of the output, the gradients and the buffers: distance from f32, over eager's.
    error_ratio: float
    kernels: dict[str, float]


class Step:
    """Forward and backward, with a gradient for the input too."""

    def __init__(self, module: nn.Module, x: Tensor, autocast: bool, backend: str | None) -> None:
        self.module = module
        self.x = x.detach().requires_grad_()
        self.autocast = autocast
        self.forward = torch.compile(module, backend=backend) if backend else module

    def __call__(self, gradient: Tensor) -> Tensor:
        self.module.zero_grad()
        self.x.grad = None
        with torch.autocast("cuda", torch.bfloat16, enabled=self.autocast):
            y: Tensor = self.forward(self.x)
        torch.autograd.backward(y, gradient.to(y.dtype))
        return y

    def results(self, gradient: Tensor) -> list[Tensor]:
        y = self(gradient)
        gradients = [p.grad for p in (self.x, *self.module.parameters()) if p.grad is not None]
        return [t.detach().float().clone() for t in (y, *gradients, *self.module.buffers())]


def error_ratio(ours: list[Tensor], eager: list[Tensor], exact: list[Tensor]) -> float:
    return max(
        float((a - c).norm() / ((b - c).norm() + 1e-6 * c.norm()))
        for a, b, c in zip(ours, eager, exact, strict=True)
    )


def step_us(step: Step, gradient: Tensor) -> float:
    events = [torch.cuda.Event(enable_timing=True) for _ in range(3 * STEPS)]
    for event in events:
        step(gradient)
        event.record()
    torch.cuda.synchronize()
    pairs = zip(events[STEPS:], events[STEPS + 1 :], strict=False)
    return statistics.median(1000 * float(start.elapsed_time(end)) for start, end in pairs)


def gpu_times(step: Step, gradient: Tensor) -> tuple[float, dict[str, float]]:
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as trace:
        for _ in range(STEPS):
            step(gradient)
        torch.cuda.synchronize()
    # An op knows its kernels only by name and duration.
    library: Counter[tuple[str, float]] = Counter()
    for event in trace.events():
        caller = event
        while caller and not caller.name.removeprefix("aten::").startswith(LIBRARY_OPS):
            caller = caller.cpu_parent
        if caller:
            library.update((kernel.name, kernel.duration) for kernel in event.kernels)
    others = []
    for event in trace.events():
        if event.device_type.name == "CUDA" and not event.is_user_annotation:
            activity = Activity(event.name, event.time_range.start, event.time_range.elapsed_us())
            library[activity.name, activity.duration_us] -= 1
            if library[activity.name, activity.duration_us] < 0:
                others.append(activity)
    others.sort(key=lambda activity: activity.start_us)
    kernels: Counter[str] = Counter()
    for activity in others:
        kernels[activity.name] += round(1000 * activity.duration_us)
    return busy_us(others) / STEPS, {name: ns / 1000 / STEPS for name, ns in kernels.items()}


def measure(block: Block, backend: str) -> Measurement:
    torch.manual_seed(0)
    with torch.device("cuda"):
        module = block.module().to(block.weights)
        module.to(memory_format=block.layout)  # type: ignore[call-overload]
        x, gradient = (
            torch.randn(block.shape, dtype=block.activations).to(memory_format=block.layout)
            for _ in range(2)
        )
    autocast = block.weights == torch.float32
    exact = Step(copy.deepcopy(module).float(), x.float(), False, None).results(gradient)
    eager = Step(copy.deepcopy(module), x, autocast, None).results(gradient)
    torch.cuda.synchronize()

    start = time.perf_counter()
    step = Step(module, x, autocast, backend)
    ours = step.results(gradient)
    torch.cuda.synchronize()
    compile_s = time.perf_counter() - start

    # Before the profiler, which leaves each launch slower.
    whole_us = step_us(step, gradient)
    other_us, kernels = gpu_times(step, gradient)
    ratio = error_ratio(ours, eager, exact)
    return Measurement(compile_s, whole_us, other_us, ratio, kernels)
