"""What the emulator and a GPU both need to know of a candidate's allocations."""

import os
import sys
from types import FrameType

import torch

_EMPTY = ("empty", "empty_like", "empty_strided", "empty_permuted")
_NEW_EMPTY = ("new_empty", "new_empty_strided")
UNINITIALISED = frozenset(
    [getattr(torch, name) for name in _EMPTY]
    + [getattr(torch.Tensor, name) for name in _NEW_EMPTY]
    + [getattr(torch.ops.aten, name) for name in _EMPTY + _NEW_EMPTY]
)
"""The functions that return memory with any contents."""

_OURS = os.path.dirname(__file__) + os.sep
_LIBRARIES = (
    _OURS,
    os.path.dirname(torch.__file__) + os.sep,
    os.path.join(os.path.dirname(os.path.dirname(torch.__file__)), "triton") + os.sep,
)


def is_ours(path: str) -> bool:
    return path.startswith(_OURS)


def is_library(path: str) -> bool:
    return path.startswith(_LIBRARIES)


def site(frame: FrameType | None = None) -> str:
    """The innermost line of the user's own code that is running."""
    frame = frame or sys._getframe()
    while frame.f_back is not None and is_library(frame.f_code.co_filename):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """All of its storage. A write through this does not count as one to the tensor."""
    storage = tensor.untyped_storage()
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
