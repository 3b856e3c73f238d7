"""The tensors that a function reaches without being given them: parameters, buffers, closures."""

import contextlib
import functools
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .errors import require


def _variables(function: Any) -> dict[str, Any]:
    """What a function can see, by name. A module sees itself, under no name."""
    if isinstance(function, functools.partial):
        return {**_variables(function.func), **function.keywords}
    owner = getattr(function, "__self__", function)
    if isinstance(owner, torch.nn.Module):
        return {"": owner}
    if not inspect.isfunction(function):
        return {}
    variables = inspect.getclosurevars(function)
    return {**variables.globals, **variables.nonlocals}


class ModuleState:
    """`names` has the tensors that can be found from a function, by `id`, in the modules' order."""

    def __init__(self, function: Any) -> None:
        variables = _variables(function)
        tables: list[tuple[str, dict[str, Any]]] = []
        for prefix, root in variables.items():
            if isinstance(root, torch.nn.Module):
                for path, module in root.named_modules(prefix=prefix):
                    tables += [
                        (path, x) for x in (module._parameters, module._buffers, vars(module))
                    ]
        self._tables = [(table, dict(table)) for _, table in tables]
        self._replaced: set[int] = set()
        self._gradients: list[tuple[torch.Tensor, torch.Tensor | None]] = []
        self.names: dict[int, str] = {}
        for path, table in [*tables, ("", variables)]:
            for name, item in table.items():
                if isinstance(item, torch.Tensor):
                    self.names.setdefault(id(item), f"{path}.{name}".lstrip("."))
                    if item.is_leaf and item.requires_grad:
                        self._gradients.append((item, item.grad))

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """Undoes assignments to attributes and gradients, which would leave fake tensors behind."""
        try:
            yield
        finally:
            for table, before in self._tables:
                self._replaced.update(
                    id(x) for name, x in before.items() if table.get(name) is not x
                )
                table.clear()
                table.update(before)
            for tensor, gradient in self._gradients:
                tensor.grad = gradient

    def check_none_replaced(self, tensors: Sequence[torch.Tensor]) -> None:
        for tensor in tensors:
            advice = "a kernel can update it only in place, as with copy_"
            name = self.names.get(id(tensor))
            require(
                id(tensor) not in self._replaced, f"'{name}' is read and then replaced; {advice}"
            )
