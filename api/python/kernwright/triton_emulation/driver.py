"""A driver for Triton, whose launches go to the emulator."""

import ctypes
import inspect
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from triton.backends.nvidia import driver as nvidia
from triton.runtime import _allocation, driver
from triton.runtime.cache import get_cache_manager

from kernwright import _native
from kernwright._allocations import bytes_of
from kernwright._native import EmulatedFunction, MirroredDevice
from kernwright.triton_emulation.mirrors import Mirrors
from kernwright.triton_emulation.tensors import GPU

_REGISTERS = 32
_NARROW_FLOATS = {"fp16": torch.float16, "bf16": torch.bfloat16}
OnLaunch = Callable[[Sequence[str]], None]
"""Told the paths of the kernel's source files."""
_loaded: dict[tuple[MirroredDevice, str], tuple[EmulatedFunction, list[str]]] = {}


class _Ordinal(int):
    """0, but a key of its own in Triton's caches, which keep one target for each device."""

    __eq__ = int.__eq__

    def __hash__(self) -> int:
        return id(self)


@cache
def _ordinal_of(device: MirroredDevice) -> int:
    return _Ordinal()


def _float_bytes(kind: str, value: float) -> bytes:
    if kind in _NARROW_FLOATS:
        return bytes(bytes_of(torch.tensor(value, dtype=_NARROW_FLOATS[kind])).tolist())
    return bytes(ctypes.c_double(value) if kind == "fp64" else ctypes.c_float(value))


def _with_proxy_fences(ptx: bytes) -> bytes:
    """Triton 3.6 has `wgmma` read what `cp.async` wrote with no proxy fence between them.

    The PTX ISA asks for one, but a GPU does without, and only Gluon lets an author write it.
    """
    return re.sub(rb"cp\.async\.wait_group\s+\d+;", rb"\g<0> fence.proxy.async.shared::cta;", ptx)


def _load(device: MirroredDevice, source: Any, metadata: Any) -> tuple[EmulatedFunction, list[str]]:
    if (device, metadata.hash) not in _loaded:
        files = get_cache_manager(metadata.hash).get_group(f"{source.name[:150]}.json")
        # Only the PTX has Python's lines, but TRITON_STORE_BINARY_ONLY drops it.
        by_suffix = {Path(path).suffix: Path(path) for path in files.values()}
        image = by_suffix.get(".ptx", by_suffix[".cubin"]).read_bytes()
        if ".ptx" in by_suffix and ".ttir" in by_suffix and b"wgmma" in image:
            image = _with_proxy_fences(image)
        paths = [os.fsdecode(path) for path in re.findall(rb'\.file\s+\d+\s+"(.*?)"', image)]
        _loaded[device, metadata.hash] = device.load(image, metadata.name), paths
    return _loaded[device, metadata.hash]


