"""Names for the tensors among a call's arguments and results, however they nest."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .errors import require


def _path_name(stem: str, path: Iterable[Any]) -> str:
    keys = re.findall(r"\w+", pytree.keystr(tuple(path)))
    return "_".join([stem, *keys] if stem else keys)


@dataclasses.dataclass
class Arguments:
    """A call's constants and nesting, with a gap for each of the kernel's inputs."""

    names: list[str]
    """Of the positional arguments."""
    keywords: list[str]
    tree: pytree.TreeSpec
    leaves: list[Any]
    gaps: list[int]

    def filled(self, inputs: Sequence[object]) -> tuple[list[Any], dict[str, Any]]:
        leaves = list(self.leaves)
        for position, value in zip(self.gaps, inputs, strict=True):
            leaves[position] = value
        values, count = pytree.tree_unflatten(leaves, self.tree), len(self.names)
        return values[:count], dict(zip(self.keywords, values[count:], strict=True))


class FlatCall:
    """A function of the flat tensors among its arguments, which `examples` has by name."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        by_value: Collection[str],
    ) -> None:
        require(
            callable(function), f"trace needs a function or a module, not {type(function).__name__}"
        )
        self.function = function
        self.by_value = by_value
        self.result: Any = None
        self.examples: dict[str, torch.Tensor] = {}
        names = _parameter_names(function, len(arguments))
        stems = [*names, *keywords]
        leaves, tree = pytree.tree_flatten_with_path([*arguments, *keywords.values()])
        self.arguments = Arguments(names, list(keywords), tree, [leaf for _, leaf in leaves], [])
        for position, ((first, *path), leaf) in enumerate(leaves):
            name = _path_name(first.get(stems), path)
            if name in by_value and isinstance(leaf, bool | int | float):
                leaf = torch.tensor(leaf, device="cpu")
            require(
                not hasattr(leaf, "__dlpack__") or isinstance(leaf, torch.Tensor),
                f"'{name}' is no PyTorch tensor",
            )
            if isinstance(leaf, torch.Tensor):
                require(leaf.layout == torch.strided, f"'{name}' has the layout {leaf.layout}")
                require(name not in self.examples, f"two inputs have the name '{name}'")
                self.examples[name] = leaf
                self.arguments.gaps.append(position)
                self.arguments.leaves[position] = None
        for name in by_value:
            is_number = name in self.examples and self.examples[name].dim() == 0
            require(is_number, f"by_value= names '{name}', which is no number among the arguments")

    def __call__(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        arguments, keywords = self.arguments.filled(tensors)
        self.result = self.function(*arguments, **keywords)
        returned = [leaf for leaf in pytree.tree_leaves(self.result) if leaf is not None]
        for leaf in returned:
            require(
                isinstance(leaf, torch.Tensor),
                f"it returns a {type(leaf).__name__}, and a kernel returns only tensors",
            )
        return returned

    def result_names(self) -> list[str]:
        paths = [path for path, x in pytree.tree_flatten_with_path(self.result)[0] if x is not None]
        unnamed = [not path or isinstance(path[0], pytree.SequenceKey) for path in paths]
        return [_path_name("out" * bare, path) for bare, path in zip(unnamed, paths, strict=True)]


def _parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        target = function.forward if isinstance(function, torch.nn.Module) else function
        parameters = list(inspect.signature(target).parameters.values())
    except ValueError:  # PyTorch's built-in functions have no signature.
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if count == 1 and not names:
        return ["x"]
    return [*names, *(f"x{position}" for position in range(len(names), count))][:count]
