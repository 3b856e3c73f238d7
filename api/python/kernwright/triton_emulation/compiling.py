"""`torch.compile` would compile for the CPU, where the tensors really are, so it runs eagerly."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from kernwright._patching import patched


@contextmanager
def skipping_compilation(on_skip: Callable[[], None]) -> Iterator[None]:
    """Calls `on_skip` whenever a compiled function runs, since its kernels then do not."""

    def no_callback(callback: object) -> None:
        if callback not in (None, False):
            on_skip()

    def force_eager() -> None:
        from torch._dynamo import eval_frame

        stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(patched(eval_frame, _callback_from_stance=no_callback))

    def compile_eagerly(*args: Any, **kwargs: Any) -> Any:
        if torch.compile is compile_eagerly:
            force_eager()
        return real_compile(*args, **kwargs)

    real_compile = torch.compile
    with ExitStack() as stack:
        # Importing Dynamo takes seconds, and until then nothing has been compiled.
        if "torch._dynamo" in sys.modules:
            force_eager()
        else:
            stack.enter_context(patched(torch, compile=compile_eagerly))
        yield
