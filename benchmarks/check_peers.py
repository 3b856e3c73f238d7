"""Checks on the CPU that the peer benchmark's functions compute what their kernels say.

usage: python3 benchmarks/check_peers.py KERNWRIGHT FILE.kw...

It needs PyTorch, JAX and safetensors, and kernels small enough for the reference. The peers round
in other places than the language does, so floats are compared loosely: this finds a wrong spelling
of an op, and is no measure of accuracy.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import torch
from safetensors.torch import load_file, save_file

from peers.calls import Call, load_kernel, torch_call, xla_call
from peers.inputs import random_input
from peers.kernels import VALUE, Kernel
from peers.workloads import Workload, read_workloads

# Relative to the largest magnitude in a result, by the bytes of the narrowest float in its kernel.
TOLERANCES = {1: 0.13, 2: 0.02, 4: 1e-4}


def reference(tool: str, workload: Workload, kernel: Kernel, inputs: Sequence[Any]) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        given, computed = Path(folder, "in.safetensors"), Path(folder, "out.safetensors")
        names = [spec.name.removeprefix(VALUE) for spec in kernel.inputs]
        save_file({name: x.contiguous() for name, x in zip(names, inputs, strict=True)}, given)
        command = [tool, "run", workload.file, "--kernel", workload.kernel, "--device", "reference"]
        command += ["--inputs", str(given), "--outputs", str(computed)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        outputs = load_file(computed)
        return [outputs[each.name.removeprefix(VALUE)].clone() for each in kernel.outputs]


def compare(result: Any, expected: Any, text: str) -> None:
    result = torch.from_dlpack(result)
    if expected.dtype == torch.uint64 and result.dtype == torch.int64:
        result = result.view(torch.uint64)
    if not result.is_contiguous() or result.dtype != expected.dtype:
        raise AssertionError(f"it gives {result.dtype} with the strides {result.stride()}")
    if not expected.is_floating_point():
        torch.testing.assert_close(result, expected, rtol=0, atol=0)
        return
    width = min(expected.element_size(), 2 if "f16" in text else 4)
    scale = max(expected.double().nan_to_num(0, 0, 0).abs().flatten().tolist(), default=0)
    room = TOLERANCES[width] * scale
    torch.testing.assert_close(
        result.double(), expected.double(), rtol=0, atol=room, equal_nan=True
    )


def check(tool: str, name: str, workload: Workload) -> bool:
    kernel = load_kernel(workload.text, "")
    inputs = [random_input(spec, "cpu") for spec in kernel.inputs]
    expected = reference(tool, workload, kernel, inputs)
    peers: dict[str, Callable[[], Call]] = {
        "eager": lambda: torch_call(kernel, inputs, "cpu"),
        "traced": lambda: torch_call(kernel, inputs, "cpu", backend="eager", dynamic=False),
        "xla": lambda: xla_call(workload.text, "", inputs, lambda: None),
    }
    if kernel.sizes:
        peers["dynamic"] = lambda: torch_call(kernel, inputs, "cpu", backend="eager", dynamic=True)
    agreed = True
    for peer, prepare in peers.items():
        try:
            call = prepare()
            for result, wanted in zip(call(), expected, strict=True):
                compare(result, wanted, workload.text)
            call()
        except Exception as error:
            print(f"{name}, {peer}: {type(error).__name__}: {' '.join(str(error).split())[:300]}")
            agreed = False
    return agreed


def main(tool: str, *files: str) -> int:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    torch.manual_seed(0)
    verdicts = [check(tool, *entry) for entry in read_workloads(tool, files).items()]
    print(f"{sum(verdicts)} of {len(verdicts)} kernels agree")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
