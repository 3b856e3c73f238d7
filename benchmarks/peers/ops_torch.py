"""Each op as a PyTorch user would write it. A literal operand is a Python number."""

import builtins
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F

from peers.arguments import Op
from peers.dtypes import DTYPE_NAMES
from peers.functions import Ops

Bounds = tuple[int, int] | None

DTYPES = {name: getattr(torch, spelling) for name, spelling in DTYPE_NAMES.items()}
FP8_LIMITS = {t: torch.finfo(t).max for name, t in DTYPES.items() if name.startswith("f8")}
SAME_NAME = (
    *("sqrt", "rsqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "sin", "cos", "tanh", "erf"),
    *("abs", "sign", "floor", "ceil", "trunc", "round", "isnan", "isinf", "isfinite", "pow"),
    *("where", "relu", "sigmoid", "reshape", "broadcast_to", "matmul"),
)


def is_tensor(x: Any) -> bool:
    return isinstance(x, torch.Tensor)


def extreme(of_tensors: Op, with_number: Op, of_numbers: Op) -> Op:
    def op(a: Any, b: Any) -> Any:
        if not is_tensor(a):
            a, b = b, a
        if not is_tensor(a):
            return of_numbers(a, b)
        if is_tensor(b):
            return of_tensors(a, b)
        return of_tensors(a, a.new_full((), b)) if a.dtype == torch.bool else with_number(a, b)

    return op


maximum = extreme(torch.maximum, torch.clamp_min, builtins.max)
minimum = extreme(torch.minimum, torch.clamp_max, builtins.min)


def clip(x: Any, low: Any, high: Any) -> Any:
    if is_tensor(x) and is_tensor(low) == is_tensor(high):
        return x.clamp(low, high)
    return minimum(maximum(x, low), high)


def fma(a: Any, b: Any, c: Any) -> Any:
    return torch.addcmul(c, a, b) if is_tensor(a) and is_tensor(b) and is_tensor(c) else a * b + c


def convert(x: Any, dtype: Any) -> Any:
    if dtype in FP8_LIMITS:
        wide = x if x.is_floating_point() and x.dtype not in FP8_LIMITS else x.float()
        return wide.clamp(-FP8_LIMITS[dtype], FP8_LIMITS[dtype]).to(dtype)
    return x.to(dtype)


def last_axes(count: int) -> list[int]:
    return list(range(-count, 0))


def reduction(op: Op) -> Op:
    """To PyTorch, no axes means all of them."""

    def reduce(x: Any, axis: Sequence[int], keepdims: bool, **more: Any) -> Any:
        if not axis:
            return op(x.unsqueeze(-1), [-1], keepdim=False, **more)
        return op(x, axis, keepdim=keepdims, **more)

    return reduce


def over_one_axis(op: Op) -> Op:
    """For a reduction that takes only one axis."""

    def reduce(x: Any, axis: Sequence[int], keepdim: bool) -> Any:
        if len(axis) == 1:
            return op(x, axis[0], keepdim=keepdim)
        y = op(x.movedim(axis, last_axes(len(axis))).flatten(-len(axis)), -1)
        return y.reshape([1 if i in axis else n for i, n in enumerate(x.shape)]) if keepdim else y

    return reduce


def position_of(op: Op) -> Op:
    def find(x: Any, axis: int, keepdim: bool = False) -> Any:
        return op(x.view(torch.uint8) if x.dtype == torch.bool else x, axis, keepdim=keepdim)

    return reduction(over_one_axis(find))


def truth(op: Op) -> Op:
    """PyTorch's own keep the dtype of u8."""
    return reduction(lambda x, axis, keepdim: op(x, axis, keepdim=keepdim).bool())


def normalization(op: Op) -> Op:
    def normalize(x: Any, axis: Sequence[int]) -> Any:
        if not axis:
            return op(x.unsqueeze(-1), -1).squeeze(-1)
        if len(axis) == 1:
            return op(x, axis[0])
        moved = x.movedim(axis, last_axes(len(axis)))
        y = op(moved.flatten(-len(axis)), -1).reshape(moved.shape)
        return y.movedim(last_axes(len(axis)), axis)

    return normalize


def is_row(x: Any, factor: Any) -> bool:
    return is_tensor(factor) and factor.shape == x.shape[-1:]


def rms_norm(x: Any, w: Any, eps: float) -> Any:
    if is_row(x, w):
        return F.rms_norm(x, x.shape[-1:], w, eps)
    return F.rms_norm(x, x.shape[-1:], None, eps) * w


def layer_norm(x: Any, w: Any, b: Any, eps: float) -> Any:
    if is_row(x, w) and is_row(x, b):
        return F.layer_norm(x, x.shape[-1:], w, b, eps)
    return F.layer_norm(x, x.shape[-1:], None, None, eps) * w + b


def along(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


def cut(x: Any, axis: int, start: int | None = None, stop: int | None = None, step: int = 1) -> Any:
    if step > 0:
        return x[along(axis, slice(start, stop, step))]
    # PyTorch has no negative strides.
    kept = range(int(x.shape[axis]))[start:stop:step]
    return x[along(axis, slice(kept[-1], kept[0] + 1, -step))].flip(axis)


def pad(x: Any, before: Sequence[int], after: Sequence[int], value: Any = 0) -> Any:
    counts = [side[axis] for axis in reversed(range(x.ndim)) for side in (before, after)]
    return F.pad(x, counts, value=value)


def is_within(bounds: Bounds, extent: int) -> bool:
    return bounds is not None and bounds[0] >= 0 and bounds[1] <= extent


def guard(indices: Any, extent: int, trailing_axes: int) -> tuple[Any, Any]:
    """A stray index is a fault in PyTorch. Gives safe indices, and a mask of those that were."""
    safe = indices.clamp(0, extent - 1)
    return safe, (safe == indices).reshape([*indices.shape, *[1] * trailing_axes])


def as_index(indices: Any) -> Any:
    return indices if indices.dtype in (torch.int32, torch.int64) else indices.long()


def take(x: Any, indices: Any, axis: int, bounds: Bounds = None) -> Any:
    indices = as_index(indices)
    if not is_within(bounds, x.shape[axis]):
        safe, valid = guard(indices, x.shape[axis], x.ndim - axis - 1)
        return torch.where(valid, take(x, safe, axis, (0, 0)), x.new_zeros(()))
    if axis == 0 and x.ndim == 2:
        return F.embedding(indices, x)
    rows = x.index_select(axis, indices.reshape(-1))
    return rows.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def take_along_axis(x: Any, indices: Any, axis: int, bounds: Bounds = None) -> Any:
    indices = indices.long()
    if not is_within(bounds, x.shape[axis]):
        safe, valid = guard(indices, x.shape[axis], 0)
        return torch.where(valid, take_along_axis(x, safe, axis, (0, 0)), x.new_zeros(()))
    shape = [indices.shape[i] if n == 1 else n for i, n in enumerate(x.shape)]
    x = x.expand([*shape[:axis], -1, *shape[axis + 1 :]])
    return x.gather(axis, indices.expand([*shape[:axis], -1, *shape[axis + 1 :]]))


def index_add(x: Any, indices: Any, values: Any, axis: int, **known: Any) -> Any:
    indices = as_index(indices)
    if not is_within(known.get("bounds"), x.shape[axis]):
        indices, valid = guard(indices, x.shape[axis], x.ndim - axis - 1)
        values = torch.where(valid, values, x.new_zeros(()))
    return (x.index_add_ if known.get("in_place") else x.index_add)(axis, indices, values)


def index_set(x: Any, indices: Any, values: Any, axis: int, **known: Any) -> Any:
    indices = indices.long()
    if not is_within(known.get("bounds"), x.shape[axis]):
        # A stray index repeats the last valid write, or else writes a row of x back.
        safe, valid = guard(indices, x.shape[axis], x.ndim - axis - 1)
        last = valid.flatten().cumsum(0).argmax(0, keepdim=True)
        row = torch.where(valid.any(), values[along(axis, last)], x[along(axis, safe[last])])
        indices = torch.where(valid.flatten(), safe, safe[last])
        values = torch.where(valid, values, row)
    return (x.index_copy_ if known.get("in_place") else x.index_copy)(axis, indices, values)


def generators(device: str) -> Ops:
    def full(shape: Sequence[int], value: Any, dtype: Any) -> Any:
        return torch.full(shape, value, dtype=dtype, device=device)

    def iota(shape: Sequence[int], axis: int, dtype: Any) -> Any:
        counts = torch.arange(shape[axis], device=device).to(dtype)
        return counts.reshape([-1, *[1] * (len(shape) - axis - 1)]).expand(shape)

    def random_bits(shape: Sequence[int], seed: Any, offset: Any) -> Any:
        """From PyTorch's own Philox stream, so the bits differ."""
        bits = torch.randint(-(2**31), 2**31, shape, dtype=torch.int32, device=device)
        return bits.view(torch.uint32)

    def cast(x: Any, dtype: Any) -> Any:
        return convert(x, dtype) if is_tensor(x) else full([], x, dtype)

    return {"full": full, "iota": iota, "random_bits": random_bits, "cast": cast}


def table(device: str) -> Ops:
    return {
        **{name: getattr(torch, name) for name in SAME_NAME},
        **generators(device),
        "maximum": maximum,
        "minimum": minimum,
        "clip": clip,
        "fma": fma,
        "bitcast": lambda x, dtype: x.view(dtype),
        "sum": reduction(torch.sum),
        "prod": reduction(over_one_axis(torch.prod)),
        "max": reduction(torch.amax),
        "min": reduction(torch.amin),
        "argmax": position_of(torch.argmax),
        "argmin": position_of(torch.argmin),
        "all": truth(torch.all),
        "any": truth(torch.any),
        "mean": reduction(torch.mean),
        "var": reduction(torch.var),
        "var_mean": reduction(torch.var_mean),
        "logsumexp": reduction(torch.logsumexp),
        "transpose": lambda x, axes=None: x.permute(axes or list(reversed(range(x.ndim)))),
        "slice": cut,
        "silu": F.silu,
        "gelu": F.gelu,
        "softmax": normalization(torch.softmax),
        "log_softmax": normalization(torch.log_softmax),
        "layer_norm": layer_norm,
        "rms_norm": rms_norm,
        "take": take,
        "take_along_axis": take_along_axis,
        "index_add": index_add,
        "index_set": index_set,
        "concat": lambda parts, axis: torch.cat(parts, axis),
        "pad": pad,
        "windows": lambda x, axis, size, step=1: x.unfold(axis, size, step),
        "cumulative_sum": lambda x, axis: x.cumsum(axis),
        "cumulative_prod": lambda x, axis: x.cumprod(axis),
        "cumulative_max": lambda x, axis: x.cummax(axis)[0],
        "top_k": torch.topk,
        "top_k_values": lambda x, k: x.topk(k).values,
        "top_k_indices": lambda x, k: x.topk(k).indices,
        "contiguous": lambda y: y.contiguous(),
        "copy": lambda y: y.clone(memory_format=torch.contiguous_format),
        "store": lambda x, y: x.copy_(y),
    }
