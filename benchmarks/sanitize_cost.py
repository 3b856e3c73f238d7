"""Times `kernwright sanitize` against its targets. usage: sanitize_cost.py KERNWRIGHT

Needs nvcc on the PATH. Exits with 1 if a target is missed.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLES = 5


def run(command: list[str]) -> tuple[float, int]:
    """The seconds that it took, and the KiB that the program printed."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stdout)


def warm_seconds(command: list[str]) -> float:
    run(command)
    return statistics.median(run(command)[0] for _ in range(SAMPLES))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder) / "sanitize_cost")
        source = str(Path(__file__).with_suffix(".cu"))
        subprocess.run(
            ["nvcc", "-arch=compute_90", "-cudart", "shared", source, "-o", program], check=True
        )
        sanitize = [sys.argv[1], "sanitize", "--", program]
        small = warm_seconds([*sanitize, "1", "1"])
        few = run([*sanitize, "1000", "1"])[1]
        seconds, many = run([*sanitize, "100000", "1"])
        rows = [
            ("a program with one small kernel, s", small, 0.3),
            ("one of 1024 x 256 threads, s", warm_seconds([*sanitize, "1", "1024"]), 1.0),
            ("growth from 1,000 launches to 100,000, MiB", (many - few) / 1024, 1.0),
        ]
    for name, value, target in rows:
        print(f"{name:<45}{value:8.3f}  {'at most' if value <= target else 'MISSES'} {target}")
    print(f"{'one small launch, us':<45}{seconds * 10:8.1f}")
    return int(any(value > target for _, value, target in rows))


if __name__ == "__main__":
    sys.exit(main())
