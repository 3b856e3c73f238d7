"""The commands `emit`, `bench`, `tune` and `golden`, as functions."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal

from kernwright import _native, _session
from kernwright._native import BenchResult, GoldenResults, InputError, Kernel, TuningResult
from kernwright._options import (
    Math,
    Path,
    Schedule,
    kernel_options,
    names,
    require_kernel,
    spell,
    spell_params,
)
from kernwright._signatures import Function, taking_all_inputs, taking_constants
from kernwright._verify import verify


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
    candidate: Function | None = None,
    *,
    device: object = "auto",
    target: str | None = None,
    math: Math | None = None,
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
    assume: Mapping[str, object] | None = None,
    seed: int = 0,
    timeout: float = 600,
) -> BenchResult:
    """Verifies `candidate`, or else the kernel, and unless it is wrong times it with a cold L2."""
    place = _session.place(device, target)
    if candidate is None:
        if assume:
            raise InputError("`assume` is for a candidate; an `implement` block has its own")
        options = kernel_options(math or "strict", schedule, database, batch_invariant)
        timed = _native.bench(require_kernel(spec), *place, options, seed, timeout)
        return _session.observed(timed)

    from kernwright.candidates.timing import bench_candidate

    verdict = verify(
        require_kernel(spec),
        candidate,
        device=device,
        target=target,
        math=math,
        schedule=schedule,
        database=database,
        batch_invariant=batch_invariant,
        assume=assume,
        seed=seed,
        quick=True,
        timeout=timeout,
    )
    candidate = taking_all_inputs(spec, taking_constants(spec, candidate))
    return _session.observed(bench_candidate(spec, candidate, verdict, place[0], seed))


def tune(
    spec: Kernel,
    database: Path | None = None,
    *,
    budget: float = 10,
    strategy: Literal["guided", "random", "exhaustive"] = "guided",
    axes: Mapping[str, Iterable[object]] | None = None,
    params: Mapping[str, object] | None = None,
    same_bits: bool = False,
    device: object = "auto",
    target: str | None = None,
    math: Math = "strict",
    schedule: Schedule | None = None,
    batch_invariant: bool = False,
    seed: int = 0,
    quick: bool = False,
    without: str | Iterable[str] = (),
    timeout: float = 600,
) -> TuningResult:
    """Searches for `budget` seconds for the fastest schedule, and stores it in `database`.

    `axes` has the values to try: of knobs, or of a foreign kernel's params. `params` repeats those
    that the kernel was read with.
    """
    options = _native.TuningOptions()
    options.device, options.target = _session.place(device, target)
    options.codegen = kernel_options(math, schedule, database, batch_invariant)
    options.budget_seconds, options.timeout_seconds = budget, timeout
    options.strategy, options.same_bits = strategy, same_bits
    options.axes = [(name, list(map(spell, values))) for name, values in (axes or {}).items()]
    options.params = spell_params(params or {})
    options.seed, options.quick, options.without = seed, quick, ",".join(names(without))
    return _session.observed(_native.tune(require_kernel(spec), options))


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
    update |= _session.update_goldens
    results = _native.golden(
        kernels, os.fspath(folder), names(targets), options, update, remove_orphans, only
    )
    return _session.observed(results)
