"""Calls on PyTorch's tensors."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from kernwright._dtypes import torch_dtype
from kernwright._frameworks import Exported, Framework, Shape
from kernwright._native import Executable, InputError


class NoGradient(torch.autograd.Function):
    """Marks new results, so that a backward pass fails where it would else skip the kernel."""

    @staticmethod
    def forward(context: Any, result: torch.Tensor, name: str, *sources: torch.Tensor) -> Any:
        context.kernel = name
        context.mark_dirty(result)
        return result

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        raise InputError(
            f"the kernel '{context.kernel}' has no gradient; write one in a "
            "torch.autograd.Function, or use torch.compile(backend='kernwright')"
        )


class PyTorch(Framework):
    can_allocate_on_gpu = True
    has_streams = True

    def __init__(self) -> None:
        self.exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.is_negated = torch.Tensor.is_neg
        self.is_grad_enabled = torch.is_grad_enabled
        # So that autograd notices when a tensor that it saved has changed.
        self.mark_written = torch._C._increment_version

    def export(self, tensor: Any) -> Exported:
        return torch.utils.dlpack.to_dlpack(tensor), None

    def stream(self, tensor: Any) -> int:
        return int(torch.cuda.current_stream(tensor.device).cuda_stream)

    def allocator(self, like: Any, shape: Shape, dtype: str) -> Callable[[], object]:
        # Not DLPack's allocator: its tensors are foreign to PyTorch's, which ignores their
        # `record_stream`. And `empty` takes a microsecond longer.
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        element = torch_dtype(dtype)
        return partial(torch.empty_strided, shape, strides, dtype=element, device=like.device)

    def copy(self, tensor: Any) -> object:
        return tensor.clone(memory_format=torch.contiguous_format)

    def assign(self, to: Any, tensor: Any) -> None:
        to.copy_(tensor)

    def call_specially(self, run: Executable, inputs: tuple[Any, ...], out: Any) -> Any:
        """A call in which a tensor needs a gradient, or is negated only by a flag."""
        kernel = run.kernel
        written = [inputs[spec.into] for spec in kernel.outputs if spec.into is not None]
        written += out if isinstance(out, list | tuple) else [out]
        records = torch.is_grad_enabled()
        for tensor in filter(torch.is_tensor, written):
            if tensor.is_neg():
                raise InputError(f"'{kernel.name}' cannot write to a negated view")
            if records and tensor.requires_grad:
                raise InputError(
                    f"'{kernel.name}' writes to a tensor that requires a gradient; "
                    "call it under torch.no_grad()"
                )
        with torch.no_grad():
            results = run(*(x.resolve_neg() if torch.is_tensor(x) else x for x in inputs), out=out)
        sources = [x for x in inputs if records and torch.is_tensor(x) and x.requires_grad]
        for result in results if isinstance(results, tuple) else [results]:
            is_new = torch.is_tensor(result) and all(result is not given for given in written)
            if sources and is_new and result.is_floating_point():
                NoGradient.apply(result, kernel.name, *sources)
        return results
