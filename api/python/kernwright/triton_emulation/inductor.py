"""The Python that `torch.compile` writes, as with TORCH_COMPILE_DEBUG=1, made fit to verify."""

import os
import runpy
from collections.abc import Callable
from typing import Any

import torch
import triton
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime import triton_helpers

from kernwright._options import Path
from kernwright._patching import patched


class _Kernel:
    """Launches one of Inductor's kernels through Triton's own autotuner, with the same configs."""

    def __init__(self, theirs: Any) -> None:
        self._theirs = theirs
        self._configs = list(theirs.configs)
        updated = theirs.inductor_meta.get("mutated_arg_names") or None
        self._tuned = triton.autotune(self._configs, [], restore_value=updated)(theirs.fn)

    def run(self, *arguments: object, stream: object = None) -> None:
        def place(config: triton.Config) -> tuple[tuple[object, ...], object]:
            return self._theirs._interpret_args_grid(arguments, config)  # type: ignore[no-any-return]

        def grid(meta: dict[str, object]) -> object:
            return place(triton.Config({key: meta[key] for key in self._configs[0].kwargs}))[1]

        meta = self._theirs.triton_meta
        options = ("enable_fp_fusion", "launch_cooperative_grid", "launch_pdl")
        self._tuned[grid](
            *place(self._configs[0])[0],
            debug=self._theirs.inductor_meta.get("assert_indirect_indexing", True),
            sanitize_overflow=False,
            **{name: meta[name] for name in options if name in meta},
        )


def _load_kernel(compiler: object, name: str, source: str, device_str: str = "cuda") -> _Kernel:
    with patched(triton_helpers, set_driver_to_gpu=lambda: None):
        return _Kernel(getattr(PyCodeCache.load(source), name))


def _empty(shape: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty_strided(shape, strides, dtype=dtype, device="cuda")


def load_inductor_code(path: Path) -> Callable[..., object]:
    """Runs an `output_code.py` for CUDA, and returns its graph as a function of tensors."""
    with (
        patched(AsyncCompile, triton=_load_kernel, wait=lambda *_: None),
        patched(torch._C, _cuda_getCurrentRawStream=lambda _: 0),
        patched(torch._C._dynamo.guards, _empty_strided_cuda=_empty),
    ):
        call = runpy.run_path(os.fspath(path))["call"]
    return lambda *tensors: call(list(tensors))
