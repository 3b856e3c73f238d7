"""Checks the corpus's CUDA pairs with `kernwright verify`, allclose and compute-sanitizer."""

import argparse
import fnmatch
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corpus import checkers
from corpus.prepare import prepare
from corpus.processes import NoAnswerError, Runner
from corpus.results import Results
from corpus.subjects import CORPUS, Subject, Verdict, cuda_subjects

WAYS = ("verify", "allclose", "sanitizer")
VERIFY_GROUP = 7
SANITIZER_GROUP = 14


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 benchmarks/corpus",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--tool", type=Path, required=True, help="the kernwright program")
    add("--json", type=Path, default="corpus.json", help="where each verdict is saved")
    add("--ways", nargs="+", choices=WAYS, default=WAYS, help="what to run")
    add("--pairs", nargs="+", default=["*"], help="names or globs")
    add("--device", default="cuda", help="for verify and allclose; the sanitizer takes GPU 0")
    add("--target", default="sm_90", help="GPU 0's architecture")
    add("--sanitizer", default="compute-sanitizer", help="the program")
    add("--seed", type=int, default=0, help="chooses the inputs")
    add("--jobs", type=int, default=min(16, os.cpu_count() or 1), help="processes at a time")
    add("--timeout", type=float, default=8, help="seconds for a kernel that may hang; others 3x")
    add("--budget", type=float, default=85, help="seconds for everything")
    options = parser.parse_args(arguments)
    options.tool = options.tool.resolve()
    if not shutil.which(options.tool):
        parser.error(f"{options.tool} is not a program")
    if "sanitizer" in options.ways and not shutil.which(options.sanitizer):
        parser.error(
            f"cannot find {options.sanitizer}; give --sanitizer, or leave it out of --ways"
        )
    if options.jobs < 1 or not 0 < 2 * options.timeout < options.budget:
        parser.error("--jobs and --timeout must be positive, and --budget over twice --timeout")
    if not options.json.parent.is_dir():
        parser.error(f"{options.json.parent} is not a folder")
    subjects = cuda_subjects(CORPUS)
    for glob in options.pairs:
        if not any(fnmatch.fnmatch(subject.name, glob) for subject in subjects):
            parser.error(f"no CUDA pair matches {glob}")
    options.subjects = [
        s for s in subjects if any(fnmatch.fnmatch(s.name, g) for g in options.pairs)
    ]
    return options


def chunks(subjects: Sequence[Subject], size: int) -> list[Sequence[Subject]]:
    return [subjects[first : first + size] for first in range(0, len(subjects), size)]


def tasks(checker: str, subjects: Sequence[Subject]) -> Iterator[Sequence[Subject]]:
    """The groups that each get a process."""
    if checker == "verify":
        for _, alike in itertools.groupby(subjects, lambda s: (s.file, s.buggy, s.may_hang and s)):
            yield from chunks(list(alike), VERIFY_GROUP)
        return
    alone = [
        s
        for s in subjects
        if checker == "allclose" or s.may_hang or checkers.likely_alarm(s, checker)
    ]
    yield from chunks([s for s in subjects if s not in alone], SANITIZER_GROUP)
    yield from chunks(alone, 1)


@dataclass(frozen=True)
class Comparison:
    options: argparse.Namespace
    folder: Path
    sanitizers: dict[str, list[str]]
    results: Results

    def prepare(self, runner: Runner, subject: Subject) -> None:
        target = self.options.target if self.sanitizers else None
        try:
            prepare(runner, subject, self.folder / subject.label, self.options.seed, target)
        except NoAnswerError as error:
            self.results.add("preparation", [subject], [Verdict("unknown", str(error))])

    def verdicts(self, runner: Runner, checker: str, group: Sequence[Subject]) -> list[Verdict]:
        device = self.options.device
        if checker == "verify":
            return checkers.verify(runner, group, device, self.options.seed)
        if checker == "allclose":
            return [checkers.allclose(runner, s, self.folder / s.label, device) for s in group]
        plans = [self.folder / subject.label / "plan.json" for subject in group]
        return checkers.sanitize(runner, self.sanitizers[checker], plans)

    def check(self, runner: Runner, checker: str, group: Sequence[Subject]) -> None:
        try:
            verdicts = self.verdicts(runner, checker, group)
        except (NoAnswerError, OSError) as error:
            verdicts = [Verdict("unknown", str(error))] * len(group)
        self.results.add(checker, group, verdicts)

    def check_all(self, runner: Runner, names: Sequence[str], subjects: Sequence[Subject]) -> None:
        prepared = [
            s for s in subjects if "preparation" not in self.results.verdicts.get(s.label, {})
        ]
        work = [
            (name, group)
            for name in names
            for group in tasks(name, subjects if name == "verify" else prepared)
        ]
        # Groups take longest, so they start first.
        work.sort(key=lambda task: task[0] != "verify" and len(task[1]) == 1)
        with ThreadPoolExecutor(self.options.jobs) as pool:
            list(pool.map(lambda task: self.check(runner, *task), work))


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    subjects: list[Subject] = options.subjects
    start = time.monotonic()
    # A kernel that hangs slows all others on its GPU, so those that may are kept to the end.
    early = Runner(options.tool, start + options.budget - 2 * options.timeout, 3 * options.timeout)
    late = Runner(options.tool, start + options.budget, options.timeout)

    sanitizers = {}
    if "sanitizer" in options.ways:
        for tool in checkers.SANITIZER_TOOLS:
            sanitizers[tool] = checkers.sanitizer_command(options.sanitizer, tool)
    names = [*(way for way in ("verify", "allclose") if way in options.ways), *sanitizers]
    settings = {"device": options.device, "seed": options.seed, "sanitizers": sanitizers}
    results = Results(options.json, settings)

    def progress(step: str) -> None:
        print(f"{time.monotonic() - start:.0f} s: {step}", file=sys.stderr, flush=True)

    with tempfile.TemporaryDirectory(
        prefix="kernwright-corpus-", ignore_cleanup_errors=True
    ) as folder:
        comparison = Comparison(options, Path(folder), sanitizers, results)
        if names != ["verify"]:
            with ThreadPoolExecutor(options.jobs) as pool:
                list(pool.map(lambda subject: comparison.prepare(early, subject), subjects))
            progress("prepared")
        comparison.check_all(early, names, [s for s in subjects if not s.may_hang])
        progress("checked all but the kernels that may hang")
        comparison.check_all(late, names, [s for s in subjects if s.may_hang])
        progress(f"done; the details are in {options.json}")
    print(results.table(subjects, names))
    return 3 if any(results.outcome(s, n) == "unknown" for s in subjects for n in names) else 0
