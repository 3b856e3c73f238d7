"""Traces the memory-bound problems of KernelBench's level 1, and verifies the kernels.

They are all but the convolutions and the products of two matrices. `verify` shows that our code
meets the traced kernel, so each is also compared with eager, which shows that the kernel is the
module. The problems are not part of this project: give the folder `KernelBench/level1` of
https://github.com/ScalingIntelligence/KernelBench.
"""

import argparse
import copy
import sys
from pathlib import Path
from typing import Any

import torch

import kernwright

# Values for the variables that the problems' files give their sizes in.
ROWS = {"batch_size": 6, "dim": 333}
LINES = {"batch_size": 6, "input_shape": (333,), "num_classes": 333}
IMAGES = {"batch_size": 3, "features": 8, "dim1": 9, "dim2": 13, "num_groups": 2}
CUBES = {"batch_size": 3, "dim1": 45, "dim2": 37}
POOLS = {"batch_size": 2, "features": 3, "channels": 3, "in_channels": 3}
POOLS |= {"sequence_length": 101, "input_length": 101}
POOLS |= {"depth": 5, "height": 23, "width": 25, "dim1": 9, "dim2": 10, "dim3": 11}
SIZES: dict[int, dict[str, Any]] = {
    **{number: {"M": 12, "K": 333, "N": 333} for number in (4, 5)},
    **dict.fromkeys([*range(19, 33), 38, 39, 88], ROWS),
    **dict.fromkeys([33, 34, 35, 36, 37, 40], IMAGES),
    **dict.fromkeys(range(41, 47), POOLS),
    **dict.fromkeys([47, 48, 49, 51, 52, 53], CUBES),
    **dict.fromkeys([*range(89, 97), 98, 99], LINES),
    97: {"batch_size": 2, "num_heads": 2, "sequence_length": 24, "embedding_dimension": 16},
    100: {"batch_size": 45, "input_shape": (45,)},
}


def load(folder: Path, number: int) -> tuple[str, torch.nn.Module, list[Any]]:
    """A problem's name, its module and its inputs, at reduced sizes."""
    paths = list(folder.glob(f"{number}_*.py"))
    if not paths:
        sys.exit(f"{folder} has no problem {number}")
    scope: dict[str, Any] = {"__name__": paths[0].stem}
    exec(compile(paths[0].read_text(), paths[0], "exec"), scope)
    scope.update(SIZES[number])
    torch.manual_seed(number)
    return paths[0].stem, scope["Model"](*scope["get_init_inputs"]()), scope["get_inputs"]()


def check(model: torch.nn.Module, inputs: list[Any], device: str) -> str:
    twin = copy.deepcopy(model)
    kernel = kernwright.trace(model, *inputs)
    run = kernwright.compile(kernel, device=device)
    tensors = [x for x in inputs if torch.is_tensor(x)]
    # The problems draw from [0, 1), which shows only one side of an activation.
    for scale, shift in ((1, 0), (6, -3)):
        given = [x * scale + shift if x.is_floating_point() else x for x in tensors]
        with torch.no_grad():
            wanted = twin(*given, *inputs[len(tensors) :])
        got, wanted = (run(*given), model.state_dict()), (wanted, twin.state_dict())
        torch.testing.assert_close(got, wanted, rtol=1e-4, atol=1e-5, equal_nan=True)
    return kernwright.verify(kernel, device=device).status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("numbers", nargs="*", type=int, default=sorted(SIZES))
    parser.add_argument("--device", default="emulator", help="or cuda")
    flags = parser.parse_args()
    passed = 0
    for number in flags.numbers:
        with torch.device("cpu" if flags.device == "emulator" else flags.device):
            name, model, inputs = load(flags.folder, number)
        try:
            status = check(model, inputs, flags.device)
        except (kernwright.Error, AssertionError) as error:
            status = " ".join(str(error).split())
        passed += status == "pass"
        print(name, status, flush=True)
    print(f"{passed} of {len(flags.numbers)} trace, agree with eager and verify")
    return 0 if passed == len(flags.numbers) else 1


if __name__ == "__main__":
    sys.exit(main())
