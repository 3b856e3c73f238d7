"""How long `verify --quick` of Triton's matmul takes on the emulator. See docs/hopper.md."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SIZE, TILE, DEPTH, WARPS, MOST_SECONDS = 512, 128, 64, 4, 10


@triton.jit
def matmul(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, tile: tl.constexpr, depth: tl.constexpr
) -> None:
    rows = (tl.program_id(0) * tile + tl.arange(0, tile))[:, None]
    columns = (tl.program_id(1) * tile + tl.arange(0, tile))[None, :]
    sums = tl.zeros((tile, tile), tl.float32)
    for start in range(0, n, depth):
        k = start + tl.arange(0, depth)
        left = tl.load(a + rows * n + k[None, :])
        sums = tl.dot(left, tl.load(b + k[:, None] * n + columns), sums)
    tl.store(c + rows * n + columns, sums.to(tl.float16))


def write_case(folder: Path, capability: int) -> Path:
    types = ["*fp16"] * 3 + ["i32"] + ["constexpr"] * 2
    source = ASTSource(
        matmul,
        dict(zip(matmul.arg_names, types, strict=True)),
        {"tile": TILE, "depth": DEPTH},
        {(index,): [["tt.divisibility", 16]] for index in range(4)},
    )
    target = GPUTarget("cuda", capability, 32)
    kernel = triton.compile(source, target=target, options={"num_warps": WARPS})
    (folder / "matmul.ptx").write_text(kernel.asm["ptx"])
    # Triton adds a pointer for each kind of scratch memory that its release has.
    scratch = ", u64(0)" * (kernel.asm["ptx"].count(".param .") - 4)
    case = folder / "matmul.kw"
    case.write_text(
        f"kernel product(a: f16[{SIZE}, {SIZE}], b: f16[{SIZE}, {SIZE}]) {{\n"
        "  c = matmul(a, b)\n  return c\n}\n"
        'implement product from "matmul.ptx" {\n'
        f"  launch matmul(a, b, c, i32({SIZE}){scratch}) grid=[{SIZE // TILE}, {SIZE // TILE}]"
        f" block=[{32 * WARPS}] shared={kernel.metadata.shared}\n}}\n"
    )
    return case


def measure(tool: Path, capability: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(tool), "verify", str(write_case(Path(folder), capability)), "--quick"]
        command += ["--device", "emulator", "--target", f"sm_{capability}"]
        environment = os.environ | {"KW_CACHE_DIR": f"{folder}/cache"}
        start = time.perf_counter()
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if run.returncode != 0:
        sys.exit(f"error: the matmul did not pass:\n{run.stdout}{run.stderr}")
    print(f"sm_{capability}{seconds:7.2f} s{'' if seconds <= MOST_SECONDS else '  missed'}")
    return seconds <= MOST_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default_tool = Path(__file__).resolve().parents[1] / "build/bin/kernwright"
    parser.add_argument("--tool", type=Path, default=default_tool)
    tool = parser.parse_args().tool
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"Wall time on two cores for {SIZE} x {SIZE} x {SIZE}, with an empty cache")
    met = [measure(tool, capability) for capability in (80, 90)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
