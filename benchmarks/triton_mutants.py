"""How many mechanical mutants of Triton kernels `verify` catches, beside allclose. It needs no GPU.

    python benchmarks/triton_mutants.py CASE.py... [--each N] [--json PATH]

A case defines `reference` and `candidate`, two functions of tensors, and `draw`, which returns
random inputs for them. It may define `OPTIONS` for `verify`. Each mutant changes one expression or
statement in the case's own `@triton.jit` functions.

Whether a mutant changes behaviour is judged with no part of `verify`: it must fault, or differ from
the unchanged case by far more than rounding, on one of this file's own inputs.
"""

import argparse
import ast
import copy
import json
import random
import runpy
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from triton.compiler.errors import CompilationError

import kernwright

OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.FloorDiv: ast.Mod,
    ast.BitAnd: ast.BitOr,
}
COMPARISONS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
FUNCTIONS = {
    "maximum": "minimum",
    "minimum": "maximum",
    "max2": "min2",
    "min2": "max2",
    "max": "min",
    "sum": "max",
    "exp": "exp2",
    "log": "log2",
    "log1p": "log",
    "expm1": "exp",
    "sqrt": "rsqrt",
    "rsqrt": "sqrt",
    "erf": "tanh",
    "tanh": "erf",
}
PADDING = 1 << 14


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def altered(node: Any, **fields: object) -> ast.AST:
    other = copy.copy(node)
    vars(other).update(fields)
    return other  # type: ignore[no-any-return]


def call_changes(node: ast.Call) -> Iterator[tuple[str, ast.AST]]:
    if ast.unparse(node) in ("float('-inf')", "float('inf')"):
        yield "constant", expression("0.0")
        yield "constant", expression("-1e4" if "-" in ast.unparse(node) else "1e4")
    if not isinstance(node.func, ast.Attribute):
        return
    name = node.func.attr
    if name in FUNCTIONS:
        yield "function", altered(node, func=altered(node.func, attr=FUNCTIONS[name]))
    if name == "abs":
        yield "function", node.args[0]
    if name == "where":
        yield "mask", node.args[1]
    if name in ("load", "store"):
        yield "mask", altered(node, args=node.args[: 1 if name == "load" else 2], keywords=[])
    if name in ("load", "sum"):
        yield "precision", expression(f"({ast.unparse(node)}).to(tl.float16).to(tl.float32)")


def changes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        yield "operator", altered(node, op=OPERATORS[type(node.op)]())
        yield "operand", node.left
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in COMPARISONS:
        yield "comparison", altered(node, ops=[COMPARISONS[type(node.ops[0])]()])
    elif isinstance(node, ast.Constant) and type(node.value) is float:
        yield "constant", ast.Constant(node.value * 1.01 if node.value else 0.001)
    elif isinstance(node, ast.Constant) and type(node.value) is int and node.value > 1:
        yield "index", ast.Constant(node.value - 1)
        yield "index", ast.Constant(node.value + 1)
    elif isinstance(node, ast.Call):
        yield from call_changes(node)


def mutants(source: str) -> Iterator[tuple[str, str, str]]:
    """The kind of each, what it changes, and its source."""
    lines = source.encode().splitlines(keepends=True)
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef) or not any(
            "triton.jit" in ast.unparse(each) for each in function.decorator_list
        ):
            continue
        for node in (node for statement in function.body for node in ast.walk(statement)):
            if not isinstance(node, ast.expr):
                continue
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 0) - 1])) + (node.end_col_offset or 0)
            whole = b"".join(lines)
            for kind, other in changes(node):
                text = ast.unparse(other)
                if text != ast.unparse(node):
                    changed = whole[:start] + f"({text})".encode() + whole[end:]
                    yield kind, f"{node.lineno}: {ast.unparse(node)} -> {text}", changed.decode()


def varied_inputs(draw: Callable[[], list[torch.Tensor]]) -> Iterator[list[torch.Tensor]]:
    def sprinkled(x: torch.Tensor, value: float) -> torch.Tensor:
        return torch.randn_like(x).masked_fill(torch.rand_like(x) < 0.003, value)

    shapes: list[Callable[[torch.Tensor], torch.Tensor]] = [
        lambda x: x,
        *(lambda x, s=s: torch.randn_like(x) * s for s in (1e-5, 1e-3, 1, 10, 100, 1e5)),
        *(lambda x, m=m: torch.randn_like(x) + m for m in (-1e5, -20, 20, 1e5)),
        *(lambda x, v=v: sprinkled(x, v) for v in (torch.inf, -torch.inf, torch.nan)),
        lambda x: torch.randint_like(x, -3, 4),
        lambda x: torch.randint_like(x, -30, 31),
        lambda x: 1 + torch.randn_like(x) / 100,
        torch.zeros_like,
    ]
    for shape in shapes * 2:
        yield [shape(x) if x.is_floating_point() else x for x in draw()]


