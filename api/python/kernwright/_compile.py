"""From a kernel to a function of tensors."""

from collections.abc import Callable
from typing import Any, cast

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
    # A traced module's parameters and buffers, which are its last inputs.
    state = getattr(spec, "state", {})
    executable._bound = tuple(state[given.name] for given in spec.inputs if given.name in state)
    if getattr(spec, "needs_nesting", False):
        return cast(Executable, _Nested(executable, cast(Any, spec).nest))
    return executable


class _Nested:
    """An executable whose results are arranged as those of the function that was traced."""

    def __init__(self, executable: Executable, nest: Callable[[Any], Any]) -> None:
        self._executable, self._nest = executable, nest

    def __call__(self, *inputs: Any, out: Any = None) -> Any:
        return self._nest(self._executable(*inputs, out=out))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._executable, name)
