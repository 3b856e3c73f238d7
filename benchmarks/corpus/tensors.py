"""Small tensors without NumPy: random values, .safetensors files and allclose."""

import json
import math
import random
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# bf16 and fp8 are handled as their bits.
FORMATS = {
    "bool": "?",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "u8": "B",
    "u16": "H",
    "u32": "I",
    "u64": "Q",
    "f16": "e",
    "bf16": "H",
    "f32": "f",
    "f64": "d",
    "f8e4m3": "B",
}
# torch.testing.assert_close's (rtol, atol). Every other dtype has to be equal.
TOLERANCES = {
    "f16": (1e-3, 1e-5),
    "bf16": (1.6e-2, 1e-5),
    "f32": (1.3e-6, 1e-5),
    "f64": (1e-7, 1e-7),
}


def size_of(dtype: str) -> int:
    return struct.calcsize("<" + FORMATS[dtype])


def pack(dtype: str, values: Sequence[float]) -> bytes:
    if dtype == "bf16":
        words = struct.unpack(f"<{len(values)}I", pack("f32", values))
        values = [(word + 0x7FFF + (word >> 16 & 1)) >> 16 for word in words]
    return struct.pack(f"<{len(values)}{FORMATS[dtype]}", *values)


def unpack(dtype: str, data: bytes) -> Sequence[float]:
    values = struct.unpack(f"<{len(data) // size_of(dtype)}{FORMATS[dtype]}", data)
    if dtype == "bf16":
        return unpack("f32", pack("u32", [bits << 16 for bits in values]))
    return values


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: Sequence[int]
    data: bytes


def random_tensor(dtype: str, shape: Sequence[int], generator: random.Random) -> Tensor:
    """Standard-normal floats, integers from -100 to 100, or fair bools."""
    count = range(math.prod(shape))
    if dtype in TOLERANCES:
        return Tensor(dtype, shape, pack(dtype, [generator.gauss() for _ in count]))
    least, most = {"b": (0, 1), "i": (-100, 100), "u": (0, 100)}[dtype[0]]
    return Tensor(dtype, shape, pack(dtype, [generator.randint(least, most) for _ in count]))


def save(path: Path, tensors: Mapping[str, Tensor]) -> None:
    header, data = {}, b""
    for name, tensor in tensors.items():
        span = [len(data), len(data) + len(tensor.data)]
        header[name] = {"dtype": tensor.dtype.upper(), "shape": tensor.shape, "data_offsets": span}
        data += tensor.data
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def load(path: Path) -> dict[str, Tensor]:
    contents = path.read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    return {
        name: Tensor(
            entry["dtype"].lower().replace("_", ""),
            entry["shape"],
            contents[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]],
        )
        for name, entry in json.loads(contents[8:start]).items()
        if name != "__metadata__"
    }


def first_difference(got: Tensor, wanted: Tensor) -> str | None:
    """Where torch.testing.assert_close would fail. As there, NaN is close to nothing."""
    rtol, atol = TOLERANCES.get(wanted.dtype, (0, 0))
    pairs = zip(unpack(got.dtype, got.data), unpack(wanted.dtype, wanted.data), strict=True)
    for index, (a, b) in enumerate(pairs):
        if a != b and not (math.isfinite(b) and abs(a - b) <= atol + rtol * abs(b)):
            return f"element {index} is {a}, not {b}"
    return None
