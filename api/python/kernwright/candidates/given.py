"""Tensors that stay the same in every round, in the form in which the harness reads them."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch

from kernwright._allocations import bytes_of
from kernwright._dtypes import dtype_name, torch_dtype
from kernwright._native import InputError, Kernel

_SPELLINGS = {"f8e4m3": "F8_E4M3", "f8e5m2": "F8_E5M2", "f8e8m0": "F8_E8M0"}
_SPELLINGS |= {"f8e4m3fnuz": "F8_E4M3FNUZ", "f8e5m2fnuz": "F8_E5M2FNUZ"}


def write_given(spec: Kernel, given: Mapping[str, object], path: Path) -> None:
    """Writes a `.safetensors` file."""
    specs = {each.name: each for each in spec.inputs}
    header, contents = {}, bytearray()
    for name, value in given.items():
        if name not in specs:
            raise InputError(f"'{spec.name}' has no input '{name}' (it has: {', '.join(specs)})")
        if isinstance(value, bool | int | float):
            value = torch.tensor(value, dtype=torch_dtype(specs[name].dtype))
        tensor = torch.as_tensor(value).detach().cpu().clone(memory_format=torch.contiguous_format)
        dtype = dtype_name(tensor.dtype) or str(tensor.dtype)
        start = len(contents)
        contents += bytes(tensor.nbytes)
        if tensor.nbytes:
            torch.frombuffer(contents, dtype=torch.uint8)[start:] = bytes_of(tensor)
        header[name] = {
            "dtype": _SPELLINGS.get(dtype, dtype.upper()),
            "shape": list(tensor.shape),
            "data_offsets": [start, len(contents)],
        }
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + contents)
