"""PyTorch's dtypes in the language."""

import torch

from .. import _dtypes
from .errors import require

HALVES = (torch.float16, torch.bfloat16)
SIGNED_BY_WIDTH = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def dtype_name(dtype: torch.dtype) -> str:
    name = _dtypes.dtype_name(dtype)
    require(name, f"there is no dtype like {dtype}")
    return str(name)


def opmath(dtype: torch.dtype) -> torch.dtype:
    """The dtype in which eager computes a result of `dtype`."""
    return torch.float32 if dtype in HALVES else dtype


def is_fp8(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize == 1)


def in_dtype(number: float, dtype: torch.dtype) -> bool | int | float:
    """A Python number as an element of `dtype` takes it. The parser rounds floats."""
    if dtype == torch.bool:
        return bool(number)
    if dtype.is_floating_point:
        return float(number)
    require(abs(number) < 2**64, f"{number} does not fit {dtype}")
    low = torch.iinfo(dtype).min
    return int((int(number) - low) % 2 ** (8 * dtype.itemsize) + low)
