"""From a PyTorch function and its examples to a kernel."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, cast

import torch
from torch._subclasses import FakeTensorMode
from torch.utils import _pytree as pytree

from .._kernels import parse
from .._native import Executable, InputError, Kernel
from .._patching import patched
from .capture import Capture, capture
from .contracts import state_contracts
from .dimensions import Dimensions, Fixed
from .flat_call import Arguments, FlatCall
from .guards import Box
from .modes import Modes, describe_change, modes_read
from .module_state import Getter, ModuleState
from .sizes import Sizes
from .translator import Translator
from .whole_graph import declare_inputs, name_faults, translate_body


class TracedKernel(Kernel):
    """A kernel that knows the tensors of the module or closure that it came from."""

    result: Any
    """What the function returns, with each tensor's position among the outputs in its place."""

    def __init__(
        self, text: str, arguments: Arguments, getters: dict[str, Getter], modes: Modes, result: Any
    ) -> None:
        super().__init__(parse(text))
        self._text, self._getters, self.result = text, getters, result
        self.arguments, self._modes = arguments, modes
        count = len(self.outputs)
        flat = tuple(range(count)) if count > 1 else 0
        self._is_flat = result is None or (type(result), result) == (type(flat), flat)

    def __str__(self) -> str:
        return self._text

    @property
    def state(self) -> dict[str, torch.Tensor]:
        """The last inputs, by name, as the module holds them now."""
        return {name: get() for name, get in self._getters.items()}

    def as_function(self, executable: Executable) -> Executable:
        """What `compile` returns. Most kernels need no Python around their calls."""
        if self._is_flat and not self._getters and not self._modes:
            return executable
        result = None if self._is_flat else self.result
        getters = list(self._getters.values())
        return cast(Executable, _Function(executable, getters, self._modes, result))


class _Function:
    """An executable that passes a module's state, and nests its outputs as the function did."""

    def __init__(
        self, executable: Executable, getters: list[Getter], modes: Modes, result: Any
    ) -> None:
        self._executable, self._getters, self._result = executable, getters, result
        self._modes = modes

    def __call__(self, *inputs: Any, out: Any = None) -> Any:
        for module, training in self._modes:
            if module.training != training:
                raise InputError(describe_change(module))
        self._executable._bound = tuple([get() for get in self._getters])
        outputs = self._executable(*inputs, out=out)
        if self._result is None:
            return outputs
        flat = outputs if isinstance(outputs, tuple) else (outputs,)
        return pytree.tree_map(lambda place: None if place is None else flat[place], self._result)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._executable, name)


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
    call = FlatCall(
        function, examples, keywords, [by_value] if isinstance(by_value, str) else by_value
    )
    name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
    # Its records have no text, and pytest would print them all under a failing test.
    with patched(logging.getLogger("torch.__trace"), disabled=True):
        return _Tracer(call, name, dynamic).kernel(contracts or {})


class _Tracer:
    def __init__(self, call: FlatCall, name: str, dynamic: Any) -> None:
        self._call, self._name = call, name
        self._modules = ModuleState(call.function)
        self._dimensions = Dimensions(call.examples, dynamic)
        shape_env = self._dimensions.shape_env
        self._mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=shape_env)

    def kernel(self, contracts: Mapping[str, str]) -> TracedKernel:
        with modes_read() as modes:
            captured = self._capture({})
        self._modules.check_none_replaced(captured.state)
        result, names = self._call.result, self._call.result_names()
        constants = self._dimensions.settle()
        box = self._dimensions.box
        sizes = Sizes(box, constants)
        try:
            translator, state = self._translate(captured, names, sizes)
            parse(translator.text(keep_unused=True))
        except InputError:
            name_faults(captured, sizes)
            raise

        def serves(trial: Box, cases: Sequence[Fixed]) -> bool:
            """Whether the kernel parses with these ranges, and is that of each case's own trace."""
            sizes.declared = trial
            try:
                parse(translator.text(keep_unused=True))
                return all(
                    self._text(captured, names, Sizes(box, fixed))
                    == self._text(self._capture(fixed), self._call.result_names(), Sizes(box))
                    for fixed in cases
                )
            except Exception:  # The function itself may reject a value in any way.
                return False

        sizes.declared = self._dimensions.with_small_values(constants, serves)
        state_contracts(translator, sizes, contracts)
        positions = iter(range(len(names)))
        result = pytree.tree_map(lambda x: None if x is None else next(positions), result)
        getters = {name: self._modules.getter(tensor) for name, tensor in state.items()}
        text = translator.text(keep_unused=True)
        return TracedKernel(text, self._call.arguments, getters, modes, result)

    def _capture(self, fixed: Fixed) -> Capture:
        with self._modules.kept():
            return capture(self._call, lambda: self._dimensions.fake_inputs(fixed), self._mode)

    def _translate(
        self, captured: Capture, names: Sequence[str], sizes: Sizes
    ) -> tuple[Translator, dict[str, torch.Tensor]]:
        translator = Translator(self._name, sizes)
        state = declare_inputs(translator, captured, self._call, self._modules.names)
        translate_body(translator, captured, names)
        return translator, state

    def _text(self, captured: Capture, names: Sequence[str], sizes: Sizes) -> str:
        return self._translate(captured, names, sizes)[0].text(keep_unused=True)
