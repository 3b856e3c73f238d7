"""`torch.compile(backend="kernwright")`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.utils import counters
from torch.fx import GraphModule

from .compiler import Compiler
from .options import read_options
from .report import Explanation, Fallback

__all__ = ["Explanation", "Fallback", "backend", "explain"]


def backend(
    module: GraphModule,
    examples: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """What `torch.compile` calls with each graph."""
    return Compiler(read_options(options, mode))(module, examples)


def explain(
    function: Callable[..., Any],
    *args: Any,
    options: Mapping[str, Any] | None = None,
    dynamic: bool | None = None,
    **kwargs: Any,
) -> Explanation:
    """Compiles and calls `function`, and says which work is ours and which stays with PyTorch.

    Like `torch._dynamo.explain`, it drops all that has been compiled before.
    """
    compiler = Compiler(read_options(options))
    torch.compiler.reset()
    before = counters["graph_break"] + counters["unimplemented"]
    with torch._functorch.config.patch(force_non_lazy_backward_lowering=True):
        torch.compile(function, backend=compiler, dynamic=dynamic)(*args, **kwargs)
    breaks = counters["graph_break"] + counters["unimplemented"] - before
    compiler.explanation.fallbacks += [Fallback("", text.splitlines()[0]) for text in breaks]
    torch.compiler.reset()
    return compiler.explanation
