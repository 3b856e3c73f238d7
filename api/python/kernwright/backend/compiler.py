"""Compiles the graphs that Dynamo captures.

AOTAutograd traces each to ATen ops, with its backward pass. Each of the two is divided into regions
(`regions.py`), which are translated and compiled (`kernels.py`), and then run in turn with the ops
that are left (`runner.py`).
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import Graph, GraphModule, Node

from kernwright.tracing import decompositions, tensors_of

from .accumulation import accumulate_in_products
from .kernels import build_kernels
from .layouts import use_channels_last
from .masks import pack_masks
from .nodes import chain_to, is_view
from .options import Options
from .padding import pad_products
from .pooling import save_taps
from .regions import Region, find_steps
from .report import Explanation, fallback_of
from .runner import RunnerWriter, size_sources
from .saved import Saved, drop_aliases
from .seeds import merge_seeds
from .support import why_fallback
from .twins import merge_twins
from .widening import widen_products


class Compiler:
    """A back end for `torch.compile`, which notes in `explanation` what it does."""

    def __init__(self, options: Options) -> None:
        self.explanation = Explanation()
        self._options = options
        self._judge = functools.cache(lambda node: why_fallback(node, options))

    def __call__(self, module: GraphModule, examples: Sequence[Any]) -> Callable[..., Any]:
        return aot_autograd(
            fw_compiler=self._compile,
            inference_compiler=self._compile_inference,
            partition_fn=self._partition,
            decompositions=decompositions(),
            keep_inference_input_mutations=True,
        )(module, examples)

    def _why_fallback(self, node: Node) -> str | None:
        """A tuple is judged once, for all its parts."""
        return self._judge(chain_to(node, [operator.getitem])[0])

    def _is_fusible(self, node: Node) -> bool:
        return node.op == "call_function" and self._why_fallback(node) is None

    def _partition(
        self, joint: GraphModule, inputs: Any, *, num_fwd_outputs: int, **more: Any
    ) -> tuple[GraphModule, GraphModule]:
        drop_aliases(joint.graph)
        merge_twins(joint.graph)
        # It gives nodes other ops, so what is known of them must not be kept.
        save_taps(lambda node: why_fallback(node, self._options) is None, joint.graph)
        pad_products(self._options, joint.graph)
        with torch._functorch.config.patch(cse=False):
            forward, backward = min_cut_rematerialization_partition(
                joint, inputs, num_fwd_outputs=num_fwd_outputs, **more
            )
        saved = Saved(forward.graph, backward.graph, num_fwd_outputs)
        use_channels_last(self._is_fusible, saved)
        pack_masks(self._is_fusible, saved)
        forward.recompile()
        backward.recompile()
        return forward, backward

    def _compile_inference(self, module: GraphModule, examples: Any) -> Callable[..., Any]:
        merge_twins(module.graph)
        pad_products(self._options, module.graph)
        use_channels_last(self._is_fusible, module.graph)
        return self._compile(module, examples)

    def _compile(self, module: GraphModule, _examples: Any) -> Callable[..., Any]:
        graph = module.graph
        _allow_retain_graph()
        _take_sizes_from_inputs(graph)
        merge_seeds(graph)
        widen_products(graph)
        accumulate_in_products(self._is_fusible, graph)
        calls = [node for node in graph.nodes if node.op == "call_function"]
        reasons = {node: reason for node in calls if (reason := self._why_fallback(node))}
        while True:
            steps = find_steps(graph, set(calls) - reasons.keys())
            regions = [step for step in steps if isinstance(step, Region)]
            outcomes = build_kernels(regions, size_sources(graph).keys(), self._options)
            faults = [(r, o) for r, o in zip(regions, outcomes, strict=True) if isinstance(o, str)]
            if not faults:
                break
            for region, fault in faults:
                reasons.update(dict.fromkeys(region.nodes, f"its kernel cannot be made: {fault}"))
            # A tuple and its parts stay together.
            for node in calls:
                if node.target is operator.getitem and node.args[0] in reasons:
                    reasons[node] = reasons[node.args[0]]

        writer = RunnerWriter(module)
        built = iter(outcomes)
        for step in steps:
            if isinstance(step, Region):
                outcome = next(built)
                assert not isinstance(outcome, str)
                writer.add_kernel(step, *outcome)
                self.explanation.kernels.append(outcome[1].kernel)
            else:
                writer.add_node(step)
                if step in reasons and _does_work(step):
                    self.explanation.fallbacks.append(fallback_of(step, reasons[step]))
        return writer.finish()


def _allow_retain_graph() -> None:
    """We overwrite no saved tensor, which AOTAutograd would otherwise take us to do."""
    context = torch._guards.TracingContext.try_get()
    if context and context.fw_metadata and context.fw_metadata.bw_donated_idxs:
        context.fw_metadata.bw_donated_idxs.clear()


def _does_work(node: Node) -> bool:
    is_free = node.target is operator.getitem or is_view(node)
    reads_numbers = node.target is torch.ops.aten._local_scalar_dense.default
    return not is_free and (bool(tensors_of(node)) or reads_numbers or node.is_impure())


def _take_sizes_from_inputs(graph: Graph) -> None:
    """Asking a tensor for a size that is known already would force it into memory."""
    known: dict[object, Node] = {}
    for node in list(graph.nodes):
        if isinstance(value := node.meta.get("val"), torch.SymInt):
            first = known.setdefault(value.node.expr, node)
            if first is not node and node.target is torch.ops.aten.sym_size.int:
                node.replace_all_uses_with(first)
                graph.erase_node(node)
