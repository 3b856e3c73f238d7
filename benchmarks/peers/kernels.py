"""Reads a kernel as `kernwright emit --stage ir` prints it.

Its statements are Python's, once each name has a prefix that keeps it apart from Python's keywords:
`op_` where it is called, and `v_` where it is a tensor, a size or a dtype. Only the syntax that the
language has gets through, so the trees can be compiled without running anything else.
"""

import ast
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

OP, VALUE = "op_", "v_"
LITERALS = {"true": "True", "false": "False", "inf": "1e999", "nan": "(1e999 - 1e999)"}
NAME = re.compile(r"\b([A-Za-z_]\w*)([(=]?)")
SIZE = re.compile(r"^size (\w+) = (\d+)", re.MULTILINE)
KERNEL = re.compile(r"^kernel \w+\((.*)\)[ \w]* \{\n((?:  .*\n)*?)  return (.*)\n\}", re.MULTILINE)
PROPERTY = re.compile(r" (?=\w+=|(?:finite|unique|sorted)(?: [a-z]|$))")
SYNTAX = (
    *(ast.Assign, ast.Call, ast.keyword, ast.Name, ast.Constant, ast.List, ast.Tuple),
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)
ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    shape: list[int]
    # The axes whose extents depend on sizes, with their expressions.
    sized_axes: dict[int, str]
    by_value: bool
    strides: list[int] | None = None
    offset: int = 0
    range: list[float] | None = None
    also: list[float] | None = None
    finite: bool = False
    unique: bool = False
    sorted: bool = False
    align: int = 0


@dataclass(frozen=True)
class Output:
    name: str
    into: str | None


@dataclass(frozen=True)
class Kernel:
    sizes: dict[str, int]
    inputs: list[Input]
    steps: list[ast.Assign]
    outputs: list[Output]

    def written_inputs(self) -> dict[int, int]:
        """For each input that a result goes into, by position, that result's position."""
        names = [each.name for each in self.inputs]
        return {names.index(each.into): i for i, each in enumerate(self.outputs) if each.into}


def parse_statement(line: str) -> ast.Assign:
    def rename(match: re.Match[str]) -> str:
        name, follower = match.groups()
        if follower:
            return f"{OP}{name}(" if follower == "(" else match[0]
        return LITERALS.get(name, VALUE + name)

    try:
        (statement,) = ast.parse(NAME.sub(rename, line.strip())).body
    except (SyntaxError, ValueError):
        statement = ast.Pass()
    if isinstance(statement, ast.Assign) and all(
        isinstance(node, SYNTAX) for node in ast.walk(statement)
    ):
        return statement
    raise ValueError(f"cannot read '{line.strip()}'")


def parse_expression(text: str) -> ast.expr:
    return parse_statement(f"_ = {text}").value


def evaluate(node: ast.expr, sizes: Mapping[str, int]) -> Any:
    """A number or a list of them, which may depend on sizes."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in sizes:
            return sizes[name]
        case ast.List(items):
            return [evaluate(item, sizes) for item in items]
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(operand, sizes)
        case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
            return ARITHMETIC[type(op)](evaluate(left, sizes), evaluate(right, sizes))
        case ast.Call(ast.Name("op_minimum"), operands):
            return min(evaluate(operand, sizes) for operand in operands)
    raise ValueError(f"'{ast.unparse(node)}' is not a constant")


def names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


def parse_input(text: str, sizes: Mapping[str, int]) -> Input:
    name, _, declaration = text.partition(": ")
    tensor_type, *properties = PROPERTY.split(declaration)
    dtype, bracket, extents = tensor_type.partition("[")
    shape = parse_expression(bracket + extents if bracket else "[]")
    if not isinstance(shape, ast.List):
        raise ValueError(f"cannot read '{text}'")
    sized_axes = {axis: ast.unparse(each) for axis, each in enumerate(shape.elts) if names_in(each)}
    stated = {
        key: evaluate(parse_expression(value or "true"), sizes)
        for key, _, value in (each.partition("=") for each in properties)
    }
    return Input(VALUE + name, dtype, evaluate(shape, sizes), sized_axes, not bracket, **stated)


def parse_kernel(text: str, settings: str = "") -> Kernel:
    """A size has its typical value, unless `settings`, as for `--set`, names it."""
    match = KERNEL.search(text)
    if match is None:
        raise ValueError("the text holds no kernel")
    signature, body, results = match.groups()
    given = dict(re.findall(r"(\w+)\s*=([^,]*)", settings))
    sizes = {VALUE + name: int(given.get(name, value), 0) for name, value in SIZE.findall(text)}
    outputs = [each.partition(" into ") for each in results.split(", ")]
    return Kernel(
        sizes,
        [parse_input(each, sizes) for each in re.split(r", (?=\w+: )", signature) if each],
        [parse_statement(line) for line in body.splitlines()],
        [Output(VALUE + name, VALUE + into if into else None) for name, _, into in outputs],
    )
