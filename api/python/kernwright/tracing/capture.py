"""Runs a function on fake tensors, and records it as an ATen graph that mutates nothing.

The first run records what eager dispatches, so autograd and custom `Function`s work in it. Tensors
that the function reaches by itself, such as a module's parameters, then become placeholders. If the
graph writes in place, a second run makes it functional, and leaves one `copy_` for each input that
changes.
"""

import contextlib
import dataclasses
import math
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses import fake_tensor
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import get_proxy_mode, make_fx
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_map_only

from .decompose import exact_decompositions
from .errors import TraceError, require

aten = torch.ops.aten

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_LIBRARIES = (os.path.dirname(torch.__file__) + os.sep, _PACKAGE + os.sep)
_LARGEST_LITERAL = 64
_NEEDS_VALUES = (
    GuardOnDataDependentSymNode,
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
)


@dataclasses.dataclass
class Capture:
    graph: torch.fx.Graph
    # The real tensors behind the last placeholders.
    state: list[torch.Tensor]
    # Small tensors that the function builds from numbers, by their node.
    literals: dict[Node, torch.Tensor]


def is_users(filename: str) -> bool:
    return not filename.startswith((*_LIBRARIES, "<"))


def users_line(frames: Iterable[traceback.FrameSummary]) -> str:
    """The innermost frame outside PyTorch and this package."""
    outside = [f for f in frames if is_users(f.filename)]
    if not outside:
        return ""
    return f"\n  {outside[-1].filename}:{outside[-1].lineno}: {outside[-1].line}"


def _mark_new_nodes(line: Callable[[], str]) -> None:
    mode = get_proxy_mode()
    found = None
    for node in reversed(mode.tracer.graph.nodes) if mode else ():
        if "users_line" in node.meta:
            break
        node.meta["users_line"] = found = found or line()


