"""On a GPU nothing watches accesses, so a candidate's tensors lie between guard zones."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from kernwright._allocations import UNINITIALISED, bytes_of, is_library, site

_GUARD_BYTES = 16384
_FILLED = frozenset(
    getattr(owner, spelling.format(name))
    for name in ("zeros", "ones", "full")
    for owner, spelling in ((torch, "{}"), (torch, "{}_like"), (torch.Tensor, "new_{}"))
)


class GuardZones(TorchFunctionMode):
    """While it is active, what the user's code allocates is guarded, and starts as `garbage`."""

    def __init__(self, device: torch.device, garbage: int) -> None:
        super().__init__()
        self._device = device
        self._garbage = garbage
        self._zones: list[tuple[str, torch.Tensor, torch.Tensor, int]] = []

    def allocate(self, name: str, size: int, guard: int, misalignment: int = 0) -> torch.Tensor:
        """Bytes with a storage of their own, so that no offset shows."""
        start = _GUARD_BYTES + misalignment
        whole = torch.full(
            (start + size + _GUARD_BYTES,), guard, dtype=torch.uint8, device=self._device
        )
        self._zones.append((name, whole[:start], whole[start + size :], guard))
        return whole.new_empty(0).set_(whole.untyped_storage()[start : start + size])

    def damage(self) -> str | None:
        for name, before, after, guard in self._zones:
            for zone, side in ((after, "past the end"), (before, "before the start")):
                if bool((zone != guard).any()):
                    return f"memory {side} of {name} was written"
        return None

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling():
            return func(*args, **kwargs)
        made = func(*args, **kwargs)
        if (
            (func not in UNINITIALISED and func not in _FILLED)
            or type(made) is not torch.Tensor
            or made.device != self._device
            or made.layout != torch.strided
            or made.numel() == 0
            or "out" in kwargs
            or is_library(sys._getframe(1).f_code.co_filename)
            or (made.is_cuda and torch.cuda.is_current_stream_capturing())
        ):
            return made
        # A copy of one tensor's guard must not pass for another's.
        guard = 0x81 + len(self._zones) % 0x70
        memory = self.allocate(f"the tensor made at {site()}", bytes_of(made).numel(), guard)
        if func in UNINITIALISED:
            memory.fill_(self._garbage)
        else:
            memory.copy_(bytes_of(made))
        guarded = made.new_empty(0).set_(memory.untyped_storage(), 0, made.shape, made.stride())
        return guarded.requires_grad_(made.requires_grad)
