"""Which storages a kernel may reach, and where. emulator/device/mirrored_device.h does the rest."""

import weakref
from dataclasses import dataclass

import torch

from kernwright._allocations import bytes_of
from kernwright._native import MirroredDevice


@dataclass
class _Mirror:
    storage: "weakref.ref[torch.UntypedStorage]"
    host: tuple[int, int]
    """Where the storage was, and its size. `resize_` changes these."""
    address: int
    element_bytes: int = 0
    """0 for a buffer of the harness, which names it."""
    parameter: str = ""


@dataclass
class _Origin:
    site: str
    is_on_host: bool = False
    unwritten: "weakref.ref[torch.Tensor] | None" = None
    version: int = 0

    def is_written(self) -> bool:
        """By an eager op. If that cannot be told, its garbage still shows in the results."""
        tensor = None if self.unwritten is None else self.unwritten()
        return tensor is None or tensor._version != self.version


def _place_of(storage: torch.UntypedStorage) -> tuple[int, int]:
    return storage.data_ptr(), storage.nbytes()


class Mirrors:
    def __init__(self, device: MirroredDevice, garbage: int) -> None:
        self._device = device
        self._garbage = garbage
        self._mirrors: dict[tuple[int, int], _Mirror] = {}
        self._origins: weakref.WeakKeyDictionary[torch.UntypedStorage, _Origin] = (
            weakref.WeakKeyDictionary()
        )
        device.begin_call()

    def clear(self) -> None:
        self._mirrors.clear()
        self._device.begin_call()

    def bind(self, tensor: torch.Tensor, buffer: int) -> None:
        storage = tensor.untyped_storage()
        host = _place_of(storage)
        self._device.bind(*host, buffer)
        self._mirrors[host] = _Mirror(weakref.ref(storage), host, buffer)

    def note_allocation(
        self, tensor: torch.Tensor, site: str, *, is_empty: bool, is_on_host: bool
    ) -> None:
        origin = self._origins[tensor.untyped_storage()] = _Origin(site, is_on_host)
        if is_empty:
            bytes_of(tensor).fill_(self._garbage)
            if not tensor.is_inference():
                origin.unwritten, origin.version = weakref.ref(tensor), tensor._version

    def host_site(self, tensor: torch.Tensor) -> str | None:
        """Where it was made, if it would be on the CPU even with a GPU at hand."""
        origin = self._origins.get(tensor.untyped_storage())
        return origin.site if origin is not None and origin.is_on_host else None

    def address(self, tensor: torch.Tensor, parameter: str = "") -> int:
        """What `data_ptr` would be on a GPU."""
        storage = tensor.untyped_storage()
        host = _place_of(storage)
        if host[1] == 0:
            return 0
        mirror = self._mirrors.get(host)
        if mirror is None or not self._is_alive(mirror):
            self._drop_dead()
            mirror = _Mirror(
                weakref.ref(storage), host, self._device.add(*host), tensor.element_size()
            )
            self._mirrors[host] = mirror
        if parameter and mirror.element_bytes:
            mirror.parameter, mirror.element_bytes = parameter, tensor.element_size()
        return mirror.address + int(tensor.storage_offset()) * tensor.element_size()

    def prepare(self) -> list[torch.UntypedStorage]:
        """Before the emulator uses the mirrors. The result keeps their storages alive."""
        alive = self._drop_dead()
        for mirror, storage in zip(self._mirrors.values(), alive, strict=True):
            if not mirror.element_bytes:
                continue
            origin = self._origins.get(storage)
            name = f"'{mirror.parameter}'" if mirror.parameter else "a tensor"
            if origin is not None:
                name += f" from {origin.site}"
            is_written = origin is None or origin.is_written()
            self._device.describe(mirror.address, name, mirror.element_bytes, is_written)
        return alive

    def note_result(self, buffer: int, result: torch.Tensor) -> None:
        """`result` has been copied to that buffer of the harness."""
        is_tracked = result.is_contiguous() and result.untyped_storage() in self._origins
        source = self.address(result) if is_tracked else 0
        alive = self.prepare()
        self._device.note_result(buffer, result.nbytes, source)
        del alive

    @staticmethod
    def _is_alive(mirror: _Mirror) -> bool:
        storage = mirror.storage()
        return storage is not None and _place_of(storage) == mirror.host

    def _drop_dead(self) -> list[torch.UntypedStorage]:
        alive = []
        for mirror in list(self._mirrors.values()):
            storage = mirror.storage()
            if storage is not None and _place_of(storage) == mirror.host:
                alive.append(storage)
            else:
                del self._mirrors[mirror.host]
                self._device.remove(mirror.address)
        return alive
