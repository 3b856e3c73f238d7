"""The tensors that a forward graph keeps for its backward graph."""

from __future__ import annotations

from torch.fx import Graph, Node

from .nodes import aten, is_tensor


def drop_aliases(joint: Graph) -> None:
    """Else a tensor is saved under several names, and the passes would have to follow them all."""
    for op in (aten.detach.default, aten.alias.default):
        for node in joint.find_nodes(op="call_function", target=op):
            node.replace_all_uses_with(node.all_input_nodes[0], lambda user: user.op != "output")
            if not node.users:
                joint.erase_node(node)


class Saved:
    """They follow the user's results of `forward`, and `backward` takes them in the same order."""

    def __init__(self, forward: Graph, backward: Graph, user_outputs: int) -> None:
        self.forward, self.backward = forward, backward
        self._output = forward.output_node()
        results = self._output.args[0]
        assert isinstance(results, tuple | list)
        self.returned = list(results[:user_outputs])
        self._kept = list(results[user_outputs:])
        inputs = {node.name: node for node in backward.find_nodes(op="placeholder")}
        # From each node of `forward` to its input of `backward`.
        self.inputs: dict[Node, Node] = {
            node: inputs[node.name]
            for node in self._kept
            if isinstance(node, Node) and is_tensor(node) and node.name in inputs
        }

    def add(self, node: Node, beside: Node) -> Node:
        """AOTAutograd sorts what is saved by kind, so a new tensor goes next to another."""
        with self.backward.inserting_after(self.inputs[beside]):
            self.inputs[node] = self.backward.placeholder(f"{beside.name}_{node.name}")
        self.inputs[node].meta.update(self.inputs[beside].meta, val=node.meta["val"])
        self._kept.insert(self._kept.index(beside) + 1, node)
        self._output.args = ((*self.returned, *self._kept),)
        return self.inputs[node]

    def drop(self, node: Node) -> None:
        self.backward.erase_node(self.inputs.pop(node))
        self._kept.remove(node)
        self._output.args = ((*self.returned, *self._kept),)
