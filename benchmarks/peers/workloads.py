"""The kernels of some .kw files, as the tool that is timed on them prints them back."""

import json
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_FILE = ROOT / "benchmarks" / "workloads.kw"


@dataclass(frozen=True)
class Workload:
    file: str
    kernel: str
    # One op to a line, with params filled in.
    text: str


def set_flag(settings: str) -> list[str]:
    return ["--set", settings] if settings else []


def read_workloads(tool: str, files: Sequence[str], settings: str = "") -> dict[str, Workload]:
    """By the kernel's name, or by FILE:NAME where files share it. Raises OSError or ValueError."""
    # With a target, the tool opens no GPU.
    command = [tool, "emit", *files, *set_flag(settings), "--stage", "ir", "--target", "sm_90"]
    process = subprocess.run(
        [*command, "--json", "-"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
    )
    try:
        results = json.loads(process.stdout)["results"]
        workloads = [Workload(each["file"], each["kernel"], each["text"]) for each in results]
    except (KeyError, TypeError, ValueError):
        workloads = []
    if process.returncode != 0 or not workloads:
        raise ValueError(f"{tool} could not print the kernels of {', '.join(files)}")
    uses = Counter(workload.kernel for workload in workloads)
    return {
        each.kernel if uses[each.kernel] == 1 else f"{each.file}:{each.kernel}": each
        for each in workloads
    }
