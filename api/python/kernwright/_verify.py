"""Checking a kernel against its specification."""

import os
import pathlib
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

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
from kernwright._signatures import Function, has_own_state, taking_all_inputs, taking_constants

_SECONDS_FOR_A_KERNEL = 600
_SECONDS_FOR_A_CALL = 120


def verify(
    spec: Kernel | Function,
    candidate: Function | None = None,
    *,
    examples: object = None,
    dynamic: bool | Mapping[str, Any] = False,
    contracts: Mapping[str, str] | None = None,
    device: object = "auto",
    target: str | None = None,
    math: Math | None = None,
    assume: Mapping[str, object] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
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

    `spec` is a kernel, or a PyTorch function to trace on `examples`, with `dynamic` and
    `contracts` as for `trace`. `candidate` takes the inputs as PyTorch's tensors, and returns the
    outputs that are not in place, or all. With no GPU its Triton launches run on the emulator.

    For a candidate, `assume` has the keys of an `implement` block's, `math` is "fast" unless it is
    given, and `timeout` limits each call. `inputs` holds some or all inputs at given values.
    `atol` and `rtol` are short for those keys of `assume`.
    """
    kernel = _specification(spec, examples, dynamic, contracts)
    tolerances = {key: x for key, x in (("atol", atol), ("rtol", rtol)) if x is not None}
    assume = {**(assume or {}), **tolerances}
    if callable(candidate):
        candidate = taking_constants(kernel, candidate, by_default=examples is not None)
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
            raise InputError(
                "`assume`, `atol` and `rtol` are for a candidate; an `implement` block has its own"
            )
    elif not callable(candidate):
        raise InputError(f"a candidate is a function of tensors, not {type(candidate).__name__}")
    elif schedule or database or batch_invariant:
        raise InputError("`schedule`, `database` and `batch_invariant` are not for a candidate")
    elif has_own_state(kernel, candidate):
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

        assumed = {"math": math or "fast", **assume}
        text = " ".join(f"{key}={spell(value)}" for key, value in assumed.items())
        result = verify_candidate(kernel, candidate, options, text)
        return _session.observed(_native.with_notes(result, notes))


def _specification(
    spec: Kernel | Function,
    examples: object,
    dynamic: bool | Mapping[str, Any],
    contracts: Mapping[str, str] | None,
) -> Kernel:
    if isinstance(spec, Kernel) or not callable(spec):
        if examples is not None or dynamic or contracts:
            raise InputError(
                "`examples`, `dynamic` and `contracts` are for tracing a function, "
                "but a kernel has its types"
            )
        return require_kernel(spec)
    if examples is None:
        raise InputError("a function as the specification needs `examples`, to be traced on")
    from kernwright.tracing import trace
    from kernwright.triton_emulation import suspended

    with suspended():
        arguments = examples if isinstance(examples, Sequence) else [examples]
        return trace(spec, *arguments, dynamic=dynamic, contracts=contracts)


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
