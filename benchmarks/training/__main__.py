"""Usage: PYTHONPATH=benchmarks python3 -m training [BLOCK...] [--json PATH]. It needs a GPU."""

import argparse
import json
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from training.blocks import BLOCKS, OTHER_BLOCKS
from training.step import Measurement, measure

CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "KW_CACHE_DIR", "CUDA_CACHE_PATH")
# Both round to bf16, at different places.
MOST_ERROR_RATIO = 1.5


def measure_cold(name: str, backend: str) -> Measurement:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update({variable: f"{folder}/{variable}" for variable in CACHES})
        return measure((BLOCKS | OTHER_BLOCKS)[name], backend)


def in_new_process(name: str, backend: str) -> Measurement:
    # This process has not touched the GPU, so a fork is safe, and need not import PyTorch again.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure_cold, name, backend).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blocks", nargs="*", help=", ".join(BLOCKS | OTHER_BLOCKS))
    parser.add_argument("--json", type=Path, help="where to write every kernel's time")
    arguments = parser.parse_args()

    results = {}
    print(
        "block        back end    other kernels, us   step, us   cold compile, s   error / eager's"
    )
    for name in arguments.blocks or BLOCKS:
        results[name] = {b: in_new_process(name, b) for b in ("inductor", "kernwright")}
        for backend, m in results[name].items():
            figures = f"{m.other_us:19.1f}{m.step_us:11.1f}{m.compile_s:18.1f}{m.error_ratio:18.2f}"
            print(f"{name:13}{backend:10}{figures}", flush=True)
    gains = [pair["inductor"].other_us / pair["kernwright"].other_us for pair in results.values()]
    print(f"other kernels: {geometric_mean(gains):.3f} times Inductor's speed")
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1, default=asdict))
    return any(pair["kernwright"].error_ratio > MOST_ERROR_RATIO for pair in results.values())


if __name__ == "__main__":
    raise SystemExit(main())
