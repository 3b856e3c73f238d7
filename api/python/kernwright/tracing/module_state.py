"""The tensors that a function reaches without being given them: parameters, buffers, closures."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from .._native import InputError
from .errors import require

Getter = Callable[[], torch.Tensor]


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


def _look_up(root: torch.nn.Module, path: Sequence[str], kind: str, name: str) -> torch.Tensor:
    """Goes through the modules' own tables, which is far quicker than `getattr`."""
    module: Any = root
    try:
        for step in path:
            module = module._modules[step]
        tensor: torch.Tensor = (vars(module)[kind] if kind else vars(module))[name]
    except (KeyError, AttributeError, TypeError):
        raise InputError(f"the traced module no longer has '{'.'.join([*path, name])}'") from None
    return tensor


class ModuleState:
    """`names` has the tensors that can be found from a function, by `id`, in the modules' order."""

    def __init__(self, function: Any) -> None:
        self.names: dict[int, str] = {}
        self._getters: dict[int, Getter] = {}
        self._tables: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._gradients: list[tuple[torch.Tensor, torch.Tensor | None]] = []
        self._replaced: set[int] = set()
        variables = _variables(function)
        for prefix, root in variables.items():
            if isinstance(root, torch.nn.Module):
                self._add_module(prefix, root)
        for name, item in variables.items():
            self._add(item, name)

    def _add_module(self, prefix: str, root: torch.nn.Module) -> None:
        for dotted, module in root.named_modules():
            is_scripted = isinstance(module, torch.jit.ScriptModule)
            require(not is_scripted, "cannot trace TorchScript; pass the module that it came from")
            path = dotted.split(".") if dotted else []
            for kind in ("_parameters", "_buffers", ""):
                table = vars(module)[kind] if kind else vars(module)
                self._tables.append((table, dict(table)))
                for name, item in table.items():
                    if self._add(item, ".".join([prefix, *path, name]).lstrip(".")):
                        self._getters[id(item)] = functools.partial(
                            _look_up, root, path, kind, name
                        )

    def _add(self, item: object, name: str) -> bool:
        """Whether it is a tensor that had no name yet."""
        if not isinstance(item, torch.Tensor) or id(item) in self.names:
            return False
        self.names[id(item)] = name
        if item.is_leaf and item.requires_grad:
            self._gradients.append((item, item.grad))
        return True

    def getter(self, tensor: torch.Tensor) -> Getter:
        """Gives whatever its module holds in its place by then."""
        return self._getters.get(id(tensor), lambda: tensor)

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
