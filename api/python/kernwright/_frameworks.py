"""What a call needs of each library of tensors. native/framework.cc is the only user.

None is imported here until one of its tensors has been seen.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from kernwright._dtypes import EXTENDED, dtype_name, numpy_dtype
from kernwright._native import InputError

Shape = tuple[int, ...]
Exported = tuple[object, str | None]
"""A DLPack capsule, and the dtype that its bits stand for if it is not the capsule's own."""


def capsule_of(tensor: Any, **options: object) -> object:
    try:
        return tensor.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        # DLPack's way to tell a producer from before version 1.
        return tensor.__dlpack__(**options)


class Framework:
    """Any DLPack producer. Results on the host are NumPy's, and on a GPU they must be given."""

    is_mutable = True
    can_allocate_on_gpu = False
    has_streams = False
    """Whether its later work waits for `stream`. If not, each call waits for its kernel."""
    exchange: object = None
    """DLPack's table of C functions, which then stands for `export` and `stream`."""

    # Only PyTorch has these: see native/framework.cc.
    is_negated: object = None
    is_grad_enabled: object = None
    forward_mode: object = None
    mark_written: object = None

    def export(self, tensor: Any) -> Exported:
        return capsule_of(tensor), None

    def stream(self, tensor: Any) -> int:
        """The stream in whose order an exported tensor is ready."""
        return 0

    def allocator(self, like: Any, shape: Shape, dtype: str) -> Callable[[], object]:
        """Makes contiguous tensors on the device of `like`, which may be None."""
        import numpy

        if hasattr(like, "__dlpack_device__") and like.__dlpack_device__()[0] != 1:
            raise InputError(f"a new {type(like).__name__} cannot be made here; pass `out`")
        return partial(numpy.empty, shape, numpy_dtype(dtype))

    def copy(self, tensor: Any) -> object:
        """A contiguous copy in new memory."""
        raise InputError("it must be aligned, strided as declared, and apart from the results")

    def assign(self, to: Any, tensor: Any) -> None:
        to[...] = tensor


def export_bits(array: Any, **options: object) -> Exported:
    name = dtype_name(array.dtype) if array.dtype.isbuiltin != 1 else None
    if name not in EXTENDED:
        return capsule_of(array, **options), None
    return capsule_of(array.view(f"u{array.itemsize}"), **options), name


class NumPy(Framework):
    def export(self, tensor: Any) -> Exported:
        return export_bits(sys.modules["numpy"].asarray(tensor))


class CuPy(Framework):
    can_allocate_on_gpu = True
    has_streams = True

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def export(self, tensor: Any) -> Exported:
        with tensor.device:
            return export_bits(tensor, stream=-1)

    def stream(self, tensor: Any) -> int:
        return int(self.cupy.cuda.get_current_stream(tensor.device.id).ptr)

    def allocator(self, like: Any, shape: Shape, dtype: str) -> Callable[[], object]:
        device, element = like.device, numpy_dtype(dtype)

        def allocate() -> object:
            with device:
                return self.cupy.empty(shape, element)

        return allocate

    def copy(self, tensor: Any) -> object:
        with tensor.device:
            return tensor.copy(order="C")

    def assign(self, to: Any, tensor: Any) -> None:
        with to.device:
            to[...] = tensor


class Jax(Framework):
    """Its streams are private and its arrays immutable, so only new arrays are written."""

    is_mutable = False
    can_allocate_on_gpu = True

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    def export(self, tensor: Any) -> Exported:
        if isinstance(tensor, self.jax.core.Tracer):
            raise InputError("it is being traced; call the kernel outside of jax.jit")
        return capsule_of(tensor.block_until_ready()), None

    def allocator(self, like: Any, shape: Shape, dtype: str) -> Callable[[], object]:
        # What a compiled function returns shares its memory with no other array.
        zeros = self.jax.jit(
            partial(self.jax.numpy.zeros, shape, numpy_dtype(dtype)), out_shardings=like.sharding
        )

        def allocate() -> object:
            with self.jax.enable_x64(True):
                return zeros()

        return allocate

    def copy(self, tensor: Any) -> object:
        with self.jax.enable_x64(True):
            return self.jax.numpy.array(tensor, copy=True)


def _pytorch() -> Framework:
    from kernwright._pytorch import PyTorch

    return PyTorch()


_MAKERS: dict[tuple[str, str], Callable[[], Framework]] = {
    ("torch", "Tensor"): _pytorch,
    ("numpy", "ndarray"): NumPy,
    ("numpy", "generic"): NumPy,
    ("cupy", "ndarray"): CuPy,
    ("jax", "Array"): Jax,
    ("jax.core", "Tracer"): Jax,
}


@cache
def _instance(make: Callable[[], Framework]) -> Framework:
    return make()


def framework_of(kind: type) -> Framework | None:
    for (module, name), make in _MAKERS.items():
        if module in sys.modules and issubclass(kind, getattr(sys.modules[module], name)):
            return _instance(make)
    return _instance(Framework) if hasattr(kind, "__dlpack__") else None


def current_gpu() -> str | None:
    """The GPU that the caller is working on, so that compiling opens no other."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return None
    return f"{'hip' if torch.version.hip else 'cuda'}:{torch.cuda.current_device()}"