def _attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    """Attention as fused kernels compute it. PyTorch's own formula scales before the product."""
    wide = torch.promote_types(query.dtype, torch.float32)
    q, k, v = (x.to(wide) for x in (query, key, value))
    if enable_gqa:
        k, v = (x.repeat_interleave(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scores = (q @ k.mT) * (1 / torch.sym_sqrt(q.shape[-1]) if scale is None else scale)
    if is_causal:
        rows, columns = (torch.arange(n, device=q.device) for n in scores.shape[-2:])
        scores = torch.where(columns <= rows[:, None], scores, -math.inf)
    if attn_mask is None:
        weights = scores.softmax(-1)
    elif attn_mask.dtype == torch.bool:
        weights = aten._safe_softmax(torch.where(attn_mask, scores, -math.inf), -1)
    else:
        weights = aten._safe_softmax(scores + attn_mask, -1)
    return (torch.dropout(weights, dropout_p, True) @ v).to(query.dtype)


class _Watcher(TorchFunctionMode):
    """Notes the user's line on each node."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.scaled_dot_product_attention:
            func = _attention
        result = func(*args, **(kwargs or {}))
        _mark_new_nodes(lambda: users_line(traceback.extract_stack(limit=24)))
        return result


class _Shield(TorchDispatchMode):
    """Swaps real tensors for fakes. The fake mode alone would run `real.add_(1)` for real."""

    def __init__(self, mode: fake_tensor.FakeTensorMode) -> None:
        super().__init__()
        self._mode = mode
        self._fakes: dict[int, torch.Tensor] = {}
        self.originals: dict[int, torch.Tensor] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is not aten.lift_fresh.default:
            args, kwargs = tree_map_only(torch.Tensor, self.fake, (args, kwargs))
        return func(*args, **(kwargs or {}))

    def fake(self, x: torch.Tensor) -> torch.Tensor:
        if isinstance(x, fake_tensor.FakeTensor):
            return x
        if id(x) not in self._fakes:
            with _disable_current_modes():
                self._fakes[id(x)] = self._mode.from_tensor(x.detach(), static_shapes=True)
            self.originals[id(self._fakes[id(x)])] = x
        return self._fakes[id(x)]


class _Replay(Interpreter):
    def run_node(self, node: Node) -> Any:
        result = super().run_node(node)
        _mark_new_nodes(lambda: node.meta.get("users_line", ""))
        return result


@contextlib.contextmanager
def _errors_named() -> Iterator[None]:
    try:
        yield
    except _NEEDS_VALUES as error:
        line = users_line(traceback.extract_tb(error.__traceback__))
        raise TraceError(f"a branch or a shape depends on the values of a tensor{line}") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        runtime = os.path.join(os.sep, "triton", "runtime", "")
        depth = next((n for n, frame in enumerate(frames) if runtime in frame.filename), None)
        if depth is None:
            raise
        raise TraceError(
            "cannot trace a launch of a Triton kernel. A specification is made of PyTorch's ops, "
            f"and comes first: verify(spec, candidate){users_line(frames[:depth])}"
        ) from None


def _is_literal(node: Node, tensor: torch.Tensor) -> bool:
    is_fresh = all(user.target is aten.lift_fresh_copy.default for user in node.users)
    return is_fresh and tensor.numel() <= _LARGEST_LITERAL


def _lift_state(module: GraphModule, shield: _Shield) -> list[torch.Tensor]:
    """Turns the graph's attributes into its last placeholders, and returns their real tensors."""
    graph = module.graph
    placeholders: dict[int, Node] = {}
    for node in graph.find_nodes(op="get_attr"):
        tensor = getattr(module, node.target)
        if not isinstance(tensor, torch.Tensor) or _is_literal(node, tensor):
            continue
        fake = shield.fake(tensor)
        line = next(iter(node.users), node).meta.get("users_line", "")
        require(id(fake) in shield.originals, f"a tensor is left over from another trace{line}")
        if id(fake) not in placeholders:
            with graph.inserting_before(next(n for n in graph.nodes if n.op != "placeholder")):
                placeholders[id(fake)] = graph.placeholder(f"state_{len(placeholders)}")
            placeholders[id(fake)].meta["val"] = fake
        node.replace_all_uses_with(placeholders[id(fake)])
        graph.erase_node(node)
    return [shield.originals[identity] for identity in placeholders]


def _mutates(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _drop_idle_restrides(graph: torch.fx.Graph) -> None:
    """Pooling restrides axes of one element to mark its result as channels-last."""
    for node in graph.find_nodes(op="call_function", target=aten.as_strided.default):
        before, after = (
            str(
                [
                    x.storage_offset(),
                    x.shape,
                    [s for n, s in zip(x.shape, x.stride(), strict=True) if str(n) != "1"],
                ]
            )
            for x in (node.args[0].meta["val"], node.meta["val"])
        )
        if before == after:
            node.replace_all_uses_with(node.args[0])


def capture(
    function: Callable[..., list[torch.Tensor]],
    make_inputs: Callable[[], Sequence[torch.Tensor]],
    mode: fake_tensor.FakeTensorMode,
) -> Capture:
    shield = _Shield(mode)

    def watched(*inputs: torch.Tensor) -> list[torch.Tensor]:
        with _Watcher(), shield, sdpa_kernel(SDPBackend.MATH):
            return [shield.fake(y) for y in function(*inputs)]

    def record(run: Callable[..., Any], state: Sequence[torch.Tensor]) -> GraphModule:
        with (
            torch.inference_mode(False),
            torch.compiler.set_stance("force_eager"),
            torch._dynamo.config.patch(error_on_nested_fx_trace=False),
            mode,
            enable_python_dispatcher(),
            _errors_named(),
        ):
            return make_fx(run, exact_decompositions())(*make_inputs(), *state)

    module = record(watched, [])
    state = _lift_state(module, shield)
    if any(map(_mutates, module.graph.nodes)):
        placeholders = module.graph.find_nodes(op="placeholder")
        fakes = [node.meta["val"] for node in placeholders[len(placeholders) - len(state) :]]
        replay = _Replay(module)
        replay.extra_traceback = False
        with torch.no_grad():
            module = record(torch.func.functionalize(lambda *inputs: replay.run(*inputs)), fakes)
    _drop_idle_restrides(module.graph)
    attributes = {n: getattr(module, n.target) for n in module.graph.find_nodes(op="get_attr")}
    literals = {n: x for n, x in attributes.items() if isinstance(x, torch.Tensor)}
    return Capture(module.graph, state, literals)
