"""Puts the parts in place, and takes them away again."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

from kernwright import _native, _session
from kernwright._native import MirroredDevice
from kernwright.triton_emulation.compiling import skipping_compilation
from kernwright.triton_emulation.cuda import pretending_cuda
from kernwright.triton_emulation.mirrors import Mirrors
from kernwright.triton_emulation.tensors import PretendingTensors

_NAN_BYTE = 0xFF


@cache
def _has_triton() -> bool:
    return importlib.util.find_spec("triton") is not None


def refuse_interpreter() -> None:
    if "triton" in sys.modules and sys.modules["triton"].knobs.runtime.interpret:
        raise _native.InputError(
            "TRITON_INTERPRET is set, so Triton would not compile the kernels; unset it"
        )


class Emulation:
    """For one call of a candidate, or one `emulate` block. New memory is filled with `garbage`."""

    current: "Emulation | None" = None

    def __init__(self, device: MirroredDevice, garbage: int) -> None:
        self.device = device
        self.mirrors = Mirrors(device, garbage)
        self.launches = 0
        self.eager_ops: set[str] = set()
        self.has_skipped_kernels = False
        self.source_files: set[str] = set()
        self._patches = ExitStack()

    @contextmanager
    def active(self) -> Iterator[None]:
        try:
            self.start()
            yield
        finally:
            self.stop()

    def start(self) -> None:
        Emulation.current = self
        enter = self._patches.enter_context
        if _has_triton():
            from kernwright.triton_emulation.driver import driving

            enter(driving(self.device, self.mirrors, self._count_launch))
        enter(skipping_compilation(self._note_skip))
        enter(pretending_cuda(self.device))
        enter(PretendingTensors(self.mirrors, self.eager_ops).active())

    def stop(self) -> None:
        Emulation.current = None
        self._patches.close()

    def close(self) -> None:
        self.mirrors.clear()

    def _note_skip(self) -> None:
        self.has_skipped_kernels = True

    def _count_launch(self, source_files: Sequence[str]) -> None:
        self.launches += 1
        self.source_files.update(source_files)


@contextmanager
def suspended() -> Iterator[bool]:
    """Leaves any `emulate` block for a while, and says whether there is one."""
    emulation = Emulation.current
    if emulation is None:
        yield False
        return
    emulation.stop()
    emulation.mirrors.clear()
    try:
        yield True
    finally:
        emulation.start()


@contextmanager
def emulate(target: str | None = None) -> Iterator[None]:
    """In this block there seems to be a GPU, and Triton's launches run on the emulator.

    It is for modules that ask about the GPU as they are imported, and for calls outside of
    `verify`. With no specification, it stops only at overruns, deadlocks and other faults.
    """
    refuse_interpreter()
    device = _native.mirrored_device(target or _session.target or "sm_90")
    with suspended():
        emulation = Emulation(device, _NAN_BYTE)
        try:
            with emulation.active():
                yield
        finally:
            emulation.close()
