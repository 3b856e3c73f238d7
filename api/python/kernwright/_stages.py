"""The commands `emit`, `bench` and `golden`, as functions."""

import os
from collections.abc import Iterable
from typing import Literal

from kernwright import _native
from kernwright._native import BenchResult, GoldenResults, Kernel
from kernwright._options import Math, Path, Schedule, kernel_options, names, require_kernel


def emit(
    spec: Kernel,
    stage: Literal["ir", "schedule", "kernel", "source", "host", "asm"] = "source",
    *,
    target: str = "sm_90",
    math: Math = "strict",
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
) -> str:
    """What the generator makes of a kernel at one stage. It needs no GPU."""
    options = kernel_options(math, schedule, database, batch_invariant)
    return _native.emit(require_kernel(spec), stage, target, options)


def bench(
    spec: Kernel,
    *,
    device: object = "auto",
    target: str | None = None,
    math: Math = "strict",
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
    seed: int = 0,
    timeout: float = 600,
) -> BenchResult:
    """Verifies the kernel and, unless it is wrong, times it with a cold L2."""
    options = kernel_options(math, schedule, database, batch_invariant)
    return _native.bench(require_kernel(spec), str(device), target or "", options, seed, timeout)


def golden(
    specs: Kernel | Iterable[Kernel],
    folder: Path,
    *,
    targets: str | Iterable[str] = "sm_90",
    update: bool = False,
    remove_orphans: bool = False,
    math: Math = "strict",
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
) -> GoldenResults:
    """Compares generated code with the goldens in `folder`, or verifies it and writes them.

    Several kernels stand for the whole folder, so any other golden in it is an orphan.
    """
    options = kernel_options(math, schedule, database, batch_invariant)
    kernels = [specs] if isinstance(specs, Kernel) else [require_kernel(spec) for spec in specs]
    only = [specs.name] if isinstance(specs, Kernel) else []
    return _native.golden(
        kernels, os.fspath(folder), names(targets), options, update, remove_orphans, only
    )
