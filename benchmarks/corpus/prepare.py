"""The work for one kernel that needs no GPU: its inputs, wanted outputs and launch plan."""

import itertools
import json
import math
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from corpus import tensors
from corpus.launcher import Launch, Memory, Plan
from corpus.processes import NoAnswerError, Runner
from corpus.subjects import Subject
from corpus.tensors import Tensor

INPUT = re.compile(r"(\w+): (\w+)\[([\d, ]*)\](?: strides=\[([\d, ]*)\])?")
BUFFER = re.compile(r"^  buffer (\w+): (\w+)\[(\d+)\]", re.MULTILINE)
FILL = re.compile(r"^  fill (\w+) = (\S+)", re.MULTILINE)
LAUNCH = re.compile(
    r'^  launch "(.+)"\((.*)\) grid=\[(.+?)\] block=\[(.+?)\](?: shared=(\d+))?', re.MULTILINE
)
# Each kernel of a cubin has a section for its parameters.
KERNEL_SYMBOL = re.compile(rb"\.nv\.constant0\.(\w+)\0")


def integers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def scalar(dtype: str, text: str) -> bytes:
    return tensors.pack(dtype, [float(text) if dtype in tensors.TOLERANCES else int(text)])


def storage(tensor: Tensor, strides: Sequence[int]) -> bytes:
    if not strides:
        return tensor.data
    size = tensors.size_of(tensor.dtype)
    offsets = [
        size * sum(i * stride for i, stride in zip(index, strides, strict=True))
        for index in itertools.product(*map(range, tensor.shape))
    ]
    memory = bytearray(max(offsets) + size)
    for i, offset in enumerate(offsets):
        memory[offset : offset + size] = tensor.data[i * size : (i + 1) * size]
    return bytes(memory)


def symbol(kernel: str, cubin: bytes) -> str:
    name = kernel.split("<")[0].split("::")[-1]
    symbols: set[str] = {match.decode() for match in KERNEL_SYMBOL.findall(cubin)}
    # Kernwright's own probes of a signature have the kernel as a template argument.
    own = [s for s in symbols if "__kw_" not in s]
    found = [s for s in own if s == name or f"{len(name)}{name}" in s]
    if len(found) != 1:
        raise NoAnswerError(f"cannot tell which of {sorted(symbols)} is {kernel}")
    return found[0]


def launch_plan(
    text: str, inputs: Mapping[str, bytes], outputs: Mapping[str, Tensor], cubin: Path
) -> Plan:
    """Reads the `implement` block that `emit --stage ir` prints. Cluster sizes are in the cubin."""
    sizes = {name: (tensor.dtype, math.prod(tensor.shape)) for name, tensor in outputs.items()}
    sizes |= {name: (dtype, int(count)) for name, dtype, count in BUFFER.findall(text)}
    fills = dict(FILL.findall(text))
    memory = {
        name: Memory(size=len(data), contents=data.hex(), read_back=False)
        for name, data in inputs.items()
    }
    for name, (dtype, count) in sizes.items():
        contents = scalar(dtype, fills[name]).hex() * count if name in fills else ""
        size = count * tensors.size_of(dtype)
        memory[name] = Memory(size=size, contents=contents, read_back=name in outputs)
    launches = [
        Launch(
            symbol=symbol(kernel, cubin.read_bytes()),
            arguments=[
                {"scalar": scalar(word, value).hex()} if value else {"buffer": word}
                for word, value in re.findall(r"(\w+)(?:\((.+?)\))?", arguments)
            ],
            grid=[*integers(grid), 1, 1][:3],
            block=[*integers(block), 1, 1][:3],
            shared=int(shared or 0),
        )
        for kernel, arguments, grid, block, shared in LAUNCH.findall(text)
    ]
    return Plan(cubin=str(cubin), memory=memory, launches=launches)


def prepare(runner: Runner, subject: Subject, folder: Path, seed: int, target: str | None) -> None:
    """Writes inputs.safetensors and wanted.safetensors; with a target, also plan.json."""
    folder.mkdir()
    text = runner.kernwright("emit", *subject.arguments, "--stage", "ir")
    generator = random.Random(f"{seed} {subject.name}")
    inputs, stored = {}, {}
    for name, dtype, shape, strides in INPUT.findall(text.partition("{")[0]):
        inputs[name] = tensors.random_tensor(dtype, integers(shape), generator)
        stored[name] = storage(inputs[name], integers(strides))
    given, wanted = folder / "inputs.safetensors", folder / "wanted.safetensors"
    tensors.save(given, inputs)
    files = ["--inputs", str(given), "--outputs", str(wanted)]
    runner.kernwright("run", *subject.arguments, "--device", "reference", *files)
    if target is not None:
        runner.kernwright(
            "compile", *subject.arguments, "--target", target, "--output", str(folder)
        )
        plan = launch_plan(text, stored, tensors.load(wanted), folder / f"{subject.name}.cubin")
        (folder / "plan.json").write_text(json.dumps(plan))
