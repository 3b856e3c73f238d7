"""Lets processes compile at once, while an autotuner that is timing has the GPU to itself."""

import contextlib
import fcntl
import os
from collections.abc import Iterator

LOCK_VARIABLE = "PEERS_GPU_LOCK"


@contextlib.contextmanager
def gpu_lock(exclusive: bool) -> Iterator[None]:
    """The holder waits for its work on the GPU before it leaves. Not reentrant."""
    with open(os.environ[LOCK_VARIABLE], "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        try:
            yield
        finally:
            # Closing is not enough if a child has inherited the file.
            fcntl.flock(file, fcntl.LOCK_UN)
