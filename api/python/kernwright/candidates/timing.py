"""Has the harness time a candidate, on the inputs on which it times our own kernel."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch

from kernwright import _native
from kernwright._native import BenchResult, Kernel, Result
from kernwright.candidates.call import Call


def bench_candidate(
    spec: Kernel, candidate: Callable[..., object], verdict: Result, device: str, seed: int
) -> BenchResult:
    """`verdict` is that of its verification."""
    if verdict.ran_on == "emulator":
        device = "emulator"

    with ExitStack() as stack:

        def prepare(gpu: str, buffers: list[int]) -> Callable[[], object]:
            # The harness evicts the cache on the default stream.
            stack.enter_context(torch.cuda.stream(torch.cuda.default_stream(gpu)))
            garbage = torch.zeros(1, dtype=torch.uint8, device=gpu)
            request: Any = SimpleNamespace(
                kernel=spec, device=gpu, emulator=None, buffers=[*buffers, garbage.data_ptr()]
            )
            return partial(candidate, *Call(request).arguments())

        return _native.bench_candidate(spec, verdict, prepare, device, seed)
