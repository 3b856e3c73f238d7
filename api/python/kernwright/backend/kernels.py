"""From a region to a kernel."""

from __future__ import annotations

import operator
from dataclasses import dataclass

import sympy
from torch.fx import Graph, Node, map_arg

import kernwright
from kernwright.tracing import Translator

from .nodes import bytes_of, is_elementwise, is_view, is_write, tensors_of
from .options import Options
from .regions import Region
from .strides import memory_order

_MOST_OPS_IN_NAME = 4


@dataclass
class RegionKernel:
    text: str
    device: str
    inputs: list[Node]
    sizes: dict[str, sympy.Symbol]


def translate(region: Region, options: Options) -> RegionKernel:
    # A graph of its own has names of its own, so that the layers of a model give one text.
    graph = Graph()
    copies = {node: graph.placeholder(f"x{i}") for i, node in enumerate(region.inputs)}
    for node in region.nodes:
        arguments = node.args, node.kwargs
        copies[node] = graph.create_node(
            node.op, node.target, *map_arg(arguments, copies.__getitem__)
        )
    for node, copy in copies.items():
        copy.meta["val"] = node.meta["val"]

    translator = Translator(_name(region))
    for node in region.nodes:
        if not is_write(node):
            translator.add(copies[node])
    for node in region.outputs:
        if is_write(node):
            old, new = copies[node].all_input_nodes
            translator.output(new, into=old)
        else:
            translator.output(copies[node], order=memory_order(node.meta["val"]))
    text = translator.text()
    originals = {copy: node for node, copy in copies.items()}
    inputs = [originals[copy] for copy in translator.inputs.values()]
    device = options.device or str(tensors_of(region.outputs[0])[0].device)
    return RegionKernel(text, device, inputs, translator.sizes)


def build(text: str, device: str, options: Options) -> kernwright.Executable:
    return kernwright.compile(kernwright.parse(text), **(vars(options) | {"device": device}))


def _name(region: Region) -> str:
    """What a profiler shows: the ops that matter most come first."""
    ops = [
        node for node in region.nodes if node.target is not operator.getitem and not is_view(node)
    ]
    ops.sort(key=lambda node: (is_elementwise(node) or is_write(node), -bytes_of(node)))
    names = dict.fromkeys(str(node.target).split(".")[1].strip("_") for node in ops)
    return "_".join(["kernwright", *list(names)[:_MOST_OPS_IN_NAME]])
