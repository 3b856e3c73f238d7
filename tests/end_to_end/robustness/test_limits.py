"""Each limit of docs/limits.md."""

import json
import os
import resource
import struct

import numpy as np
from tests.support.tool import ToolTest, kernel, limited

GIB = 1 << 30
RUN = "run k.kw --device reference --outputs out --inputs"
# The stand-in driver runs only the few kernels that it knows by name.
SCALE = """implement k from "k.cu" {
  launch scale(x, y, f32(1), i32(1)) grid=[1] block=[32]
}
"""


class LimitsTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("k.kw", "param n = 2\nparam m = 1\n" + kernel("x: f32[n]", "x + 1"))
        # Each thread's stack would count against the limit below.
        self.environment["OMP_NUM_THREADS"] = "1"

    def frugally(self, command: str, status: int, *phrases: str) -> None:
        """A large allocation would fail, and so give another message."""
        sanitized = os.environ.get("KW_SANITIZE")
        if sanitized:
            # A sanitizer's shadow memory would count, so its own limit takes the system's place.
            for name in ("ASAN_OPTIONS", "TSAN_OPTIONS"):
                self.environment[name] = os.environ.get(name, "") + ":max_allocation_size_mb=512"
        limit = None if sanitized else limited(resource.RLIMIT_DATA, GIB // 2)
        self.expect(command, status, *phrases, preexec_fn=limit)

    def sparse(self, name: str, size: int, start: bytes = b"") -> None:
        os.truncate(self.write(name, start), size)

    def test_tensors(self) -> None:
        for legal, illegal, message in [
            (f"f32{[1] * 16}", f"f32{[1] * 17}", "rank 17 is above the limit of 16"),
            ("u8[1 << 56]", "u8[(1 << 56) + 1]", "2^56"),
            ("u8[1 << 28, 1 << 28]", "u8[1 << 32, 1 << 32]", "2^56"),
            ("u8[2] strides=[1 << 55]", "u8[3] strides=[1 << 55]", "2^56"),
        ]:
            self.write("k.kw", kernel(f"x: {legal}", "x + 1"))
            self.frugally("emit k.kw --stage ir", 0)
            self.write("k.kw", kernel(f"x: {illegal}", "x + 1"))
            self.frugally("verify k.kw", 2, "k.kw:1:", message)

    def test_ops_in_a_kernel_and_in_a_file(self) -> None:
        def of_ops(ops: int, name: str = "k") -> str:
            return kernel("x: f32[]", "+".join("x" * ops), name)

        self.write("k.kw", of_ops(200_001))
        self.frugally("verify k.kw", 2, "k.kw:2:", "'k' has more than the limit of 200000 ops")
        full = "".join(of_ops(200_000, f"k{i}") for i in range(5))
        self.write("k.kw", full + of_ops(1, "last"))
        self.frugally("verify k.kw", 2, "k.kw:21:", "file has more than the limit of 1000000 ops")

    def test_files_of_gigabytes(self) -> None:
        self.sparse("huge", 8 * GIB)
        for command in ("verify huge", "check huge", "verify /dev/zero"):
            self.frugally(command, 2, "larger than the limit of 64 MiB")
        for command in ("compare huge huge", "merge huge --json out", "verify k.kw --db huge"):
            self.frugally(command, 2, "'huge': it is larger than the limit of 1 GiB")

    def test_nesting_of_json(self) -> None:
        nested = "[" * 300_000 + "]" * 300_000
        text = f'{{"schema": 1, "device": {nested}, "results": [], "a": "\\"]"}}'
        self.write("deep", text)
        self.write("deep.kwdb", f"kernwright tuning database, version 1\n{text}\n")
        self.write("deep.safetensors", struct.pack("<Q", len(text)) + text.encode())
        for command in (
            "compare deep deep",
            "merge deep --json out",
            "verify k.kw --db deep.kwdb",
            f"{RUN} deep.safetensors",
        ):
            self.frugally(command, 2, "nests more than 100 deep")

    def test_only_what_is_used_is_read_from_a_checkpoint(self) -> None:
        header = json.dumps(
            {
                "x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]},
                "rest": {"dtype": "U8", "shape": [8 * GIB], "data_offsets": [8, 8 + 8 * GIB]},
            }
        ).encode()
        start = struct.pack("<Q", len(header)) + header + struct.pack("<2f", 3, 4)
        self.sparse("model.safetensors", len(start) + 8 * GIB, start)
        self.frugally(f"{RUN} model.safetensors", 0)
        self.assertEqual(np.load(self.folder / "out/y.npy").tolist(), [4, 5])

        self.sparse("model.safetensors", 8 * GIB, struct.pack("<Q", 4 * GIB))
        self.frugally(f"{RUN} model.safetensors", 2, "header is larger than the limit of 100 MB")

    def test_tensors_beyond_the_hosts_memory(self) -> None:
        # Each of the four copies fits, but not all of them.
        n = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 5
        self.frugally(f"verify k.kw --device emulator --set n={n}", 3, "tensors of 'k'", "needed")
        self.frugally(f"{RUN} . --set n={1 << 45}", 3, "the inputs of 'k': 128 TiB needed")
        self.write("k.kw", kernel("", "sum(iota([1 << 45]))"))
        self.frugally(f"{RUN} .", 3, "not enough host memory", "256 TiB needed")

    def test_tensors_beyond_the_devices_memory(self) -> None:
        self.use_stand_in_gpu()
        self.write("k.cu", 'extern "C" __global__ void scale(const float*, float*, float, int) {}')
        self.write("k.kw", "param n = 2\n" + kernel("x: f32[n]", "x + 1") + SCALE)
        for command in ("verify", "bench"):
            self.frugally(
                f"{command} k.kw --device cuda --set n={3 << 26}",
                3,
                "not enough device memory for the tensors of 'k': 1.5 GiB needed",
                "has 1 GiB",
            )
        # This fits, but for its guard zones, so the driver is the one to refuse.
        self.write("k.kw", kernel("x: f32[(1 << 28) - 1]", "sum(x)") + SCALE)
        self.frugally("verify k.kw --device cuda", 3, "unavailable: allocating 10737")

    def test_the_states_of_a_sweep(self) -> None:
        self.frugally("bench k.kw --axis n=[1:100001]", 2, "more than 100000 values")
        self.frugally("bench k.kw --axis n=[1:1000],m=[1:1000]", 2, "more than 100000 states")
        self.frugally("bench k.kw k.kw --axis n=[1:60000]", 2, "120000, over 2 kernel(s)")
