"""Runs each linter on the files whose inputs it has not passed before. scripts/lint starts it."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compile_units import INCLUDE, Unit, joined, read_units

ROOT = Path(__file__).resolve().parent.parent
CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PASSES = CACHE_HOME / "kernwright-lint" / "1"
CPP_SUFFIXES = {".c", ".cc", ".h", ".cu", ".cuh", ".hip"}
PYTHON_SUFFIXES = {".py", ".pyi"}
SLOW_HEADERS = (
    "string",
    "vector",
    "algorithm",
    "functional",
    "memory",
    "gmock/gmock.h",
    "gtest/gtest.h",
    "nlohmann/json.hpp",
)
# Precompiling costs about as much as it saves on this many files.
WORTH_PRECOMPILING = 4


@dataclass(frozen=True)
class Check:
    """One run of a linter, with all that its verdict depends on."""

    command: Sequence[str]
    inputs: Sequence[Path]
    unit: Unit | None = None
    precompilable: tuple[str, ...] = ()
    """Slow headers that the file includes in any case."""

    def key(self) -> str:
        contents = sorted((str(path), digest(path)) for path in self.inputs)
        parts = [version(self.command[0]), self.command, contents]
        text = json.dumps(parts, ensure_ascii=False).replace(str(ROOT), "<root>")
        return hashlib.sha256(os.fsencode(text)).hexdigest()


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def version(tool: str) -> str:
    text = subprocess.check_output([tool, "--version"], text=True)
    return re.sub(r".*Host CPU.*", "", text)


def configs(path: Path, *names: str) -> list[Path]:
    folders = [folder for folder in path.parents if folder.is_relative_to(ROOT)]
    return [folder / name for folder in folders for name in names if (folder / name).is_file()]


@functools.cache
def direct_includes(path: Path, search: tuple[Path, ...]) -> list[Path]:
    names = [os.fsdecode(name) for name in INCLUDE.findall(path.read_bytes())]
    candidates = [folder / name for name in names for folder in (path.parent, *search)]
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def with_includes(source: Path, flags: Sequence[str]) -> list[Path]:
    """The file and the project's headers that it can reach, whatever `#if` says."""
    search = tuple(Path(flag[2:]) for flag in flags if flag.startswith(f"-I{ROOT}"))
    found = [source]
    for path in found:
        found += [header for header in direct_includes(path, search) if header not in found]
    return found


def tidy_command(source: Path, unit: Unit) -> list[str]:
    config = f"--config-file={ROOT / '.clang-tidy'}"
    return ["clang-tidy-22", config, "--quiet", str(source), "--", *unit.flags]


@functools.cache
def slow_includes(path: Path) -> set[str]:
    return set(map(os.fsdecode, INCLUDE.findall(path.read_bytes()))) & set(SLOW_HEADERS)


def alone_check(path: Path, unit: Unit, header: Path | None = None) -> Check:
    """In a unit, a file may lean on what the one before it includes.

    With `header`, the file opens with it, and so checks that as well.
    """
    # The other flags bear on no declaration, and would spoil a precompiled header.
    flags = [flag for flag in unit.flags if not flag.startswith(("-O", "-f", "-W", "-pthread"))]
    command = [unit.compiler, *flags, "-fsyntax-only", "-w", "-x", "c++", str(path)]
    slow = {name for file in with_includes(header or path, flags) for name in slow_includes(file)}
    return Check(command, with_includes(path, flags), precompilable=tuple(sorted(slow)))


def is_first_include(header: Path, source: Path) -> bool:
    first = INCLUDE.search(source.read_bytes())
    return first is not None and header.match(os.fsdecode(first[1]))


def compiler_checks(files: Sequence[Path]) -> Iterator[Check]:
    units = {source: unit for unit in read_units(ROOT / "build") for source in unit.sources}
    inputs = {
        source: with_includes(source, unit.flags)
        for source, unit in units.items()
        if source.is_relative_to(ROOT) and not source.is_relative_to(ROOT / "build")
    }
    sources = [path for path in files if path in inputs]
    opening_headers: dict[Path, Path] = {}
    for path in files:
        if path.suffix == ".cc" and path not in inputs:
            print(f"lint: clang-tidy skips {path.relative_to(ROOT)}: the build leaves it out")
        users = [source for source in inputs if path.suffix == ".h" and path in inputs[source]]
        if not users:
            continue
        user = min(users, key=lambda source: source.stem != path.stem)
        # A source that opens with a header has compiled that alone.
        if user in files and is_first_include(path, user):
            opening_headers[user] = path
        else:
            yield alone_check(path, units[user])
        # clang-tidy reads a header through one file that includes it, its own if it has one.
        if not any(source in sources for source in users):
            sources.append(user)
    for source in sources:
        unit = units[source]
        if source in files and len(unit.sources) > 1:
            yield alone_check(source, unit, opening_headers.get(source))
        yield Check(tidy_command(source, unit), [*inputs[source], ROOT / ".clang-tidy"], unit)


