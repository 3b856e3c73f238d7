"""Checking a kernel against its specification."""

from collections.abc import Callable, Iterable

from kernwright import _native
from kernwright._native import Kernel, Result
from kernwright._options import (
    Math,
    Path,
    Schedule,
    kernel_options,
    names,
    path_or_empty,
    require_kernel,
)


def verify(
    spec: Kernel,
    candidate: Callable[..., object] | None = None,
    *,
    device: object = "auto",
    target: str | None = None,
    math: Math = "strict",
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
    seed: int = 0,
    quick: bool = False,
    thorough: bool = False,
    timeout: float = 600,
    without: str | Iterable[str] = (),
    inputs: Path | None = None,
    save: Path | None = None,
) -> Result:
    """Runs the kernel and checks it against the reference, as `kernwright verify` does."""
    if candidate is not None:
        raise _native.InputError("only the kernel's own code can be verified")
    options = _native.VerifyOptions()
    options.device = str(device)
    options.target = target or ""
    options.codegen = kernel_options(math, schedule, database, batch_invariant)
    options.seed = seed
    options.quick = quick
    options.thorough = thorough
    options.timeout_seconds = timeout
    options.without = ",".join(names(without))
    options.inputs = path_or_empty(inputs)
    options.save = path_or_empty(save)
    return _native.verify(require_kernel(spec), options)
