"""Draws the seeds of all of a graph's dropouts in one launch."""

from __future__ import annotations

import torch
from torch.fx import Graph

from .nodes import aten, emit


def merge_seeds(graph: Graph) -> None:
    uniforms = graph.find_nodes(op="call_function", target=torch.ops.kernwright.uniform.default)
    seeds = {node.args[0] for node in uniforms}
    draws = [node for node in graph.nodes if node in seeds and node.target is aten.randint.default]
    draws = [node for node in draws if node.kwargs == draws[0].kwargs]
    if len(draws) < 2:
        return
    with graph.inserting_before(draws[0]):
        # Two words apart, so that each is aligned as an input of a kernel must be.
        merged = emit(
            graph, aten.randint.default, draws[0].args[0], [2 * len(draws)], **draws[0].kwargs
        )
        seeds_now = [
            emit(graph, aten.slice.Tensor, merged, 0, 2 * i, 2 * i + 1) for i in range(len(draws))
        ]
    for draw, seed in zip(draws, seeds_now, strict=True):
        draw.replace_all_uses_with(seed)
        graph.erase_node(draw)
