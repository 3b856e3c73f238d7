"""The process in which the peers run. It leaves the GPU alone except while it answers a request."""

import contextlib
import importlib
import json
import os
import sys
import traceback

from peers.worker_process import Message


def answer(request: Message) -> Message:
    from peers import gpu

    match request["action"]:
        case "describe":
            return gpu.describe()
        case "warm":
            gpu.warm(request)
            return {}
        case _:
            return gpu.time_peer(request)


def gpu_is_healthy() -> bool:
    """After a fault in a kernel, every later CUDA call of the process fails."""
    try:
        importlib.import_module("torch").cuda.synchronize()
    except Exception:
        return False
    return True


def main() -> None:
    # Libraries print to standard output, which would corrupt the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # A framework that is missing fails again, with its reason, in the request that needs it.
    for module in sys.argv[1:]:
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    for line in sys.stdin:
        try:
            reply = answer(json.loads(line))
        except Exception as error:
            traceback.print_exc(limit=-3)
            reply = {"error": f"{type(error).__name__}: {error}"[:300], "healthy": gpu_is_healthy()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
