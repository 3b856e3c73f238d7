"""The three ways to check kernels. Each takes a group of them and gives a verdict for each."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpus import launcher, tensors
from corpus.processes import NoAnswerError, Runner
from corpus.subjects import Subject, Verdict

# What each tool is meant to find. This only decides which kernels get a process to themselves.
SANITIZER_TOOLS = {
    "memcheck": (),
    "racecheck": ("race",),
    "initcheck": ("uninitialized_read", "unwritten"),
    "synccheck": (),
}
FATAL = ("out_of_bounds", "misaligned", "fault", "divergent_barrier", "invalid_shuffle")
SUMMARY = re.compile(r"^=+ (?:ERROR|RACECHECK) SUMMARY: (\d+) ", re.MULTILINE)
SANITIZER_BROKEN = re.compile(r"Device not supported|Internal Sanitizer Error")


def verdict_of(result: Mapping[str, Any]) -> Verdict:
    detail = "\n".join(f"{found['kind']}: {found['message']}" for found in result["findings"])
    if result["status"] == "pass":
        return Verdict("clean")
    never_ran = any(found["kind"] in ("rejected", "internal_error") for found in result["findings"])
    return Verdict("alarm" if result["status"] == "fail" and not never_ran else "unknown", detail)


def verify(runner: Runner, group: Sequence[Subject], device: str, seed: int) -> list[Verdict]:
    """The group shares a file and is all buggy or all correct."""
    names = ",".join(subject.name for subject in group)
    flags = ["--kernel", names, "--device", device, "--seed", str(seed)]
    results = {r["kernel"]: r for r in runner.results("verify", *group[0].arguments, *flags)}
    return [verdict_of(results[subject.name]) for subject in group]


def allclose(runner: Runner, subject: Subject, folder: Path, device: str) -> Verdict:
    output = folder / "got.safetensors"
    files = ["--inputs", str(folder / "inputs.safetensors"), "--outputs", str(output)]
    (result,) = runner.results("run", *subject.arguments, "--device", device, *files)
    if result["status"] != "pass":
        return verdict_of(result)
    got = tensors.load(output)
    for name, wanted in tensors.load(folder / "wanted.safetensors").items():
        if difference := tensors.first_difference(got[name], wanted):
            return Verdict("alarm", f"{name}: {difference}")
    return Verdict("clean")


def sanitizer_command(program: str, tool: str) -> list[str]:
    # By default only ten sanitizers can run at once.
    common = ["--max-connections", "256", "--show-backtrace", "device"]
    # Padding keeps an overrun from landing unseen in the next allocation.
    return [program, "--tool", tool, *common, *(["--padding", "256"] if tool == "memcheck" else [])]


def likely_alarm(subject: Subject, tool: str) -> bool:
    return subject.buggy and subject.finding in (*FATAL, *SANITIZER_TOOLS[tool])


def sanitizer_verdict(output: str) -> Verdict:
    """A warning counts as an alarm, and so does a kernel that faults or hangs."""
    summary = SUMMARY.search(output)
    detail = output if len(output) < 3000 else f"{output[:2400]}\n...\n{output[-600:]}"
    if SANITIZER_BROKEN.search(output):
        return Verdict("unknown", detail)
    if launcher.KERNEL_FAILED in output:
        return Verdict("alarm", detail)
    if summary is None or launcher.FINISHED not in output:
        # A fault that memcheck has reported can reach the program as any error.
        reported = re.search(r"^=+ +by thread \(", output, re.MULTILINE)
        return Verdict("alarm" if reported else "unknown", detail)
    return Verdict("alarm", detail) if int(summary[1]) else Verdict("clean")


def sanitize(runner: Runner, command: Sequence[str], plans: Sequence[Path]) -> list[Verdict]:
    """Starting a sanitizer is slow, so kernels share a process until it has something to say."""
    program = [sys.executable, "-I", "-S", launcher.__file__, str(runner.kernel_seconds)]
    try:
        _, output = runner.run([*command, *program, *map(str, plans)])
    except NoAnswerError as error:
        return [Verdict("unknown", str(error))] * len(plans)
    verdict = sanitizer_verdict(output)
    if len(plans) == 1 or verdict.outcome == "clean" or SANITIZER_BROKEN.search(output):
        return [verdict] * len(plans)
    half = len(plans) // 2
    return sanitize(runner, command, plans[:half]) + sanitize(runner, command, plans[half:])
