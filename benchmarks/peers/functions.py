"""Makes a kernel a Python function of one framework's tensors, as its user would write it.

It is a real function, since torch.compile reads bytecode, and with `dynamic=True` would treat an
interpreter's constants as variables. Operators stay operators, and each op is a call into the
framework's table. The function also uses what its author would know: that indices are in range or
differ, that a table can be updated in place, and that one call gives two results.
"""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from peers.arguments import Op, add_defaults, with_plain_axes
from peers.kernels import OP, VALUE, Input, Kernel, names_in

Ops = Mapping[str, Op]
Function = Callable[..., tuple[Any, ...]]

# A framework may give these the memory of their first operand.
VIEWS = {"reshape", "transpose", "broadcast_to", "slice", "windows", "bitcast", "cast"}
GATHERS = {"take", "take_along_axis"}
SCATTERS = {"index_add", "index_set"}
# An op that gives the results of two others. It takes the first one's arguments.
PAIRS = {"var_mean": ("var", "mean"), "top_k": ("top_k_values", "top_k_indices")}


def call_of(step: ast.Assign) -> tuple[str, list[str]]:
    """The op's name and its positional arguments. The name is empty for an operator."""
    match step.value:
        case ast.Call(ast.Name(name), arguments):
            return name.removeprefix(OP), [ast.unparse(each) for each in arguments]
    return "", []


def target_of(step: ast.Assign) -> str:
    return ast.unparse(step.targets[0])


def add_keyword(step: ast.Assign, name: str, value: Any) -> None:
    assert isinstance(step.value, ast.Call)
    step.value.keywords.append(ast.keyword(name, ast.Constant(value)))


def trace_to_inputs(kernel: Kernel, through: set[str]) -> dict[str, str]:
    """For each name that is an input, or comes from one by those ops alone, that input."""
    sources = {each.name: each.name for each in kernel.inputs}
    for step in kernel.steps:
        op, arguments = call_of(step)
        operand = arguments[0] if op in through else ast.unparse(step.value)
        if operand in sources:
            sources[target_of(step)] = sources[operand]
        else:
            sources.pop(target_of(step), None)
    return sources


def index_sources(kernel: Kernel) -> list[tuple[ast.Assign, Input | None]]:
    """Each gather and scatter, with the input whose values are its indices."""
    inputs = {each.name: each for each in kernel.inputs}
    sources = trace_to_inputs(kernel, VIEWS - {"bitcast"})
    steps = [step for step in kernel.steps if call_of(step)[0] in GATHERS | SCATTERS]
    return [(step, inputs.get(sources.get(call_of(step)[1][1], ""))) for step in steps]


def state_contracts(kernel: Kernel) -> None:
    """Passes `bounds`, and `unique`, to each op whose indices are known to keep them."""
    written = {each.into for each in kernel.outputs}
    for step, source in index_sources(kernel):
        if source is None or source.name in written or source.also or source.dtype[0] not in "iu":
            continue
        op, (_, indices, *_) = call_of(step)
        if source.range:
            add_keyword(step, "bounds", tuple(source.range))
        if op in SCATTERS and source.unique and indices == source.name:
            add_keyword(step, "unique", True)


def scatter_in_place(kernel: Kernel) -> set[str]:
    """Returns the inputs that a scatter now writes, since nothing else needs their old values."""
    values = {target_of(step): ast.unparse(step.value) for step in kernel.steps}
    reads = Counter(name for step in kernel.steps for name in names_in(step.value))
    reads.update(each.name for each in kernel.outputs if each.name not in values)
    # An output may be another name for the scatter's result.
    into = {
        name: each.into for each in kernel.outputs for name in (each.name, values.get(each.name))
    }
    written = set()
    for step in kernel.steps:
        op, arguments = call_of(step)
        if (
            op in SCATTERS
            and into.get(target_of(step)) == arguments[0]
            and reads[arguments[0]] == 1
        ):
            add_keyword(step, "in_place", True)
            written.add(arguments[0])
    return written


