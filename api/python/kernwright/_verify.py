"""Checking a kernel against its specification."""

import inspect
import os
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack

from kernwright import _native, _session
from kernwright._native import InputError, Kernel, Result
from kernwright._options import (
    Math,
    Path,
    Schedule,
    kernel_options,
    names,
    path_or_empty,
    require_kernel,
    spell,
)

Function = Callable[..., object]

_SECONDS_FOR_A_KERNEL = 600
_SECONDS_FOR_A_CALL = 120


def verify(
    spec: Kernel | Function,
    candidate: Function | None = None,
    *,
    examples: object = None,
    device: object = "auto",
    target: str | None = None,
    math: Math | None = None,
    assume: Mapping[str, object] | None = None,
    schedule: Schedule | None = None,
    database: Path | None = None,
    batch_invariant: bool = False,
    seed: int = 0,
    quick: bool = False,
    thorough: bool = False,
    timeout: float | None = None,
    without: str | Iterable[str] = (),
    inputs: Path | Mapping[str, object] | None = None,
    save: Path | None = None,
) -> Result:
    """Checks `candidate`, or else the kernel's own code, against the reference.

    `spec` is a kernel, or a PyTorch function to trace on `examples`. `candidate` takes the inputs
    as PyTorch's tensors, and returns the outputs that are not in place, or all. With no GPU its
    Triton launches run on the emulator.

    For a candidate, `assume` has the keys of an `implement` block's, `math` is "fast" unless it is
    given, and `timeout` limits each call. `inputs` holds some or all inputs at given values.
    """
    kernel = _specification(spec, examples)
    options = _native.VerifyOptions()
    options.device, options.target = _session.place(device, target)
    options.codegen = kernel_options(math or "strict", schedule, database, batch_invariant)
    options.seed = seed
    options.quick = quick
    options.thorough = thorough
    default_timeout = _SECONDS_FOR_A_KERNEL if candidate is None else _SECONDS_FOR_A_CALL
    options.timeout_seconds = default_timeout if timeout is None else timeout
    options.without = ",".join(names(without))
    options.save = path_or_empty(save)
    notes = []
    if candidate is None:
        if assume:
            raise InputError("`assume` is for a candidate; an `implement` block has its own")
    elif not callable(candidate):
        raise InputError(f"a candidate is a function of tensors, not {type(candidate).__name__}")
    elif schedule or database or batch_invariant:
        raise InputError("`schedule`, `database` and `batch_invariant` are not for a candidate")
    elif _has_own_state(kernel, candidate):
        state = getattr(kernel, "state", {})
        count = len(kernel.inputs) - len(state)
        if inputs is None or isinstance(inputs, Mapping):
            inputs = {**state, **(inputs or {})}
        notes = [
            f"not checked: the update of '{kernel.inputs[each.into].name}', which it does not take"
            for each in kernel.outputs
            if each.into is not None and each.into >= count
        ]
        candidate = taking_all_inputs(kernel, candidate)
        kernel = _native.without_updates(kernel, count)

    with ExitStack() as stack:
        options.inputs = _inputs_path(kernel, inputs, stack)
        if candidate is None:
            return _session.observed(_native.verify(kernel, options))
        from kernwright.candidates.verification import verify_candidate

        assumed = {"math": math or "fast", **(assume or {})}
        text = " ".join(f"{key}={spell(value)}" for key, value in assumed.items())
        result = verify_candidate(kernel, candidate, options, text)
        return _session.observed(_native.with_notes(result, notes))


def _specification(spec: Kernel | Function, examples: object) -> Kernel:
    if isinstance(spec, Kernel) or not callable(spec):
        if examples is not None:
            raise InputError("`examples` are for tracing a function, but a kernel has its types")
        return require_kernel(spec)
    if examples is None:
        raise InputError("a function as the specification needs `examples`, to be traced on")
    from kernwright.tracing import trace
    from kernwright.triton_emulation import suspended

    with suspended():
        return trace(spec, *(examples if isinstance(examples, Sequence) else [examples]))


def _has_own_state(kernel: Kernel, candidate: Function) -> bool:
    """A traced module's parameters are its last inputs, and a candidate need not take them."""
    state = getattr(kernel, "state", {})
    if not state:
        return False
    try:
        inspect.signature(getattr(candidate, "forward", candidate)).bind(
            *kernel.inputs[: -len(state)]
        )
    except (TypeError, ValueError):
        return False
    return True


def taking_all_inputs(kernel: Kernel, candidate: Function) -> Function:
    if not _has_own_state(kernel, candidate):
        return candidate
    count = len(kernel.inputs) - len(vars(kernel)["state"])
    return lambda *tensors: candidate(*tensors[:count])


def _inputs_path(
    kernel: Kernel, inputs: Path | Mapping[str, object] | None, stack: ExitStack
) -> str:
    if not isinstance(inputs, Mapping):
        return path_or_empty(inputs)
    if not inputs:
        return ""
    from kernwright.candidates.given import write_given

    path = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()), "inputs.safetensors")
    write_given(kernel, inputs, path)
    return os.fspath(path)
