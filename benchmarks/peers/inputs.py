"""Random PyTorch tensors that have a kernel's layouts and keep its contracts."""

import functools
import math
from dataclasses import replace
from typing import Any

import torch

from peers import ops_torch
from peers.functions import GATHERS, SCATTERS, build_function, index_sources
from peers.kernels import Input, Kernel
from peers.ops_torch import DTYPES

# One element in this many has a value of `also`.
ALSO_PERIOD = 16
# Distinct integers are drawn from at most this many, unless more are needed.
LARGEST_SHUFFLE = 1 << 24


def with_index_ranges(kernel: Kernel) -> Kernel:
    """An input that indexes an axis has that axis's range, unless it declares one."""
    sources = [source for _, source in index_sources(kernel)]
    bare = {each.name for each in sources if each and not each.range and each.dtype[0] in "iu"}
    if not bare:
        return kernel
    ops, extents = dict(ops_torch.table("meta")), []

    def record(op: Any, x: Any, *operands: Any, axis: int, **keywords: Any) -> Any:
        extents.append(x.shape[axis])
        return op(x, *operands, axis=axis, **keywords)

    ops |= {name: functools.partial(record, ops[name]) for name in GATHERS | SCATTERS}
    shapes = [torch.empty(x.shape, dtype=DTYPES[x.dtype], device="meta") for x in kernel.inputs]
    build_function(kernel, "PyTorch", ops, DTYPES)(*shapes)

    def with_range(spec: Input) -> Input:
        indexed = [n for source, n in zip(sources, extents, strict=True) if source is spec]
        end = min(*indexed, torch.iinfo(DTYPES[spec.dtype]).max + 1)
        fits = end >= (math.prod(spec.shape) if spec.unique else 1)
        return replace(spec, range=[0, end]) if fits else spec

    return replace(kernel, inputs=[with_range(x) if x.name in bare else x for x in kernel.inputs])


def draw_floats(spec: Input, count: int, device: str) -> Any:
    dtype = DTYPES[spec.dtype]
    wide = torch.float64 if dtype == torch.float64 else torch.float32
    low, high = spec.range or ((0, 1) if spec.by_value else (-math.inf, math.inf))
    if math.isfinite(high - low):
        values = low + (high - low) * torch.rand(count, dtype=wide, device=device)
    else:
        values = torch.randn(count, dtype=wide, device=device)
        if not math.isfinite(low) and not math.isfinite(high):
            return values.to(dtype)
        values = low + values.abs() if math.isfinite(low) else high - values.abs()
    # Rounding may reach the end that the range leaves out.
    values = values.to(dtype).to(wide)
    return torch.where(values < high, values, values.min() if count else 0).to(dtype)


def draw_integers(spec: Input, count: int, device: str) -> Any:
    if spec.range:
        low, high = map(int, spec.range)
    elif spec.dtype == "bool":
        low, high = 0, 2
    elif spec.by_value:
        low, high = 1, 17
    else:
        limits = torch.iinfo(DTYPES[spec.dtype])
        reach = max(100, count) if spec.unique else 100
        low, high = max(limits.min, -reach), min(limits.max + 1, reach)
    high = min(high, torch.iinfo(torch.int64).max)
    if spec.unique:
        choices = min(high - low, max(count, LARGEST_SHUFFLE))
        return low + torch.randperm(choices, device=device)[:count]
    fits_i32 = low >= -(2**31) and high < 2**31
    dtype = torch.int32 if fits_i32 and not spec.also else torch.int64
    return torch.randint(low, high, [count], dtype=dtype, device=device)


def draw(spec: Input, shape: list[int], device: str) -> Any:
    count = math.prod(shape)
    if not DTYPES[spec.dtype].is_floating_point:
        values = draw_integers(spec, count, device)
    elif spec.unique:
        values = draw_floats(spec, 4 * count + 1024, device).double().unique()
        values = values[torch.randperm(len(values), device=device)[:count]]
    else:
        values = draw_floats(spec, count, device)
    if len(values) < count:
        raise ValueError(f"found no {count} distinct values of {spec.dtype}")
    for i, value in enumerate(spec.also or []):
        values[i :: count + 1 if spec.unique else ALSO_PERIOD * len(spec.also or [])] = value
    values = values.reshape(shape)
    return (values.sort().values if spec.sorted else values).to(DTYPES[spec.dtype])


def random_input(spec: Input, device: str) -> Any:
    """A number that is passed by value is a tensor of rank 0."""
    if (spec.strides is None and spec.offset == 0) or 0 in spec.shape:
        return draw(spec, spec.shape, device)
    strides = spec.strides or torch.empty(spec.shape, device="meta").stride()
    last = spec.offset + sum((n - 1) * step for n, step in zip(spec.shape, strides, strict=True))
    if spec.unique:
        storage = torch.zeros(last + 1, dtype=DTYPES[spec.dtype], device=device)
        view = storage.as_strided(spec.shape, strides, spec.offset)
        return view.copy_(draw(spec, spec.shape, device))
    # Strides are not negative, so each row of sorted storage is sorted.
    return draw(spec, [last + 1], device).as_strided(spec.shape, strides, spec.offset)
