"""From a PyTorch function and its examples to a kernel."""

import dataclasses
import inspect
import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch._subclasses import FakeTensorMode
from torch.fx import Node
from torch.utils import _pytree as pytree

from .._kernels import parse
from .._native import InputError, Kernel
from .capture import Capture, capture
from .contracts import index_contracts
from .dimensions import Dimensions
from .errors import TraceError, require
from .guards import Box
from .module_state import ModuleState
from .sizes import Sizes
from .translator import Translator, translation_fault

_ALIGNMENT = 16
_MOST_RETRACES = 15

Fixed = Mapping[sympy.Symbol, int]


class TracedKernel(Kernel):
    """A kernel that knows the tensors of the module or closure that it came from."""

    state: dict[str, torch.Tensor]
    """The last inputs, by name."""
    result: Any
    """What the function returns, with each tensor's position among the outputs in its place."""

    def __init__(self, text: str, state: dict[str, torch.Tensor], result: Any) -> None:
        super().__init__(parse(text))
        self._text, self.state, self.result = text, state, result

    def __str__(self) -> str:
        return self._text

    @property
    def needs_nesting(self) -> bool:
        """Whether the function returns something other than what a call of a kernel does."""
        count = len(self.outputs)
        flat = tuple(range(count)) if count > 1 else 0
        return self.result is not None and (type(self.result), self.result) != (type(flat), flat)

    def nest(self, outputs: Any) -> Any:
        """Arranges what a call returns as the function did."""
        flat = outputs if isinstance(outputs, tuple) else (outputs,)
        return pytree.tree_map(lambda place: None if place is None else flat[place], self.result)


def trace(
    function: Callable[..., Any],
    /,
    *examples: Any,
    dynamic: bool | Mapping[str, Any] = False,
    contracts: Mapping[str, str] | None = None,
    by_value: Collection[str] = (),
    name: str | None = None,
    **keywords: Any,
) -> TracedKernel:
    """The kernel that computes `function(*examples, **keywords)` for tensors like the examples.

    `dynamic` is True for every axis, or says by input which axes are sizes: `{"x": {0: "rows"}}`.
    `contracts` has, by input, what follows its type in `.kw` text: `{"x": "finite"}`. A number is a
    constant of the kernel, unless `by_value` names it. Raises `TraceError` for what has no kernel.
    """
    call = _Call(
        function, examples, keywords, [by_value] if isinstance(by_value, str) else by_value
    )
    name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
    return _Tracer(call, name, dynamic).kernel(contracts or {})


def _path_name(stem: str, path: Sequence[Any]) -> str:
    return "_".join([stem, *re.findall(r"\w+", pytree.keystr(path))]).removeprefix("_" * (not stem))


