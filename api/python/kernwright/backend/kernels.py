"""From a region to a kernel."""

from __future__ import annotations

import functools
import operator
import os
import warnings
from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import sympy
from torch.fx import Graph, Node, map_arg

import kernwright
from kernwright.tracing import TraceError, Translator, tensors_of

from .nodes import bytes_of, is_elementwise, is_view, is_write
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


Built = tuple[RegionKernel, kernwright.Executable]


def build_kernels(
    regions: list[Region], known_sizes: Set[sympy.Expr], options: Options
) -> list[Built | str]:
    """Or why not, for each. A missing compiler or device is an error, and no fallback."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        submit = functools.cache(pool.submit)

        def start(region: Region) -> Callable[[], Built]:
            kernel = _translate(region, options)
            if unknown := set(kernel.sizes.values()) - known_sizes:
                raise TraceError(f"no input gives the size {unknown.pop()}")
            job = submit(_build, kernel.text, kernel.device, options)
            return lambda: (kernel, job.result())

        started = [_or_fault(start, region) for region in regions]
        return [job if isinstance(job, str) else _or_fault(job) for job in started]


def _translate(region: Region, options: Options) -> RegionKernel:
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


def _build(text: str, device: str, options: Options) -> kernwright.Executable:
    return kernwright.compile(kernwright.parse(text), **vars(replace(options, device=device)))


def _or_fault(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except kernwright.InputError as error:
        return str(error).splitlines()[0]
    except kernwright.InternalError as error:
        warnings.warn(
            f"PyTorch runs a region, because of a bug in Kernwright: {error}", stacklevel=1
        )
        return str(error).splitlines()[0]


def _name(region: Region) -> str:
    """What a profiler shows: the ops that matter most come first."""
    ops = [
        node for node in region.nodes if node.target is not operator.getitem and not is_view(node)
    ]
    ops.sort(key=lambda node: (is_elementwise(node) or is_write(node), -bytes_of(node)))
    names = dict.fromkeys(str(node.target).split(".")[1].strip("_") for node in ops)
    return "_".join(["kernwright", *list(names)[:_MOST_OPS_IN_NAME]])
