"""Tensors on the CPU that say they are on a GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _device
from torch.utils._python_dispatch import TorchDispatchMode

from kernwright._allocations import UNINITIALISED, site
from kernwright._patching import patched
from kernwright.triton_emulation.mirrors import Mirrors

GPU = torch.device("cuda", 0)
_CPU = torch.device("cpu")
_TENSOR: Any = Tensor
_ANSWERS = {
    _TENSOR.device.__get__: GPU,
    _TENSOR.is_cuda.__get__: True,
    _TENSOR.is_cpu.__get__: False,
    Tensor.get_device: 0,
    Tensor.record_stream: None,
}
_FACTORIES = frozenset(
    getattr(torch, name)
    for name in ("empty", "empty_strided", "zeros", "ones", "full", "arange", "tensor")
)
_FILLED_LIKE = frozenset(
    [torch.zeros_like, torch.ones_like, torch.full_like, Tensor.clone]
    + [getattr(Tensor, f"new_{name}") for name in ("zeros", "ones", "full")]
)
# They compute nothing, or only round once.
_COPIES = frozenset(
    {"__get__", "__getitem__", "bfloat16", "cat", "contiguous", "copy", "detach", "double"}
    | {"fill", "flatten", "float", "half", "requires_grad", "reshape", "stack", "to", "zero"}
)


def _is_gpu(device: object) -> bool:
    if isinstance(device, str | torch.device):
        return str(device).partition(":")[0] == "cuda"
    return isinstance(device, int) and not isinstance(device, bool)


def _is_real(value: object) -> bool:
    """As opposed to the tensors that PyTorch traces with."""
    return (
        isinstance(value, Tensor)
        and type(value).__torch_dispatch__ is Tensor.__torch_dispatch__
        and value.is_cpu
        and value.layout == torch.strided
        and torch._C._has_storage(value)
    )


def _is_custom_op(func: object) -> bool:
    return isinstance(func, torch._ops.OpOverload | torch._ops.OpOverloadPacket) and not str(
        func
    ).startswith(("aten.", "prims.", "profiler."))


class _IntoCustomOps(TorchDispatchMode):
    """Takes a custom op's kernel for CUDA, and runs it under `tensors`, which its call has left."""

    def __init__(self, tensors: TorchFunctionMode) -> None:
        super().__init__()
        self._tensors = tensors

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Or it would import Dynamo, which takes seconds.
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not _is_custom_op(func):
            return func(*args, **kwargs)
        keys = torch._C.DispatchKey
        is_for_cpu = func.has_kernel_for_dispatch_key(keys.CPU)
        is_for_cpu &= not func.has_kernel_for_dispatch_key(keys.CUDA)
        kernel = func._handle.redispatch_boxed
        with torch._C._EnableTorchFunction(), self._tensors:
            return kernel(
                torch._C.DispatchKeySet(keys.CPU if is_for_cpu else keys.CUDA), *args, **kwargs
            )


class PretendingTensors(TorchFunctionMode):
    """PyTorch's own code runs outside of this mode, and so sees where a tensor really is."""

    def __init__(self, mirrors: Mirrors, eager_ops: set[str]) -> None:
        """`eager_ops` gets the names of the ops that compute floats."""
        super().__init__()
        self._mirrors, self._eager_ops = mirrors, eager_ops

    @contextmanager
    def active(self) -> Iterator[None]:
        run_backward = torch.autograd._engine_run_backward

        def run_users_backward(*args: Any, **kwargs: Any) -> Any:
            with self:
                return run_backward(*args, **kwargs)

        with patched(torch.autograd, _engine_run_backward=run_users_backward), self:
            yield

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _ANSWERS or func is Tensor.data_ptr:
            if not _is_real(args[0]) or self._mirrors.host_site(args[0]) is not None:
                return func(*args, **kwargs)
            return _ANSWERS[func] if func in _ANSWERS else self._mirrors.address(args[0])
        if func is Tensor.cuda:
            return self._moved(args[0], to_gpu=True)
        if func is Tensor.cpu:
            return self._moved(args[0], to_gpu=False)
        if _is_custom_op(func):
            with _IntoCustomOps(self):
                return func(*args, **kwargs)

        device = kwargs.get("device")
        if _is_gpu(device):
            kwargs = {**kwargs, "device": _CPU}
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        if func is Tensor.to and len(args) > 1 and _is_gpu(args[1]):
            device, args = args[1], (args[0], _CPU, *args[2:])
        made = args[0] if func is Tensor.pin_memory else func(*args, **kwargs)
        if func in (Tensor.to, Tensor.type_as, torch.as_tensor) and args and made is args[0]:
            if device is not None or (len(args) > 1 and not isinstance(args[1], torch.dtype)):
                return self._moved(made, to_gpu=True)
        elif func in UNINITIALISED or func in _FACTORIES or func in _FILLED_LIKE:
            self._note_allocation(func, made, has_device=device is not None or "out" in kwargs)
        else:
            self._note_op(getattr(func, "__name__", ""), made)
        return made

    def _note_op(self, name: str, made: Any) -> None:
        first = made[0] if isinstance(made, tuple) and made else made
        if not _is_real(first) or not first.is_floating_point():
            return
        stem = name if name.startswith("__") else name.removesuffix("_")
        if stem not in _COPIES and (stem != name or not first._is_view()):
            self._eager_ops.add(name.strip("_"))

    def _note_allocation(self, func: object, made: Tensor, *, has_device: bool) -> None:
        if not _is_real(made):
            return
        is_on_host = func in _FACTORIES and not has_device and _device.CURRENT_DEVICE is None
        self._mirrors.note_allocation(
            made, site(), is_empty=func in UNINITIALISED, is_on_host=is_on_host
        )

    def _moved(self, tensor: Tensor, *, to_gpu: bool) -> Tensor:
        """A move between devices is a copy."""
        if not _is_real(tensor) or (self._mirrors.host_site(tensor) is None) == to_gpu:
            return tensor
        copy = tensor.clone()
        self._mirrors.note_allocation(copy, site(), is_empty=False, is_on_host=not to_gpu)
        return copy
