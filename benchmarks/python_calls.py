"""The host's time for one call of a small RMSNorm from Python: ours, eager and torch.compile.

Needs a GPU and the `kernwright` package. Each figure is the median over batches of calls that are
short enough never to fill the GPU's queue. It fails if one of ours misses its target.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

import torch

import kernwright

ROWS, WIDTH = 16, 4096
GIVEN_US, NEW_US = 5, 8
RMSNORM = f"""
kernel rmsnorm(x: bf16[rows, {WIDTH}], w: bf16[{WIDTH}]) {{
  v = cast(x, f32)
  y = cast(v * rsqrt(mean(v * v, axis=1, keepdims=true) + 1e-6) * cast(w, f32), bf16)
  return y
}}
"""


def host_us(call: Callable[[], object], batches: int = 100, calls: int = 200) -> float:
    call()
    times = []
    for _ in range(batches):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        times.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(times)


def rmsnorm(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, (WIDTH,), w, 1e-6)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-inductor", action="store_true", help="leave torch.compile out")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("python_calls needs a GPU")

    x = torch.randn(ROWS, WIDTH, dtype=torch.bfloat16, device="cuda")
    w, y = x[0].clone(), torch.empty_like(x)
    fixed = kernwright.compile(kernwright.parse(f"param rows = {ROWS}\n{RMSNORM}"))
    sized = kernwright.compile(kernwright.parse(f"size rows = {ROWS}\n{RMSNORM}"))
    for ours in (fixed, sized):
        torch.testing.assert_close(ours(x, w), rmsnorm(x, w))

    cases: list[tuple[str, Callable[[], object], float | None]] = [
        ("ours, given output", lambda: fixed(x, w, out=y), GIVEN_US),
        ("ours, new output", lambda: fixed(x, w), NEW_US),
        ("ours with a size, given output", lambda: sized(x, w, out=y), GIVEN_US),
        ("ours with a size, new output", lambda: sized(x, w), NEW_US),
        ("eager", lambda: rmsnorm(x, w), None),
    ]
    if not arguments.no_inductor:
        inductor = torch.compile(rmsnorm)
        cases.append(("torch.compile", lambda: inductor(x, w), None))

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    missed = False
    for name, call, target in cases:
        us = host_us(call)
        print(f"{name:32}{us:6.2f} us" + (f"  (at most {target})" if target else ""), flush=True)
        missed |= target is not None and us > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
