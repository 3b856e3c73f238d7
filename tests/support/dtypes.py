"""Our dtypes as NumPy and ml_dtypes have them."""

from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

Array = Any

DTYPES = {
    "bool": np.dtype(bool),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f8e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "f8e4m3fnuz": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "f8e5m2fnuz": np.dtype(ml_dtypes.float8_e5m2fnuz),
    "f8e8m0": np.dtype(ml_dtypes.float8_e8m0fnu),
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
NOT_IN_NUMPY = [dtype for name, dtype in DTYPES.items() if name.startswith(("bf", "f8"))]


def declare(name: str, array: Array) -> str:
    return f"{name}: {NAMES[array.dtype]}{list(array.shape)}"


def load(path: Path, dtype: Any) -> Array:
    """As the manual says: the types of ml_dtypes come back as anonymous bytes."""
    array = np.load(path)
    return array.view(dtype) if array.dtype.kind == "V" and dtype in NOT_IN_NUMPY else array
