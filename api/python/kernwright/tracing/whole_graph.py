"""Translates a captured function whole, with its inputs, state and results."""

import operator
from collections.abc import Mapping, Sequence

import torch
from torch.fx import Node
from torch.utils import _pytree as pytree

from .capture import Capture
from .errors import TraceError, require
from .flat_call import FlatCall
from .sizes import Sizes
from .translator import Translator, translation_fault

_ALIGNMENT = 16


def declare_inputs(
    translator: Translator, captured: Capture, call: FlatCall, state_names: Mapping[int, str]
) -> dict[str, torch.Tensor]:
    """The arguments, and then the state that is used, which it returns."""
    placeholders = captured.graph.find_nodes(op="placeholder")
    for node, (name, x) in zip(placeholders, call.examples.items(), strict=False):
        declared = translator.input(node, name, by_value=name in call.by_value)
        declared.offset = int(x.storage_offset()) % (_ALIGNMENT // x.element_size())
    used = _needed(captured).keys() | _results(captured)[1].keys()
    order = {identity: rank for rank, identity in enumerate(state_names)}
    held = zip(placeholders[len(call.examples) :], captured.state, strict=True)
    return {
        translator.input(node, state_names.get(id(x), "constant")).name: x
        for node, x in sorted(held, key=lambda pair: order.get(id(pair[1]), len(order)))
        if node in used
    }


def translate_body(translator: Translator, captured: Capture, names: Sequence[str]) -> None:
    """The outputs are what is returned, under `names`, and then the other inputs that change."""
    inputs = dict(translator.declared)
    for node in _needed(captured):
        if node in captured.literals:
            translator.constant(node, captured.literals[node])
        elif _is_op(node):
            translator.add(node)
    returned, updates = _results(captured)
    for node, name in zip(returned, names, strict=True):
        target = next((x for x, value in updates.items() if value is node), None)
        if target is not None:
            del updates[target]
        translator.output(node, into=target, name=name)
    for target, declared in inputs.items():
        if target in updates:
            translator.output(updates[target], into=target, name=f"new_{declared.name}")
    require(translator.outputs, "the function returns no tensor, and changes none")
    for node in translator.declared.keys() - inputs.keys():
        raise TraceError(f"a kernel cannot work out {node.meta['val']} from sizes{_line(node)}")


def _results(captured: Capture) -> tuple[list[Node], dict[Node, Node]]:
    """The nodes that the graph returns, and the new value of each input that it changes."""
    (output,) = captured.graph.find_nodes(op="output")
    copies = captured.graph.find_nodes(op="call_function", target=torch.ops.aten.copy_.default)
    return pytree.tree_leaves(output.args), {copy.args[0]: copy.args[1] for copy in copies}


def _needed(captured: Capture) -> dict[Node, None]:
    """The nodes that the results depend on, in order."""
    returned, updates = _results(captured)
    needed = {*returned, *updates.values()}
    for node in reversed(captured.graph.nodes):
        if node in needed:
            needed.update(node.all_input_nodes)
    return {node: None for node in captured.graph.nodes if node in needed}


def _is_op(node: Node) -> bool:
    """Arithmetic on sizes is no op: its results are known as expressions."""
    is_number = isinstance(
        node.meta.get("val"), torch.SymInt | torch.SymFloat | torch.SymBool | int | float
    )
    is_item = node.target is torch.ops.aten._local_scalar_dense.default
    return node.op == "call_function" and (is_item or not is_number)


def _line(node: Node) -> str:
    return str(node.meta.get("users_line", ""))


def _advice(node: Node) -> str:
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return ""
    return (
        ". Pass random numbers as an input. For dropout, call eval() first, or use "
        "torch.compile(backend='kernwright')"
    )


def name_faults(captured: Capture, sizes: Sizes) -> None:
    """Raises for the ops that cannot be translated, if there are any."""
    ops = [
        node for node in _needed(captured) if _is_op(node) and node.target is not operator.getitem
    ]
    faults = [(node, translation_fault(node, sizes)) for node in ops]
    lines = [f"cannot trace {n.target}: {why}{_advice(n)}{_line(n)}" for n, why in faults if why]
    if lines:
        raise TraceError("\n".join(dict.fromkeys(lines))) from None
