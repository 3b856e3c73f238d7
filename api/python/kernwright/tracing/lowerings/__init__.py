"""What each ATen op means in the language.

Where eager's CPU and CUDA kernels round differently, these follow CUDA's.
"""

from . import (  # noqa: F401
    activations,
    arithmetic,
    functions,
    indexing,
    losses,
    norms,
    pooling,
    products,
    reductions,
    views,
)
from .products import is_library_op
from .registry import LOWERINGS, Result

__all__ = ["LOWERINGS", "Result", "is_library_op"]
