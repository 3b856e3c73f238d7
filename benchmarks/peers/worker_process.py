"""A child process that answers requests, so that a peer's crash or hang costs only one of them."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import Any

Message = dict[str, Any]
POLL_SECONDS = 0.5


class WorkerProcess:
    """Requests and replies are lines of JSON. A process that may be broken is replaced."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._command = command
        self._environment = {**os.environ, **environment}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """`ask` does this too. Starting early lets the imports overlap with other work."""
        if self._process is None:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=self._environment,
                process_group=0,
            )
        return self._process

    def ask(self, request: Message, timeout_s: float) -> Message:
        try:
            reply = exchange(self.start(), request, time.monotonic() + timeout_s)
        except (ChildProcessError, TimeoutError) as error:
            reply = {"error": str(error)}
        if "error" in reply and not reply.get("healthy"):
            self.stop()
        return reply

    def kill(self) -> None:
        """Makes an `ask` on another thread return."""
        if (process := self._process) is not None:
            kill_group(process)

    def stop(self) -> None:
        """Returns once the process is gone, and with it whatever it ran on the GPU."""
        process, self._process = self._process, None
        if process is not None:
            with process:
                kill_group(process)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    """The whole group, since torch.compile keeps a pool of compilers."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def exchange(process: subprocess.Popen[bytes], request: Message, deadline: float) -> Message:
    assert process.stdin is not None and process.stdout is not None
    with contextlib.suppress(BrokenPipeError):
        process.stdin.write(json.dumps(request).encode() + b"\n")
    line = b""
    while not line.endswith(b"\n"):
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
        readable, _, _ = select.select([process.stdout], [], [], POLL_SECONDS)
        piece = process.stdout.read(1 << 16) if readable else b""
        if not piece and process.poll() is not None:
            raise ChildProcessError(f"its process ended with status {process.returncode}")
        line += piece
    reply: Message = json.loads(line)
    return reply
