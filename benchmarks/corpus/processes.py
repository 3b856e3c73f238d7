"""Runs child processes, none of them past a common deadline."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class NoAnswerError(Exception):
    """A process ran out of time, or failed in a way that says nothing about the kernel."""


@dataclass(frozen=True)
class Runner:
    tool: Path
    deadline: float
    kernel_seconds: float

    def run(self, command: Sequence[str]) -> tuple[int, str]:
        """The exit status, and stdout with stderr."""
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise NoAnswerError("not run: out of time")
        # A file, unlike a pipe, cannot be held open by a grandchild that is stuck in the driver.
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                process_group=0,
            )
            try:
                status = child.wait(seconds)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(1)
                raise NoAnswerError("stopped: out of time") from None
            output.seek(0)
            return status, output.read().decode(errors="replace")

    def kernwright(self, *arguments: str) -> str:
        """The output of a command that has to succeed."""
        status, output = self.run([str(self.tool), *arguments])
        if status != 0:
            raise NoAnswerError(output)
        return output

    def results(self, *arguments: str) -> list[dict[str, Any]]:
        """The JSON results of a command that runs kernels."""
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            flags = ["--timeout", str(self.kernel_seconds), "--json", str(report)]
            _, output = self.run([str(self.tool), *arguments, *flags])
            if not report.exists():
                raise NoAnswerError(output)
            return list(json.loads(report.read_bytes())["results"])
