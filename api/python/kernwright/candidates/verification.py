"""Has the harness verify a candidate, once for each choice of its autotuners."""

import linecache
import os
import re
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack

import torch

from kernwright import _native
from kernwright._allocations import is_ours
from kernwright._native import CandidateCall, Kernel, Result, VerifyOptions
from kernwright._session import ResultWarning
from kernwright.candidates.autotuning import Autotuning
from kernwright.candidates.call import Call, Failure
from kernwright.candidates.watchdog import Timeout, time_limit
from kernwright.triton_emulation import refuse_interpreter, suspended

# What is patched is the whole process's.
_one_at_a_time = threading.RLock()

_NO_KERNEL = (
    "not checked: any kernel. The candidate launched none through Triton, so only "
    "PyTorch's ops for the CPU have run"
)


class _Runs:
    def __init__(self, candidate: Callable[..., object], timeout: float) -> None:
        self._candidate = candidate
        self._timeout = timeout
        self.on_gpu = False
        self.has_launched = False
        self.eager_ops: set[str] = set()
        self.has_skipped_kernels = False
        self.source_files: set[str] = set()

    def __call__(self, request: CandidateCall) -> Failure | None:
        self.on_gpu = request.emulator is None
        call = Call(request)
        try:
            return call.run(self._limited)
        finally:
            if call.emulation is not None:
                self.has_launched |= call.emulation.launches != 0
                self.eager_ops |= call.emulation.eager_ops
                self.has_skipped_kernels |= call.emulation.has_skipped_kernels
                self.source_files |= call.emulation.source_files

    def _limited(self, *arguments: object) -> object:
        with time_limit(self._timeout):
            return self._candidate(*arguments)


def _hang(timeout: Timeout, seconds: float) -> str:
    frames = [f for f in traceback.extract_tb(timeout.__traceback__) if not is_ours(f.filename)]
    place = "".join(traceback.format_list(frames)).rstrip()
    return f"a call of the candidate has not ended after {seconds:g} s; it was at\n{place}"


def _quotes(result: Result, runs: _Runs) -> list[str]:
    """The lines that the findings name. The emulator gives only their files' last names."""
    text = "\n".join(finding.message for finding in result.findings)
    named = {
        (path, int(number))
        for path in runs.source_files
        for numbers in re.findall(
            rf" {re.escape(os.path.basename(path))}:(\d+(?:, called from line \d+)*)", text
        )
        for number in re.findall(r"\d+", numbers)
    }
    lines = ((path, number, linecache.getline(path, number)) for path, number in sorted(named))
    return [f"{path}:{number}: {line.strip()}" for path, number, line in lines if line]


def _what_ran(result: Result, runs: _Runs) -> list[str]:
    """What ran on the CPU in place of a GPU, where that bears on the result."""
    if runs.on_gpu or result.status == "skipped":
        return []
    notes = [] if runs.has_launched else [_NO_KERNEL]
    if runs.eager_ops and any(finding.kind == "mismatch" for finding in result.findings):
        notes.append(
            f"PyTorch's ops for the CPU ({', '.join(sorted(runs.eager_ops))}) are held to the "
            "bound too, and may be less exact than on a GPU"
        )
    return notes


def verify_candidate(
    spec: Kernel, candidate: Callable[..., object], options: VerifyOptions, assume: str
) -> Result:
    refuse_interpreter()
    runs, tuning = _Runs(candidate, options.timeout_seconds), Autotuning()
    results = []
    with ExitStack() as stack:
        stack.enter_context(_one_at_a_time)
        is_emulating = stack.enter_context(suspended())
        stack.enter_context(tuning.choosing())
        if options.device == "auto" and (is_emulating or not torch.cuda.is_available()):
            options.device = "emulator"
        for times_configs in tuning.turns():
            options.quick |= times_configs
            try:
                result = _native.verify_candidate(spec, runs, options, assume)
            except Timeout as timeout:
                message = _hang(timeout, options.timeout_seconds)
                result = _native.failed_result(spec, runs.on_gpu, "timeout", message)
            if result.status in ("fail", "skipped"):
                notes = tuning.choices() + _quotes(result, runs) + _what_ran(result, runs)
                return _native.with_notes(result, notes)
            if not times_configs:
                results.append(result)
    notes = tuning.summary()
    result = next((each for each in results if not each.passed), results[0])
    if runs.has_skipped_kernels:
        result = _native.inconclusive(
            result,
            "unsupported",
            "with no GPU, a function under torch.compile runs eagerly, so its kernels were not "
            "checked. Use a GPU, or give its output_code.py to load_inductor_code",
        )
    else:
        notes += _what_ran(result, runs)
    if result.passed and _NO_KERNEL in notes:
        warnings.warn(f"{result.kernel}: {_NO_KERNEL}", ResultWarning, stacklevel=3)
    return _native.with_notes(result, notes)
