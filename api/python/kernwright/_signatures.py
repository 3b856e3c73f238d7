"""Fits a candidate's parameters to the inputs of a traced kernel."""

import inspect
from collections.abc import Callable
from typing import Any

from kernwright._native import Kernel

Function = Callable[..., object]


def _bound(candidate: Function, /, *arguments: object, **keywords: object) -> list[str] | None:
    """The parameters that such a call would fill, if it can be made."""
    try:
        signature = inspect.signature(getattr(candidate, "forward", candidate))
        return list(signature.bind(*arguments, **keywords).arguments)
    except (TypeError, ValueError):
        return None


def taking_constants(kernel: Kernel, candidate: Function, *, by_default: bool = False) -> Function:
    """Calls a candidate as the traced function was called, if it has the parameters for that.

    One that could also take the kernel's inputs alone must name them as the function does, unless
    `by_default`. That is not enough where a module's state could be meant.
    """
    traced = getattr(kernel, "arguments", None)
    if traced is None:
        return candidate
    inputs = kernel.inputs[: len(traced.gaps)]
    arguments, keywords = traced.filled(inputs)
    names = _bound(candidate, *arguments, **keywords)
    if names is None or (arguments == inputs and not keywords):
        return candidate
    is_meant = set(names) == {*traced.names, *keywords}
    is_meant |= by_default and len(inputs) == len(kernel.inputs)
    if not is_meant and _bound(candidate, *kernel.inputs) is not None:
        return candidate

    def call(*values: Any) -> object:
        arguments, keywords = traced.filled(values)
        return candidate(*arguments, **keywords)

    return call


def has_own_state(kernel: Kernel, candidate: Function) -> bool:
    """A traced module's parameters are its last inputs, and a candidate need not take them."""
    state = getattr(kernel, "state", {})
    return bool(state) and _bound(candidate, *kernel.inputs[: -len(state)]) is not None


def taking_all_inputs(kernel: Kernel, candidate: Function) -> Function:
    if not has_own_state(kernel, candidate):
        return candidate
    count = len(kernel.inputs) - len(getattr(kernel, "state", {}))
    return lambda *tensors: candidate(*tensors[:count])
