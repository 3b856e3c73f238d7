"""A call of one kernel by one peer, on any device."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from peers import ops_torch
from peers.functions import build_function
from peers.inputs import with_index_ranges
from peers.kernels import Kernel, parse_kernel

Call = Callable[[], Sequence[Any]]

COMPILE_MODES = {"compile": None, "autotune": "max-autotune-no-cudagraphs"}


@functools.cache
def load_kernel(text: str, settings: str) -> Kernel:
    return with_index_ranges(parse_kernel(text, settings))


def torch_call(kernel: Kernel, inputs: Sequence[Any], device: str, **compiler: Any) -> Call:
    """Eager, unless there are arguments for torch.compile. `inputs` keep their values."""
    function = build_function(kernel, "PyTorch", ops_torch.table(device), ops_torch.DTYPES)
    written = kernel.written_inputs()
    tensors = [x.clone() if i in written else x.detach() for i, x in enumerate(inputs)]
    if compiler:
        torch._dynamo.reset()
        function = torch.compile(function, fullgraph=True, **compiler)
    if compiler.get("dynamic"):
        # The peer is told every extent that Kernwright is told.
        for tensor, spec in zip(tensors, kernel.inputs, strict=True):
            for axis in set(range(tensor.ndim)) - spec.sized_axes.keys():
                torch._dynamo.mark_static(tensor, axis)
    return lambda: function(*tensors)


@functools.cache
def jitted(text: str, settings: str) -> Any:
    """Kept, so that what was compiled beforehand is used."""
    import jax

    from peers import ops_jax

    kernel = load_kernel(text, settings)
    function = build_function(kernel, "JAX", ops_jax.TABLE, ops_jax.DTYPES)
    return jax.jit(function, donate_argnums=tuple(kernel.written_inputs()))


def without_strides(tensor: Any) -> Any:
    """JAX has only dense arrays. It gets one copy of what a stride of 0 repeats."""
    for axis, stride in enumerate(tensor.stride()):
        if stride == 0 and tensor.shape[axis] > 1:
            tensor = tensor.narrow(axis, 0, 1)
    return tensor.clone(memory_format=torch.contiguous_format)


def xla_call(text: str, settings: str, inputs: Sequence[Any], wait: Callable[[], None]) -> Call:
    """`wait` returns when PyTorch's work on the device is done."""
    import jax
    import jax.numpy as jnp

    function = jitted(text, settings)
    written = load_kernel(text, settings).written_inputs()
    tensors = [without_strides(tensor) for tensor in inputs]
    wait()
    # Only memory that JAX owns can be donated.
    arrays = [jnp.from_dlpack(tensor) for tensor in tensors]
    arrays = [jnp.copy(x) if i in written else x for i, x in enumerate(arrays)]

    def call() -> Sequence[Any]:
        outputs: Sequence[Any] = jax.block_until_ready(function(*arrays))
        for argument, result in written.items():
            arrays[argument] = outputs[result]
        return outputs

    return call
