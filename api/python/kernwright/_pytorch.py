"""Calls on PyTorch's tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._prims_common import make_contiguous_strides_for
from torch.autograd import forward_ad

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
        self.forward_mode = vars(forward_ad)
        # So that autograd notices when a tensor that it saved has changed.
        self.mark_written = torch._C._increment_version

    def export(self, tensor: Any) -> Exported:
        return torch.utils.dlpack.to_dlpack(tensor), None

    def stream(self, tensor: Any) -> int:
        return int(torch.cuda.current_stream(tensor.device).cuda_stream)

    def allocator(self, like: Any, shape: Shape, dtype: str) -> Callable[[], object]:
        # Not DLPack's allocator: its tensors are foreign to PyTorch's, which ignores their
        # `record_stream`. And `empty` takes a microsecond longer.
        strides = make_contiguous_strides_for(shape)
        element = torch_dtype(dtype)
        return partial(torch.empty_strided, shape, strides, dtype=element, device=like.device)

    def copy(self, tensor: Any) -> object:
        return tensor.clone(memory_format=torch.contiguous_format)

    def assign(self, to: Any, tensor: Any) -> None:
        to.copy_(tensor)

    def has_tangent(self, tensor: Any) -> bool:
        return forward_ad.unpack_dual(tensor).tangent is not None

    def call_specially(self, run: Executable, inputs: tuple[Any, ...], out: Any) -> Any:
        """A call in which a tensor takes part in autograd, or is negated only by a flag."""
        name = run.kernel.name
        written = [inputs[spec.into] for spec in run.kernel.outputs if spec.into is not None]
        written += out if isinstance(out, list | tuple) else [out]
        tensors = [x for x in (*inputs, *written) if torch.is_tensor(x)]
        if any(map(self.has_tangent, tensors)):
            raise InputError(f"the kernel '{name}' has no derivative, but was given a dual tensor")
        sources = [x for x in tensors if x.requires_grad and torch.is_grad_enabled()]
        for tensor in filter(torch.is_tensor, written):
            if tensor.is_neg():
                raise InputError(f"'{name}' cannot write to a negated view")
            # A module's running statistics carry no gradient in eager either.
            is_buffer = not tensor.requires_grad and any(tensor is own for own in run._bound)
            if sources and tensor.is_floating_point() and not is_buffer:
                raise InputError(
                    f"'{name}' writes to a tensor that it is given, which autograd cannot follow, "
                    "and an argument requires a gradient; call it under torch.no_grad()"
                )
        with torch.no_grad():
            results = run(*(x.resolve_neg() if torch.is_tensor(x) else x for x in inputs), out=out)
        for result in results if isinstance(results, tuple) else [results]:
            is_new = torch.is_tensor(result) and all(result is not given for given in written)
            if sources and is_new and result.is_floating_point():
                NoGradient.apply(result, name, *sources)
        return results
