"""The dtypes of the language, under the names that PyTorch, NumPy and ml_dtypes share."""

from typing import Any

from kernwright._native import UnavailableError

# NumPy has these only through ml_dtypes, and does not export them to DLPack.
EXTENDED = {
    "bf16": "bfloat16",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e4m3fnuz": "float8_e4m3fnuz",
    "f8e5m2fnuz": "float8_e5m2fnuz",
    "f8e8m0": "float8_e8m0fnu",
}
LONG_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **EXTENDED,
}
SHORT_NAMES = {long: short for short, long in LONG_NAMES.items()}


def dtype_name(dtype: object) -> str | None:
    """Such as "bf16" for `torch.bfloat16`; None for what is not a dtype of ours."""
    if isinstance(dtype, str):
        return None
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype)
    return SHORT_NAMES.get(name.removeprefix("torch."))


def torch_dtype(name: str) -> Any:
    import torch

    return getattr(torch, LONG_NAMES[name])


def numpy_dtype(name: str) -> Any:
    import numpy

    if name not in EXTENDED:
        return numpy.dtype(LONG_NAMES[name])
    try:
        import ml_dtypes
    except ImportError as error:
        raise UnavailableError(f"NumPy needs the package ml_dtypes for {name}") from error
    return numpy.dtype(getattr(ml_dtypes, EXTENDED[name]))
