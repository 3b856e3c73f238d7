"""usage: launcher.py SECONDS PLAN...

Runs kernels as an ordinary program would, for compute-sanitizer to watch: each buffer is an
allocation of its exact size, and outputs start uninitialised. Kernwright's own guard zones and
poison would hide bugs from memcheck and initcheck.
"""

import ctypes
import json
import os
import sys
import threading
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import NoReturn, TypedDict

FINISHED = "launcher: all kernels finished"
KERNEL_FAILED = "launcher: the kernel failed"
# From CUDA_ERROR_ILLEGAL_ADDRESS to CUDA_ERROR_LAUNCH_FAILED, without those of a bad call.
KERNEL_FAULTS = {700, 702, 710, 714, 715, 716, 717, 718, 719}


class Memory(TypedDict):
    size: int
    contents: str  # In hex. Empty leaves it uninitialised.
    read_back: bool


class Launch(TypedDict):
    symbol: str
    arguments: list[dict[str, str]]  # {"buffer": name} or {"scalar": hex}
    grid: list[int]
    block: list[int]
    shared: int


class Plan(TypedDict):
    cubin: str
    memory: dict[str, Memory]
    launches: list[Launch]


def stop(message: str) -> NoReturn:
    print(message, flush=True)
    # A normal exit would wait for a kernel that hangs.
    os._exit(1)


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        device, context = ctypes.c_int(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, name)(*arguments)
        if status != 0:
            cause = KERNEL_FAILED if status in KERNEL_FAULTS else "launcher: cannot run"
            stop(f"{cause}: {name} gave error {status}")

    def allocate(self, memory: Memory) -> c_uint64:
        address, size = c_uint64(), c_size_t(memory["size"])
        if memory["size"]:
            self.call("cuMemAlloc_v2", byref(address), size)
        if memory["contents"]:
            self.call("cuMemcpyHtoD_v2", address, bytes.fromhex(memory["contents"]), size)
        return address

    def run(self, plan: Plan, seconds: float) -> None:
        module, function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), Path(plan["cubin"]).read_bytes())
        addresses = {name: self.allocate(memory) for name, memory in plan["memory"].items()}
        for launch in plan["launches"]:
            self.call("cuModuleGetFunction", byref(function), module, launch["symbol"].encode())
            values = [
                ctypes.create_string_buffer(
                    bytes(addresses[a["buffer"]]) if "buffer" in a else bytes.fromhex(a["scalar"])
                )
                for a in launch["arguments"]
            ]
            pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
            shape = [*launch["grid"], *launch["block"], launch["shared"]]
            watchdog = threading.Timer(seconds, stop, [f"{KERNEL_FAILED}: it does not end"])
            watchdog.daemon = True
            watchdog.start()
            self.call("cuLaunchKernel", function, *shape, None, pointers, None)
            self.call("cuCtxSynchronize")
            watchdog.cancel()
        for name, memory in plan["memory"].items():
            if memory["read_back"] and memory["size"]:
                host = ctypes.create_string_buffer(memory["size"])
                self.call("cuMemcpyDtoH_v2", host, addresses[name], c_size_t(memory["size"]))


if __name__ == "__main__":
    driver = Driver()
    for path in sys.argv[2:]:
        driver.run(json.loads(Path(path).read_bytes()), float(sys.argv[1]))
    print(FINISHED, flush=True)