def outputs(function: Callable[..., object], inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    with kernwright.emulate():
        return [each.double() for each in tree_leaves(function(*(x.clone() for x in inputs)))]


def differs(ours: torch.Tensor, theirs: torch.Tensor) -> bool:
    scale = float(theirs.nan_to_num(0, 0, 0).abs().max())
    return not torch.allclose(ours, theirs, rtol=1e-4, atol=1e-5 * scale, equal_nan=True)


class Roomy(TorchFunctionMode):
    """As on a GPU, where a small overrun does not fault, and new memory is mostly harmless."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **(kwargs or {}))
        if func not in (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.clone):
            return made
        room = made.new_zeros(made.untyped_storage().nbytes() + 2 * PADDING)
        placed = room.as_strided(made.shape, made.stride(), PADDING)
        return placed.copy_(made) if func is torch.Tensor.clone else placed


def passes_allclose(case: dict[str, Any]) -> bool:
    """KernelBench's check: five random inputs, at 1e-2."""
    for _ in range(5):
        inputs = case["draw"]()
        wanted = tree_leaves(case["reference"](*inputs))
        try:
            with kernwright.emulate(), Roomy():
                got = tree_leaves(case["candidate"](*(x.clone() for x in inputs)))
        except kernwright.ExecutionError:
            return False
        if not all(map(lambda a, b: torch.allclose(a, b, 1e-2, 1e-2), got, wanted)):
            return False
    return True


@dataclass
class Outcome:
    case: str
    kind: str
    change: str
    changes_behaviour: bool
    status: str
    finding: str
    passes_allclose: bool


def study(path: Path, each: int, folder: Path) -> Iterator[Outcome]:
    """The unchanged case first. If that does not pass, its mutants would show nothing."""
    torch.manual_seed(0)
    case = runpy.run_path(str(path))
    spec = kernwright.trace(case["reference"], *case["draw"]())
    known = [(inputs, outputs(case["candidate"], inputs)) for inputs in varied_inputs(case["draw"])]

    def judge(kind: str, change: str, mutant: dict[str, Any]) -> Outcome:
        try:
            changed = any(
                any(map(differs, outputs(mutant["candidate"], inputs), wanted))
                for inputs, wanted in known
            )
        except kernwright.ExecutionError:
            changed = True
        options = case.get("OPTIONS", {})
        result = kernwright.verify(spec, mutant["candidate"], device="emulator", **options)
        finding = "" if result else str(result)
        is_close = passes_allclose(mutant)
        return Outcome(path.stem, kind, change, changed, result.status, finding, is_close)

    unchanged = judge("unchanged", "", case)
    yield unchanged
    every = list(mutants(path.read_text())) if unchanged.status == "pass" else []
    random.Random(path.stem).shuffle(every)
    made = 0
    for number, (kind, change, source) in enumerate(every):
        if made == each:
            break
        file = folder / f"{path.stem}_{number}.py"
        file.write_text(source)
        mutant = runpy.run_path(str(file))
        try:
            outputs(mutant["candidate"], known[0][0])
        except kernwright.ExecutionError:
            pass
        except (CompilationError, RuntimeError):
            # Triton refuses it.
            continue
        made += 1
        yield judge(kind, change, mutant)


def report(outcomes: list[Outcome]) -> None:
    counts: dict[str, Counter[str]] = {}
    for each in outcomes:
        for row in (each.kind,) if each.kind == "unchanged" else (each.kind, "~all"):
            counts.setdefault(row, Counter()).update(
                mutants=1,
                changed=each.changes_behaviour,
                verify=each.changes_behaviour and each.status == "fail",
                allclose=each.changes_behaviour and not each.passes_allclose,
                others=not each.changes_behaviour and each.status != "pass",
            )
    print("| what is changed | mutants | change behaviour | verify | allclose | others caught |")
    print("|---|--:|--:|--:|--:|--:|")
    for row, count in sorted(counts.items()):
        print(f"| {row.lstrip('~')} | {' | '.join(str(int(n)) for n in count.values())} |")
    for each in outcomes:
        if each.changes_behaviour != (each.status == "fail") or each.status == "inconclusive":
            what = "survives" if each.changes_behaviour else "caught, though no output changed"
            print(f"\n{each.case}, line {each.change}: {what}\n{each.finding}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=10, help="mutants of each case")
    parser.add_argument("--json", type=Path, help="gets every outcome")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [
            o for path in arguments.cases for o in study(path, arguments.each, Path(folder))
        ]
    report(outcomes)
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(each) for each in outcomes], indent=1))


if __name__ == "__main__":
    main()
