"""Runs unchanged Triton code, and the PyTorch code around it, with no GPU.

Tensors stay on the CPU, where eager ops work on them, and only say that they are on a GPU
(`tensors`). `torch.cuda` describes the emulated target (`cuda`). Triton compiles as it always does,
and its driver (`driver`) hands the PTX to the emulator, which sees each tensor at a mirror
(`mirrors`).
"""

from kernwright.triton_emulation.emulation import (
    Emulation,
    emulate,
    refuse_interpreter,
    suspended,
)

__all__ = ["Emulation", "emulate", "refuse_interpreter", "suspended"]
