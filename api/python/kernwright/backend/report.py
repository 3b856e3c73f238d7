"""What became of each op."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from torch.fx import Node

import kernwright


@dataclass(frozen=True)
class Fallback:
    """Work that PyTorch does. `op` is empty for a break in the graph."""

    op: str
    reason: str
    # The user's line, as "model.py:12", if it is known.
    line: str = ""

    def __str__(self) -> str:
        return f"{self.op or 'graph break'}{self.line and f' at {self.line}'}: {self.reason}"


@dataclass
class Explanation:
    """The kernels and the fallbacks of all graphs, forward and backward, in the order of calls."""

    kernels: list[kernwright.Kernel] = field(default_factory=list)
    fallbacks: list[Fallback] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{len(self.kernels)} call(s) of Kernwright's kernels"]
        lines += _counted([kernel.name for kernel in self.kernels])
        lines.append(f"{len(self.fallbacks)} left to PyTorch")
        lines += _counted([str(fallback) for fallback in self.fallbacks])
        return "\n".join(lines)


def fallback_of(node: Node, reason: str) -> Fallback:
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    users = [f"{path}:{line}" for path, line in frames if "/torch/" not in path]
    return Fallback(str(node.target), reason, users[-1] if users else "")


def _counted(lines: list[str]) -> list[str]:
    return [f"  {count:4} x {line}" for line, count in Counter(lines).items()]
