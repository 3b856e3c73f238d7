"""The CPU time of `verify` on the emulator, beside another build's. See docs/performance.md."""

import argparse
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds_of(command: list[str], cache: str) -> float | None:
    """With the worker's. None if the kernel does not pass."""
    # Threads that spin while they wait would count as work.
    environment = dict(os.environ, KW_CACHE_DIR=cache, OMP_WAIT_POLICY="passive")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(command, env=environment, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if ran.returncode != 0:
        return None
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def best_of(command: list[str], repeats: int, cold: bool) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        if not cold and seconds_of(command, folder) is None:
            return None
        times = [seconds_of(command, f"{folder}/{i}" if cold else folder) for i in range(repeats)]
    return min((time for time in times if time is not None), default=None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's tool")
    parser.add_argument("file", type=Path)
    default_tool = Path(__file__).resolve().parents[1] / "build/bin/kernwright"
    parser.add_argument("--tool", type=Path, default=default_tool)
    parser.add_argument("--cold", action="store_true", help="include compiling")
    parser.add_argument("--repeats", type=int, default=3, help="the best of so many counts")
    arguments, flags = parser.parse_known_args()
    ratios = []
    for kernel in re.findall(r"^kernel (\w+)", arguments.file.read_text(), re.MULTILINE):
        words = ["verify", str(arguments.file), "--device", "emulator", "--kernel", kernel, *flags]
        other, own = (
            best_of([str(tool), *words], arguments.repeats, arguments.cold)
            for tool in (arguments.other, arguments.tool)
        )
        if other is None or own is None:
            print(f"{kernel:<40}does not pass with both")
            continue
        ratios.append(other / own)
        print(f"{kernel:<40}{other:7.2f} s{own:7.2f} s{other / own:7.1f}x", flush=True)
    if not ratios:
        return 1
    print(f"{'geometric mean':<58}{statistics.geometric_mean(ratios):7.1f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
