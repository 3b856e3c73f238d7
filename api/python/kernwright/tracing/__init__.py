"""Translates PyTorch's ATen graphs to the language."""

from .decompose import decompositions
from .errors import TraceError
from .tracer import TracedKernel, trace
from .translator import Translator, tensors_of, why_unsupported

__all__ = [
    "TraceError",
    "TracedKernel",
    "Translator",
    "decompositions",
    "tensors_of",
    "trace",
    "why_unsupported",
]
