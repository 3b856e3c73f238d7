"""Runs PyTorch's own OpInfo samples through the torch.compile back end, and compares with eager.

An op passes if all its samples agree in every dtype, at least one of our kernels ran, and `explain`
shows nothing left to PyTorch. opinfo_ops.txt lists the ops that must.
"""

import argparse
import logging
import random
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

from kernwright.backend import explain

OPS = {op.full_name: op for op in op_db}
CLAIMED = Path(__file__).with_name("opinfo_ops.txt").read_text().split()
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "i64": torch.int64, "bool": torch.bool}
# Relative and absolute. Other dtypes must be equal.
TOLERANCES = {torch.float64: 1e-7, torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
MOST_ELEMENTS = 2**16
SAMPLES_IN_A_GRAPH = 16


def results(op: Any, samples: Sequence[Any]) -> list[torch.Tensor]:
    found = []
    for x, arguments, keywords in samples:
        ys = [y for y in tree_leaves(op.op(x, *arguments, **keywords)) if torch.is_tensor(y)]
        if op.name == "topk" and x.dim():
            # Eager may give any of the positions of equal values.
            ys[1] = x.gather(arguments[1] if len(arguments) > 1 else -1, ys[1])
        # A view alone would need no kernel.
        found += [y.clone() for y in ys]
    return found


def with_gradients(ys: list[torch.Tensor], samples: Sequence[Any]) -> list[torch.Tensor]:
    leaves = [x for x in tree_leaves(samples) if torch.is_tensor(x) and x.requires_grad]
    roots = [y for y in ys if y.requires_grad]
    if not roots:
        return ys
    seeds = [torch.linspace(-1, 2, y.numel()).view(y.shape).to(y) for y in roots]
    return [*ys, *torch.autograd.grad(roots, leaves, seeds, materialize_grads=True)]


def copied(samples: Sequence[Any], wide: bool = False) -> Any:
    def copy(x: torch.Tensor) -> torch.Tensor:
        dtype = torch.float64 if wide and x.is_floating_point() else x.dtype
        return x.detach().to(dtype, copy=True).requires_grad_(x.requires_grad)

    return tree_map_only(torch.Tensor, copy, samples)


def eager(op: Any, samples: Sequence[Any]) -> list[torch.Tensor]:
    return with_gradients(results(op, samples), samples)


def is_close(got: torch.Tensor, wanted: torch.Tensor, tolerance: float) -> bool:
    if got.shape != wanted.shape:
        return False
    return bool(torch.isclose(got, wanted.to(got.dtype), tolerance, tolerance, True).all())


def draw(op: Any, dtype: torch.dtype, flags: argparse.Namespace) -> list[Any]:
    where = "cpu" if flags.device == "emulator" else flags.device
    if dtype not in op.supported_dtypes(where):
        return []
    has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes(where)
    gradients = flags.gradients and has_gradient and dtype == torch.float32
    samples = [(s.input, s.args, s.kwargs) for s in op.sample_inputs(where, dtype, gradients)]
    samples = [
        sample
        for sample in samples
        if sum(x.numel() for x in tree_leaves(sample) if torch.is_tensor(x)) <= MOST_ELEMENTS
    ]
    count = min(flags.samples or len(samples), len(samples))
    return random.Random(f"{flags.seed}{dtype}").sample(samples, count)


def compare(
    op: Any, samples: Sequence[Any], dtype: torch.dtype, device: str
) -> tuple[list[str], int]:
    """The faults of one graph, and the number of its kernels."""
    ours: list[torch.Tensor] = []
    inputs = copied(samples)
    explanation = explain(
        lambda given, into: into.extend(results(op, given)),
        inputs,
        ours,
        options={"device": device},
    )
    faults = list(map(str, explanation.fallbacks))
    pairs = zip(with_gradients(ours, inputs), eager(op, copied(samples)), strict=True)
    for place, (got, wanted) in enumerate(pairs):
        tolerance = max(TOLERANCES.get(x, 0) for x in (got.dtype, dtype)) * got.is_floating_point()
        # Eager rounds too, so it may be the one that is further from the true value.
        if got.dtype != wanted.dtype or not (
            is_close(got, wanted, tolerance)
            or is_close(got, eager(op, copied(samples, wide=True))[place], tolerance)
        ):
            faults.append(f"result {place} differs")
    return faults, len(explanation.kernels)


def check(name: str, flags: argparse.Namespace) -> tuple[list[str], Counter[str]]:
    """The faults of one op, and counts of what ran."""
    op, faults, counts = OPS[name], [], Counter[str]()
    for dtype in flags.dtypes.split(","):
        torch.manual_seed(flags.seed)
        samples = draw(op, DTYPES[dtype], flags)
        for first in range(0, len(samples), SAMPLES_IN_A_GRAPH):
            batch = samples[first : first + SAMPLES_IN_A_GRAPH]
            found, kernels = compare(op, batch, DTYPES[dtype], flags.device)
            faults += [f"{dtype}: {fault}" for fault in found]
            counts.update({dtype: len(batch), "kernels": kernels})
    return faults or ([] if counts["kernels"] else ["no kernel ran"]), counts


def survive(name: str, flags: argparse.Namespace) -> tuple[list[str], Counter[str]]:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        return check(name, flags)
    except Exception as error:
        return [" ".join(repr(error).split())[:400]], Counter()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=CLAIMED, help="by default, all that are claimed")
    parser.add_argument("--device", default="emulator", help="or cuda")
    parser.add_argument("--dtypes", default=",".join(DTYPES))
    parser.add_argument("--samples", type=int, help="at most so many for each op and dtype")
    parser.add_argument("--gradients", action="store_true", help="also compare those, in f32")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    flags = parser.parse_args()
    failed, totals = 0, Counter[str]()
    with ProcessPoolExecutor(flags.jobs, get_context("spawn")) as pool:
        outcomes = (pool.map if flags.jobs > 1 else map)(partial(survive, flags=flags), flags.ops)
        for name, (faults, counts) in zip(flags.ops, outcomes, strict=True):
            print(
                name,
                f"FAIL {'; '.join(list(dict.fromkeys(faults))[:3])}" if faults else "ok",
                flush=True,
            )
            failed += bool(faults)
            totals.update(counts)
    print(f"{len(flags.ops) - failed} of {len(flags.ops)} ops agree with eager: {dict(totals)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