class _Call:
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
        stems = [*_parameter_names(function, len(arguments)), *keywords]
        self._keywords = list(keywords)
        leaves, self._tree = pytree.tree_flatten_with_path([*arguments, *keywords.values()])
        self._leaves = [leaf for _, leaf in leaves]
        self._positions = []
        for position, ((first, *path), leaf) in enumerate(leaves):
            name = _path_name(stems[first.idx], path)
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
                self._positions.append(position)
        for name in by_value:
            is_number = name in self.examples and self.examples[name].dim() == 0
            require(is_number, f"by_value= names '{name}', which is no number among the arguments")

    def __call__(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        leaves = list(self._leaves)
        for position, tensor in zip(self._positions, tensors, strict=True):
            leaves[position] = tensor
        arguments = pytree.tree_unflatten(leaves, self._tree)
        count = len(arguments) - len(self._keywords)
        keywords = dict(zip(self._keywords, arguments[count:], strict=True))
        self.result = self.function(*arguments[:count], **keywords)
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


class _Tracer:
    def __init__(self, call: _Call, name: str, dynamic: Any) -> None:
        self._call, self._name = call, name
        self._modules = ModuleState(call.function)
        self._dimensions = Dimensions(call.examples, dynamic)
        self._mode = FakeTensorMode(
            allow_non_fake_inputs=True, shape_env=self._dimensions.shape_env
        )

    def kernel(self, contracts: Mapping[str, str]) -> TracedKernel:
        captured = self._capture({})
        self._modules.check_none_replaced(captured.state)
        result, names = self._call.result, self._call.result_names()
        constants = self._dimensions.settle()
        sizes = Sizes(self._dimensions.box, constants)
        try:
            translator, state = self._translate(captured, names, sizes)
            parse(translator.text(keep_unused=True))
        except InputError:
            _name_faults(captured, sizes)
            raise
        sizes.declared = self._with_small_sizes(captured, names, constants, translator, sizes)
        declared = {x.name: x for x in translator.declared.values()}
        for name in contracts.keys() - declared.keys():
            raise TraceError(f"contracts= names '{name}', but the inputs are {', '.join(declared)}")
        inferred = index_contracts(translator, sizes)
        for name, x in declared.items():
            stated = contracts.get(name, "")
            x.contract = (
                stated if "range" in stated else f"{inferred.get(name, '')} {stated}".strip()
            )
        positions = iter(range(len(names)))
        result = pytree.tree_map(lambda x: None if x is None else next(positions), result)
        return TracedKernel(translator.text(keep_unused=True), state, result)

    def _capture(self, fixed: Fixed) -> Capture:
        with self._modules.kept():
            return capture(self._call, lambda: self._dimensions.fake_inputs(fixed), self._mode)

    def _translate(
        self, captured: Capture, names: Sequence[str], sizes: Sizes
    ) -> tuple[Translator, dict[str, torch.Tensor]]:
        translator = Translator(self._name, sizes)
        placeholders = captured.graph.find_nodes(op="placeholder")
        returned, updates = _results(captured)
        needed = _needed(captured)
        for node, (name, x) in zip(placeholders, self._call.examples.items(), strict=False):
            declared = translator.input(node, name, by_value=name in self._call.by_value)
            declared.offset = x.storage_offset() % (_ALIGNMENT // x.element_size())
        order = {identity: rank for rank, identity in enumerate(self._modules.names)}
        held = zip(placeholders[len(self._call.examples) :], captured.state, strict=True)
        state = {}
        for node, x in sorted(held, key=lambda pair: order.get(id(pair[1]), len(order))):
            if node in needed or node in updates:
                state[translator.input(node, self._modules.names.get(id(x), "constant")).name] = (
                    x.detach()
                )
        inputs = set(translator.declared)
        for node in needed:
            if node in captured.literals:
                translator.constant(node, captured.literals[node])
            elif _is_op(node):
                translator.add(node)
        for node, name in zip(returned, names, strict=True):
            target = next((x for x, value in updates.items() if value is node), None)
            updates.pop(target, None)
            translator.output(node, into=target, name=name)
        for target, x in list(translator.declared.items()):
            if target in updates:
                translator.output(updates[target], into=target, name=f"new_{x.name}")
        require(translator.outputs, "the function returns no tensor, and changes none")
        for node in translator.declared.keys() - inputs:
            raise TraceError(
                f"a kernel cannot work out {node.meta['val']} from its sizes{_line(node)}"
            )
        return translator, state

    def _with_small_sizes(
        self,
        captured: Capture,
        names: Sequence[str],
        constants: Fixed,
        translator: Translator,
        sizes: Sizes,
    ) -> Box:
        """Lowers the ranges, as a rule to 1, where a trace at that value gives the same kernel.

        PyTorch takes other paths for an extent of 1, and so its guards leave that value out. Most
        of them change nothing, but `squeeze()` and the user's own branches may.
        """
        dimensions = self._dimensions
        box, first_guard = dict(dimensions.box), len(dimensions.shape_env.guards)
        cases: list[Fixed] = [constants]

        def agrees(fixed: Fixed) -> bool:
            try:
                general, _ = self._translate(captured, names, Sizes(dimensions.box, fixed))
                small = self._capture(fixed)
                special, _ = self._translate(
                    small, self._call.result_names(), Sizes(dimensions.box)
                )
            except Exception:  # The function itself may reject the value in any way.
                return False
            same = general.text(keep_unused=True) == special.text(keep_unused=True)
            return same and dimensions.guards_hold(dimensions.box, first_guard)

        def parses(trial: Box) -> bool:
            sizes.declared = trial
            try:
                return parse(translator.text(keep_unused=True)) is not None
            except InputError:
                return False

        pending = [symbol for symbol in box if symbol not in constants]
        for symbol in pending:
            size = box[symbol]
            low = size.low - size.multiple
            if (
                low < max(dimensions.requests[symbol].low or 1, 1)
                or len(cases) * 2 > _MOST_RETRACES + 1
            ):
                continue
            new = [{**case, symbol: low} for case in cases if symbol not in case]
            trial = {**box, symbol: dataclasses.replace(size, low=low)}
            if parses(trial) and all(map(agrees, new)):
                box, cases = trial, cases + new
                pending.append(symbol)
        for symbol, size in box.items():
            example = dimensions.example_values[symbol]
            require(
                example >= size.low,
                f"'{size.name}' cannot be a size: the function differs where it is {example}",
            )
            box[symbol] = dataclasses.replace(size, typical=example)
        return box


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


def _name_faults(captured: Capture, sizes: Sizes) -> None:
    """Raises for the ops that cannot be translated, if there are any."""
    ops = [
        node for node in _needed(captured) if _is_op(node) and node.target is not operator.getitem
    ]
    faults = [(node, translation_fault(node, sizes)) for node in ops]
    lines = [f"cannot trace {node.target}: {why}{_line(node)}" for node, why in faults if why]
    if lines:
        raise TraceError("\n".join(dict.fromkeys(lines))) from None