def is_shell(path: Path) -> bool:
    if path.suffix:
        return path.suffix in (".sh", ".bash")
    return path.read_bytes().startswith(b"#!/usr/bin/env bash")


def checks(files: Sequence[Path], checkout: Sequence[Path]) -> Iterator[Check]:
    for path in files:
        if path.suffix in CPP_SUFFIXES:
            inputs = [path, *configs(path, ".clang-format", ".clang-format-ignore")]
            yield Check(["clang-format-19", "--dry-run", "--Werror", str(path)], inputs)
        if path.suffix in PYTHON_SUFFIXES:
            inputs = [path, ROOT / "pyproject.toml"]
            yield Check(["ruff", "check", "--quiet", "--no-cache", str(path)], inputs)
            yield Check(["ruff", "format", "--diff", "--no-cache", str(path)], inputs)
    # Modules import and scripts source one another, so each kind is checked as a whole.
    if any(path.suffix in PYTHON_SUFFIXES for path in files):
        modules = [path for path in checkout if path.suffix in PYTHON_SUFFIXES]
        settings = [ROOT / "pyproject.toml", ROOT / "tests/requirements.txt"]
        yield Check(["mypy", *map(str, modules)], [*modules, *settings])
    if any(map(is_shell, files)):
        scripts = list(filter(is_shell, checkout))
        yield Check(["shellcheck", *map(str, scripts)], scripts)
    yield from compiler_checks(files)


def run(check: Check) -> bool:
    result = subprocess.run(
        check.command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if result.returncode != 0:
        output = re.sub(r"\d+ warnings? generated.\n", "", result.stdout.decode(errors="replace"))
        print(f"{output}lint: {check.command[0]} failed", flush=True)
        return False
    remember_pass(check)
    return True


def succeeds(command: Sequence[str]) -> bool:
    return subprocess.run(command, cwd=ROOT, capture_output=True, check=False).returncode == 0


def pass_together(batch: Sequence[Check], unit: Unit) -> bool:
    """Parsing the headers takes most of clang-tidy's time, and this does it once."""
    with tempfile.NamedTemporaryFile(suffix=".cc") as file:
        texts = {check.inputs[0]: check.inputs[0].read_bytes() for check in batch}
        file.write(joined(texts[source] for source in unit.sources if source in texts))
        file.flush()
        return succeeds(tidy_command(Path(file.name), unit))


def pass_precompiled(batch: Sequence[Check]) -> list[Check]:
    """Those that compile. Each includes these headers itself, so they hide no missing include."""
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder) / "slow.h"
        header.write_text("".join(f"#include <{name}>\n" for name in batch[0].precompilable))
        compiler = batch[0].command[: batch[0].command.index("-fsyntax-only")]
        succeeds([*compiler, "-x", "c++-header", str(header)])
        return [check for check in batch if succeeds([*check.command, "-include", str(header)])]


def count_failures(batch: Sequence[Check]) -> int:
    passed: Sequence[Check] = ()
    unit = batch[0].unit
    if len(batch) > 1 and unit and pass_together(batch, unit):
        passed = batch
    elif len(batch) >= WORTH_PRECOMPILING and batch[0].precompilable:
        passed = pass_precompiled(batch)
    for check in passed:
        remember_pass(check)
    # Only a run on the file itself names the right lines.
    return sum(not run(check) for check in batch if check not in passed)


def remember_pass(check: Check) -> None:
    # A file that was edited during the run may not be the one that the key stands for.
    if all(digest(path) == digest.__wrapped__(path) for path in check.inputs):
        try:
            PASSES.mkdir(parents=True, exist_ok=True)
            (PASSES / check.key()).touch()
        except OSError as error:
            print(f"lint: cannot remember a pass: {error}", file=sys.stderr)


def checkout_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT).split(b"\0")
    return sorted({path for name in names if (path := ROOT / os.fsdecode(name)).is_file()})


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint", description="Checks format and lint.")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; default: all")
    parser.add_argument("--alone", action="store_true", help="only compile each file by itself")
    arguments = parser.parse_args()
    checkout = checkout_files()
    files: list[Path] = []
    for path in arguments.paths or [ROOT]:
        named = [file for file in checkout if file.is_relative_to(path.resolve())]
        if not named:
            parser.error(f"{path} names no file of this checkout")
        files += [file for file in named if file not in files]

    wanted = {check.key(): check for check in checks(files, checkout)}
    if arguments.alone:
        wanted = {key: check for key, check in wanted.items() if "-fsyntax-only" in check.command}
    pending = {key: check for key, check in wanted.items() if not (PASSES / key).exists()}
    print(f"lint: {len(pending)} of {len(wanted)} checks have new inputs", flush=True)
    batches: dict[Hashable, list[Check]] = {}
    for key, check in pending.items():
        batches.setdefault(check.unit or check.precompilable or key, []).append(check)
    with ThreadPoolExecutor(int(os.environ.get("KW_JOBS") or 2)) as pool:
        failures = sum(pool.map(count_failures, sorted(batches.values(), key=len, reverse=True)))
    print(f"lint: {failures} checks failed" if failures else "lint: clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
