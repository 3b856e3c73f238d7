"""Prints random memory-bound kernels like the steps of models, for fitting the cost model.

Usage: random_models.py COUNT SEED
"""

import math
import random
import sys
from collections.abc import Callable

Shape = list[int]
UNARY = ["{} * 0.37", "abs({})", "exp({})", "silu({})", "{0} * {0}", "tanh({})", "relu({})"]
REDUCTIONS = ["sum", "sum", "mean", "max", "var", "logsumexp"]


def draw_shape(rank: int, elements: int) -> Shape:
    """Extents are mostly round, and sometimes tiny or odd."""
    while True:
        shape = []
        for _ in range(rank):
            kind = random.random()
            power = 2 ** random.randint(3, 26 if rank == 1 else 17)
            if kind < 0.22:
                shape.append(random.choice([2, 3, 4, 5, 6, 8, 9, 12, 20, 25, 36]))
            elif kind < 0.34:
                shape.append(random.randint(power, 2 * power))
            else:
                shape.append(power * random.choice([1, 1, 1, 3, 5, 7]))
        if elements / 2 < math.prod(shape) <= elements * 2:
            return shape


class Kernel:
    """A tensor that steps change, and the inputs and outputs that they add."""

    def __init__(self) -> None:
        elements = 2 ** random.choice([17, 19, 21, 22, 23, 24, 24, 25, 25, 25, 26, 26])
        self.shape = draw_shape(random.choice([2, 2, 2, 3, 3, 3, 4]), elements)
        self.inputs: list[str] = []
        self.lines: list[str] = []
        self.outputs: list[str] = []
        self.value = self.let(self.input(self.shape))

    def input(self, shape: Shape) -> str:
        name = f"x{len(self.inputs)}"
        dtype = random.choice(["f32", "f32", "bf16", "bf16", "bf16", "f16", "i8"])
        self.inputs.append(f"{name}: {dtype}{shape}")
        return f"cast({name}, f32)"

    def let(self, expression: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def axes(self) -> list[int]:
        rank = len(self.shape)
        if random.random() < 0.35:
            return [rank - 1]
        return sorted(random.sample(range(rank), random.randint(1, max(rank - 1, 1))))

    def unary(self) -> None:
        self.value = self.let(random.choice(UNARY).format(self.value))

    def combine(self) -> None:
        is_whole = random.random() < 0.4
        shape = [n if is_whole or random.random() < 0.5 else 1 for n in self.shape]
        self.value = self.let(f"{self.value} {random.choice('+*')} {self.input(shape)}")

    def widen(self) -> None:
        """Several rows share the tensor, as in a product with a few vectors."""
        if math.prod(self.shape) > 2**25 or len(self.shape) > 3:
            return
        count = random.choice([2, 3, 4, 8])
        dropped = random.randrange(len(self.shape))
        other = [count] + [1 if i == dropped else n for i, n in enumerate(self.shape)]
        axis = random.choice([i for i in range(len(self.shape)) if i != dropped] or [0]) + 1
        self.value = self.let(f"sum({self.value} * {self.input(other)}, axis={axis})")
        self.shape = [n for i, n in enumerate([count, *self.shape]) if i != axis]

    def normalize(self) -> None:
        v, axes = self.value, self.axes()
        over = f"axis={axes}, keepdims=true"
        forms = [
            f"softmax({v}, axis={axes})",
            f"log_softmax({v}, axis={axes})",
            f"({v} - mean({v}, {over})) * rsqrt(var({v}, {over}) + 1e-5)",
            f"{v} * rsqrt(mean({v} * {v}, {over}) + 1e-5)",
            f"{v} / (max(abs({v}), {over}) + 1e-3)",
        ]
        self.value = self.let(random.choice(forms))

    def reduce(self) -> None:
        if len(self.shape) > 1:
            axes = self.axes()
            self.value = self.let(f"{random.choice(REDUCTIONS)}({self.value}, axis={axes})")
            self.shape = [n for i, n in enumerate(self.shape) if i not in axes]

    def transpose(self) -> None:
        order = random.sample(range(len(self.shape)), len(self.shape))
        self.value = self.let(f"transpose({self.value}, {order})")
        self.shape = [self.shape[i] for i in order]

    def slice(self) -> None:
        axis, step = random.randrange(len(self.shape)), random.choice([2, -1])
        self.value = self.let(f"slice({self.value}, axis={axis}, step={step})")
        self.shape = [-(-n // abs(step)) if i == axis else n for i, n in enumerate(self.shape)]

    def store(self) -> None:
        dtype = random.choice(["f32", "bf16", "bf16", "f16", "f8e4m3"])
        self.outputs.append(self.let(f"cast({self.value}, {dtype})"))

    def statistic(self) -> None:
        axes = self.axes() if random.random() < 0.7 else list(range(len(self.shape)))
        self.outputs.append(self.let(f"{random.choice(REDUCTIONS)}({self.value}, axis={axes})"))

    def text(self, name: str) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        results = ", ".join(self.outputs)
        return f"kernel {name}({', '.join(self.inputs)}) {{\n{body}  return {results}\n}}\n"


STEPS: dict[Callable[[Kernel], None], float] = {
    Kernel.unary: 2,
    Kernel.combine: 4,
    Kernel.widen: 0.8,
    Kernel.normalize: 3.5,
    Kernel.reduce: 2,
    Kernel.transpose: 1.5,
    Kernel.slice: 0.5,
    Kernel.store: 0.7,
    Kernel.statistic: 0.8,
}


def main() -> None:
    count, seed = map(int, sys.argv[1:])
    random.seed(seed)
    for number in range(count):
        kernel = Kernel()
        for step in random.choices(list(STEPS), list(STEPS.values()), k=random.randint(1, 3)):
            step(kernel)
        kernel.store()
        print(kernel.text(f"random{number}"))


if __name__ == "__main__":
    main()
