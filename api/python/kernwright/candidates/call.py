"""One run of a candidate: from the harness's buffers to tensors, and from its results back."""

import ctypes
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from kernwright._allocations import bytes_of, is_ours
from kernwright._dtypes import dtype_name, torch_dtype
from kernwright._native import CandidateCall, MirroredDevice, TensorSpec
from kernwright.candidates.guard_zones import GuardZones
from kernwright.triton_emulation import Emulation

Failure = tuple[str, str]
"""The kind and the message of a finding."""


class WrongResult(Exception):
    pass


def describe_exception(error: BaseException) -> str:
    """As Python prints it, without our own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_ours(frame.filename)]
    return "".join(report.format()).rstrip()


def _host_bytes(address: int, size: int) -> torch.Tensor:
    return torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)


class _OnEmulator:
    device = torch.device("cpu")

    def __init__(self, device: MirroredDevice, garbage_at: int) -> None:
        self.emulation = Emulation(device, ctypes.c_uint8.from_address(garbage_at).value)
        self.buffer = _host_bytes

    def copy_of(self, spec: TensorSpec, address: int, size: int) -> torch.Tensor:
        memory = self.buffer(address, size).clone()
        self.emulation.mirrors.bind(memory, address)
        return memory

    def running(self) -> AbstractContextManager[None]:
        return self.emulation.active()

    def note_result(self, address: int, result: torch.Tensor) -> None:
        self.emulation.mirrors.note_result(address, result)

    def finish(self) -> str | None:
        return None

    def close(self) -> None:
        self.emulation.close()


class _OnGpu:
    emulation = None

    def __init__(self, name: str, garbage_at: int) -> None:
        self.device = torch.device("cuda", int(name.partition(":")[2]))
        torch.cuda.synchronize(self.device)
        self._zones = GuardZones(self.device, int(self.buffer(garbage_at, 1).item()))

    def buffer(self, address: int, size: int) -> torch.Tensor:
        interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
        exported: Any = SimpleNamespace(__cuda_array_interface__=interface)
        return torch.as_tensor(exported, device=self.device)

    def copy_of(self, spec: TensorSpec, address: int, size: int) -> torch.Tensor:
        # A stray read gives NaN, and the copy is aligned no better than the buffer.
        memory = self._zones.allocate(f"'{spec.name}'", size, 0xFF, address % 512)
        return memory.copy_(self.buffer(address, size))

    @contextmanager
    def running(self) -> Iterator[None]:
        # It may use any stream.
        torch.cuda.synchronize(self.device)
        with torch.cuda.device(self.device), self._zones:
            yield
        torch.cuda.synchronize(self.device)

    def note_result(self, address: int, result: torch.Tensor) -> None:
        pass

    def finish(self) -> str | None:
        torch.cuda.synchronize(self.device)
        return self._zones.damage()

    def close(self) -> None:
        pass


def _type_text(dtype: object, shape: Sequence[int]) -> str:
    return f"{dtype_name(dtype) or dtype}{list(shape)}"


def _bits(tensor: torch.Tensor) -> torch.Tensor:
    dense = tensor.resolve_neg().clone(memory_format=torch.contiguous_format)
    return bytes_of(dense)


class Call:
    def __init__(self, call: CandidateCall) -> None:
        self._inputs, self._outputs = call.kernel.inputs, call.kernel.outputs
        *self._buffers, garbage_at = call.buffers
        self._place: _OnEmulator | _OnGpu = (
            _OnEmulator(call.emulator, garbage_at)
            if call.emulator is not None
            else _OnGpu(call.device, garbage_at)
        )
        self._memories: dict[int, torch.Tensor] = {}

    @property
    def emulation(self) -> Emulation | None:
        return self._place.emulation

    def run(self, candidate: Callable[..., object]) -> Failure | None:
        try:
            arguments = self.arguments()
            try:
                with self._place.running():
                    returned = candidate(*arguments)
            except (Exception, SystemExit) as error:
                return (
                    "fault",
                    f"the candidate has raised an exception:\n{describe_exception(error)}",
                )
            with torch.no_grad():
                self._deliver(returned)
            damage = self._place.finish()
            return None if damage is None else ("out_of_bounds", damage)
        except WrongResult as error:
            return "wrong_result", str(error)
        finally:
            self._place.close()

    def arguments(self) -> list[object]:
        return [self._argument(index) for index in range(len(self._inputs))]

    def _argument(self, index: int) -> object:
        spec, address = self._inputs[index], self._buffers[index]
        dtype = torch_dtype(spec.dtype)
        if spec.by_value:
            return _host_bytes(address, dtype.itemsize).clone().view(dtype).item()
        if spec.storage_elements == 0:
            return torch.empty(spec.shape, dtype=dtype, device=self._place.device)
        size = spec.storage_elements * dtype.itemsize
        self._memories[index] = self._place.copy_of(spec, address, size)
        return self._view(index)

    def _view(self, index: int) -> torch.Tensor:
        spec, memory = self._inputs[index], self._memories[index]
        tensor = torch.empty(0, dtype=torch_dtype(spec.dtype), device=self._place.device)
        return tensor.set_(memory.untyped_storage(), spec.offset, spec.shape, spec.strides)

    def _deliver(self, returned: object) -> None:
        # The harness then finds an input that has changed, and the results in place.
        for index, memory in self._memories.items():
            self._place.buffer(self._buffers[index], memory.numel()).copy_(memory)
        results = [leaf for leaf in tree_leaves(returned) if leaf is not None]
        wanted = self._returned(len(results))
        addresses = iter(self._buffers[len(self._inputs) :])
        for spec, value in zip(wanted, results, strict=True):
            result = self._checked(spec, value)
            address = next(addresses) if spec.into is None else 0
            if result.numel() == 0:
                continue
            bits = _bits(result)
            if spec.into is None:
                self._place.buffer(address, bits.numel()).copy_(bits)
                self._place.note_result(address, result)
            elif not torch.equal(bits, _bits(self._view(spec.into))):
                raise WrongResult(
                    f"'{spec.name}' must be left in the input '{self._inputs[spec.into].name}', "
                    "but the candidate returned other values than that holds"
                )

    def _returned(self, count: int) -> list[TensorSpec]:
        """Results in place may be left out: all of them, or those at the end."""
        new = [spec for spec in self._outputs if spec.into is None]
        if count == len(new):
            return new
        if count <= len(self._outputs) and all(s.into is not None for s in self._outputs[count:]):
            return self._outputs[:count]
        raise WrongResult(
            f"the candidate returned {count} value(s), but the specification has "
            f"{len(self._outputs)}: {', '.join(spec.name for spec in self._outputs)}"
        )

    def _checked(self, spec: TensorSpec, value: object) -> torch.Tensor:
        if not isinstance(value, torch.Tensor):
            if not hasattr(value, "__dlpack__"):
                raise WrongResult(f"'{spec.name}' must be a tensor, not {type(value).__name__}")
            value = torch.from_dlpack(value)
        dtype = torch_dtype(spec.dtype)
        if value.dtype != dtype or value.shape != spec.shape:
            raise WrongResult(
                f"'{spec.name}' must be {_type_text(dtype, spec.shape)}, "
                f"but the candidate returned {_type_text(value.dtype, value.shape)}"
            )
        if value.layout != torch.strided or value.is_meta:
            raise WrongResult(f"'{spec.name}' must be a dense tensor that holds values")
        return value.detach().to(self._place.device)
