"""Kernwright generates GPU kernels from tensor programs, and verifies those or your own."""

from importlib import import_module
from typing import TYPE_CHECKING

from kernwright import _nvidia_wheels

_nvidia_wheels.announce()

# Each name is imported on first use: pytest imports this package in every suite, and tracing
# imports PyTorch, which takes seconds and may be absent.
_EXPORTS = {
    "_compile": ["compile"],
    "_kernels": ["load", "load_all", "parse", "parse_all"],
    "_native": [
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
        "TuningResult",
        "UnavailableError",
        "__version__",
    ],
    "_session": ["ResultWarning"],
    "_stages": ["bench", "emit", "golden", "tune"],
    "_verify": ["verify"],
    "tracing": ["trace"],
    "triton_emulation": ["emulate"],
}

if TYPE_CHECKING:
    from kernwright._compile import compile as compile
    from kernwright._kernels import load as load
    from kernwright._kernels import load_all as load_all
    from kernwright._kernels import parse as parse
    from kernwright._kernels import parse_all as parse_all
    from kernwright._native import BenchResult as BenchResult
    from kernwright._native import Error as Error
    from kernwright._native import Executable as Executable
    from kernwright._native import ExecutionError as ExecutionError
    from kernwright._native import Finding as Finding
    from kernwright._native import GoldenResults as GoldenResults
    from kernwright._native import InputError as InputError
    from kernwright._native import InternalError as InternalError
    from kernwright._native import Kernel as Kernel
    from kernwright._native import Result as Result
    from kernwright._native import Size as Size
    from kernwright._native import TensorSpec as TensorSpec
    from kernwright._native import TuningResult as TuningResult
    from kernwright._native import UnavailableError as UnavailableError
    from kernwright._native import __version__ as __version__
    from kernwright._session import ResultWarning as ResultWarning
    from kernwright._stages import bench as bench
    from kernwright._stages import emit as emit
    from kernwright._stages import golden as golden
    from kernwright._stages import tune as tune
    from kernwright._verify import verify as verify
    from kernwright.tracing import trace as trace
    from kernwright.triton_emulation import emulate as emulate
else:

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = getattr(import_module(f"kernwright.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'kernwright' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [name for names in _EXPORTS.values() for name in names]