def join_pairs(steps: list[ast.Assign], joined: str) -> None:
    """Makes two ops of the same elements one call, which stands where the earlier did."""

    def by_elements(op: str) -> dict[str, ast.Assign]:
        def elements(call: Any) -> str:
            keywords = [each for each in call.keywords if each.arg != "correction"]
            return ", ".join(map(ast.unparse, (*call.args, *keywords)))

        return {elements(step.value): step for step in steps if call_of(step)[0] == op}

    firsts, seconds = map(by_elements, PAIRS[joined])
    for key in firsts.keys() & seconds.keys():
        first, second = firsts[key], seconds[key]
        assert isinstance(first.value, ast.Call)
        first.value.func = ast.Name(OP + joined)
        first.targets = [ast.Tuple([*first.targets, *second.targets])]
        earlier, later = sorted([steps.index(first), steps.index(second)])
        steps[earlier] = first
        del steps[later]


def size_lines(kernel: Kernel) -> list[str]:
    """A size is read from an input's shape where it can be, so that it can stay symbolic."""
    extents = {
        extent: f"{each.name}.shape[{axis}]"
        for each in kernel.inputs
        for axis, extent in each.sized_axes.items()
        if not (each.strides and each.strides[axis] == 0)
    }
    return [f"{name} = {extents.get(name, value)}" for name, value in kernel.sizes.items()]


def function_source(kernel: Kernel, ops: Ops) -> str:
    """Beside the language's ops, a table has these, and may have those of PAIRS:

    contiguous(y)    a result, in row-major order
    copy(y)          the same, for a result that may share an input's memory
    store(x, y)      a result that goes into x
    """
    kernel = copy.deepcopy(kernel)
    for step in kernel.steps:
        if isinstance(step.value, ast.Call):
            add_defaults(call_of(step)[0], step.value)
    aliases = trace_to_inputs(kernel, VIEWS)
    state_contracts(kernel)
    written = scatter_in_place(kernel)
    for joined in PAIRS.keys() & ops.keys():
        join_pairs(kernel.steps, joined)

    lines = size_lines(kernel)
    for each in kernel.inputs:
        if each.strides and 0 in each.strides and each.name not in written:
            extents = (each.sized_axes.get(axis, str(n)) for axis, n in enumerate(each.shape))
            lines += [f"{each.name} = {OP}broadcast_to({each.name}, [{', '.join(extents)}])"]
    lines += [f"old_{each.into} = {each.into}" for each in kernel.outputs if each.into]
    lines += map(ast.unparse, kernel.steps)
    # Every result is complete before the first input is overwritten.
    stores = []
    for i, output in enumerate(kernel.outputs):
        if output.name in aliases:
            lines += [f"result{i} = {OP}copy({output.name})"]
        elif output.into:
            lines += [f"result{i} = {output.name}"]
        else:
            lines += [f"result{i} = {OP}contiguous({output.name})"]
        if output.into and output.into not in written:
            stores += [f"result{i} = {OP}store(old_{output.into}, result{i})"]
    lines += [*stores, f"return {''.join(f'result{i}, ' for i in range(len(kernel.outputs)))}"]
    header = f"def kernel({', '.join(each.name for each in kernel.inputs)}):"
    return "\n    ".join([header, *lines])


def build_function(kernel: Kernel, framework: str, ops: Ops, dtypes: Mapping[str, Any]) -> Function:
    """Raises NotImplementedError for an op that the framework's table lacks."""
    tree = ast.parse(function_source(kernel, ops))
    for name in names_in(tree):
        if name.startswith(OP) and name.removeprefix(OP) not in ops:
            raise NotImplementedError(f"{framework} has no op '{name.removeprefix(OP)}'")
    scope: dict[str, Any] = {"__name__": "__main__"}
    scope |= {OP + name: with_plain_axes(name, op) for name, op in ops.items()}
    scope |= {VALUE + name: dtype for name, dtype in dtypes.items()}
    exec(compile(tree, "<kernel>", "exec"), scope)
    function: Function = scope["kernel"]
    return function
