"""What `torch.cuda` says of the emulated GPU. Work is done when it is submitted."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

import torch

from kernwright._native import MirroredDevice
from kernwright._patching import patched
from kernwright.triton_emulation.tensors import GPU


def _constant(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


class _Inert:
    """A stream, an event, or the scope of a stream or a device."""

    device = GPU
    device_index = cuda_stream = 0
    synchronize = record = wait = wait_stream = wait_event = __exit__ = _constant(None)
    query = _constant(True)

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def __enter__(self) -> "_Inert":
        return self

    def record_event(self, event: object = None) -> object:
        return event or _Inert()


@cache
def _replacements(device: MirroredDevice) -> dict[str, object]:
    gpu = SimpleNamespace(
        **device.properties, shared_memory_per_block=48 << 10, is_integrated=0, is_multi_gpu_board=0
    )
    gpu.gcnArchName = gpu.name
    scopes = ("device", "device_of", "_DeviceGuard", "stream", "StreamContext")
    handles = ("Stream", "ExternalStream", "Event", "current_stream", "default_stream")
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_properties": gpu,
        "get_device_capability": (gpu.major, gpu.minor),
        "get_device_name": gpu.name,
        "is_bf16_supported": gpu.major >= 8,
        "is_current_stream_capturing": False,
        "mem_get_info": (gpu.total_memory, gpu.total_memory),
        **dict.fromkeys(("init", "set_device", "set_stream", "synchronize", "empty_cache")),
    }
    return {
        **dict.fromkeys(scopes + handles, _Inert),
        **{name: _constant(answer) for name, answer in answers.items()},
    }


@contextmanager
def _replacing(module: object, replacements: Mapping[str, Any]) -> Iterator[None]:
    """A module that is imported meanwhile may keep a function, which must be the real one later."""

    def stand_in(name: str) -> Callable[..., Any]:
        def call(*args: object, **kwargs: object) -> Any:
            now = getattr(module, name)
            return getattr(now, "replacement", now)(*args, **kwargs)

        call.replacement = replacements[name]  # type: ignore[attr-defined]
        return call

    stand_ins = {
        name: value if isinstance(value, type) else stand_in(name)
        for name, value in replacements.items()
    }
    with patched(module, **stand_ins):
        yield


@contextmanager
def pretending_cuda(device: MirroredDevice) -> Iterator[None]:
    cuda = _replacements(device)
    accelerator = {
        **{name: cuda[name] for name in ("device_count", "synchronize", "current_stream")},
        "is_available": cuda["is_available"],
        "current_accelerator": _constant(torch.device("cuda")),
        "current_device_index": cuda["current_device"],
        "set_device_index": cuda["set_device"],
        "device_index": _Inert,
    }
    with (
        _replacing(torch.cuda, cuda),
        _replacing(torch.accelerator, accelerator),
        patched(torch.cuda.nvtx, range_push=_constant(0), range_pop=_constant(0)),
    ):
        yield
