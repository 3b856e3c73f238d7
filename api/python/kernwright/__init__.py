"""Kernwright generates GPU kernels from tensor programs, and verifies those or your own."""

from typing import TYPE_CHECKING

from kernwright._compile import compile
from kernwright._kernels import load, load_all, parse, parse_all
from kernwright._native import (
    BenchResult,
    Error,
    Executable,
    ExecutionError,
    Finding,
    GoldenResults,
    InputError,
    InternalError,
    Kernel,
    Result,
    Size,
    TensorSpec,
    UnavailableError,
)
from kernwright._native import version as __version__
from kernwright._stages import bench, emit, golden
from kernwright._verify import verify

if TYPE_CHECKING:
    from kernwright.tracing import trace as trace
else:

    def __getattr__(name: str) -> object:
        # Tracing imports PyTorch, which takes seconds and may be absent.
        if name == "trace":
            from kernwright.tracing import trace

            return trace
        raise AttributeError(f"module 'kernwright' has no attribute '{name}'")


__all__ = [
    "BenchResult",
    "Error",
    "Executable",
    "ExecutionError",
    "Finding",
    "GoldenResults",
    "InputError",
    "InternalError",
    "Kernel",
    "Result",
    "Size",
    "TensorSpec",
    "UnavailableError",
    "__version__",
    "bench",
    "compile",
    "emit",
    "golden",
    "load",
    "load_all",
    "parse",
    "parse_all",
    "verify",
]