class _Launcher:
    """Of one compiled kernel. Triton may keep it for longer than any driver is active."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._source = source
        self._metadata = metadata

    def __call__(self, x: int, y: int, z: int, stream: int, *arguments: Any) -> None:
        active = driver.active
        _, _, about, on_enter, on_exit, *values = arguments
        if on_enter is not None:
            on_enter(about)
        if x * y * z > 0:
            active.launch(self._source, self._metadata, (int(x), int(y), int(z)), values)
        if on_exit is not None:
            on_exit(about)


class _Utilities:
    def __init__(self, properties: dict[str, Any]) -> None:
        self._gpu = properties

    def get_device_properties(self, device: object) -> dict[str, int]:
        return {
            "max_shared_mem": self._gpu["shared_memory_per_block_optin"],
            "max_num_regs": self._gpu["regs_per_multiprocessor"],
            "multiprocessor_count": self._gpu["multi_processor_count"],
            "warpSize": self._gpu["warp_size"],
        }

    def load_binary(self, *arguments: object) -> tuple[None, None, int, int, int]:
        # With no module, Triton has nothing to unload once another driver is active.
        return None, None, _REGISTERS, 0, self._gpu["max_threads_per_block"]

    def set_printf_fifo_size(self, size: int) -> None:
        pass

    def fill_tma_descriptor(
        self,
        address: int,
        swizzle: int,
        element_bytes: int,
        data_type: int,
        box: Sequence[int],
        shape: Sequence[int],
        strides: Sequence[int],
        padding: int,
    ) -> bytes:
        outer = [stride * element_bytes for stride in strides[:-1]]
        return _native.tensor_map(
            address, data_type, shape[::-1], outer[::-1], box[::-1], swizzle, bool(padding)
        )

    fill_tma_descriptor_tiled = fill_tma_descriptor


class _Driver(nvidia.CudaDriver):  # type: ignore[misc]
    """Inductor's kernels would replace a driver of any other class."""

    launcher_cls = _Launcher

    def __init__(self, device: MirroredDevice, mirrors: Mirrors, on_launch: OnLaunch) -> None:
        self._device = device
        self._mirrors = mirrors
        self._on_launch = on_launch
        self._thread = threading.get_ident()
        self._gpu = device.properties
        self.utils = _Utilities(self._gpu)

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return self._gpu["major"], self._gpu["minor"]

    def get_current_device(self) -> int:
        return _ordinal_of(self._device)

    def set_current_device(self, device: object) -> None:
        pass

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return GPU

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """The emulator keeps no time, so an autotuner takes the first config that compiles."""

        def run_once(launch: Callable[[], object], **_: object) -> list[float]:
            launch()
            return [0.0, 0.0, 0.0]

        return run_once

    def launch(
        self, source: Any, metadata: Any, grid: tuple[int, int, int], values: Sequence[Any]
    ) -> None:
        if threading.get_ident() != self._thread:
            # The checkers would not see it.
            raise RuntimeError("on the emulator, kernels must be launched from the calling thread")
        function, paths = _load(self._device, source, metadata)
        ctas = metadata.num_ctas
        descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())
        words = [
            word
            for (name, kind), value in zip(source.signature.items(), values, strict=True)
            for word in self._words(name, kind, value, descriptors)
        ]
        scratch = None
        if metadata.global_scratch_size:
            size = grid[0] * grid[1] * grid[2] * ctas * metadata.global_scratch_size
            scratch = _allocation._allocator.get()(size, metadata.global_scratch_align, 0)
        # The last is the profiler's scratch.
        words += [self._pointer("the kernel's scratch", scratch), 0]
        arguments = [
            word if isinstance(word, bytes) else (word % 256**size).to_bytes(size, "little")
            for word, size in zip(words, function.parameter_bytes, strict=True)
        ]
        alive = self._mirrors.prepare()
        self._on_launch(paths)
        self._device.launch(
            function,
            (grid[0] * ctas, grid[1], grid[2]),
            32 * metadata.num_warps,
            ctas,
            metadata.shared,
            bool(metadata.launch_pdl),
            bool(metadata.launch_cooperative_grid),
            arguments,
        )
        del alive

    def _words(
        self, name: str, kind: Any, value: Any, descriptors: Iterator[Any]
    ) -> Iterator[int | bytes]:
        """The kernel's parameters for one argument."""
        if isinstance(kind, tuple):
            for index, member in enumerate(zip(kind, value, strict=True)):
                yield from self._words(f"{name}[{index}]", *member, descriptors)
        elif kind.startswith("tensordesc"):
            self._pointer(name, value.base)
            make = nvidia.make_tensordesc_arg
            more = [None] * (len(inspect.signature(make).parameters) - 2)
            first, *rest = make(value, next(descriptors, None), *more)
            yield first if isinstance(first, bytes) else self._pointer(name, first)
            yield from map(int, rest)
        elif kind.startswith("*"):
            yield self._pointer(name, value)
        elif kind.startswith(("f", "bf")):
            yield _float_bytes(kind, value)
        elif kind != "constexpr":
            yield int(value)

    def _pointer(self, name: str, value: Any) -> int:
        if value is None or isinstance(value, int):
            return value or 0
        # `triton.reinterpret` wraps a tensor.
        tensor = value if isinstance(value, torch.Tensor) else getattr(value, "base", None)
        if not isinstance(tensor, torch.Tensor):
            return int(value.data_ptr())
        site = self._mirrors.host_site(tensor)
        if site is not None or tensor.untyped_storage().device.type != "cpu":
            cause = (
                f"it was made at {site} with no GPU as its device" if site else "it is elsewhere"
            )
            raise ValueError(f"the tensor for '{name}' is not on the emulated GPU: {cause}")
        return self._mirrors.address(tensor, name)


@contextmanager
def driving(device: MirroredDevice, mirrors: Mirrors, on_launch: OnLaunch) -> Iterator[None]:
    # `driver.active` would look for a GPU.
    before = driver._active
    driver.set_active(_Driver(device, mirrors, on_launch))
    try:
        yield
    finally:
        driver.set_active(before)
