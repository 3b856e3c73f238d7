"""From a kernel to a function of tensors."""

from typing import cast

from kernwright._frameworks import current_gpu
from kernwright._native import Executable, Kernel
from kernwright._options import Math, Path, Schedule, kernel_options, require_kernel


def compile(
    spec: Kernel,
    device: object = "auto",
    target: str | None = None,
    math: Math = "strict",
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
) -> Executable:
    """Generates, compiles and loads a kernel. Several threads may compile at once.

    `device` is "auto" (a GPU, else the emulator), "cuda[:N]", "hip[:N]" or "emulator". One with no
    number runs each call on the GPU of its tensors.
    """
    options = kernel_options(math, schedule, database, batch_invariant)
    executable = Executable(require_kernel(spec), str(device), target or "", options, current_gpu())
    # A traced kernel is called as its function is.
    as_function = getattr(spec, "as_function", None)
    return executable if as_function is None else cast(Executable, as_function(executable))
