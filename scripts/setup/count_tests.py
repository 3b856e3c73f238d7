"""Counts test cases from the reports that CTest, GoogleTest and pytest leave in a folder."""

import argparse
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# Not in a folder's name: the reason for a missing GPU can name the toolkit's folder.
COMPILERS = re.compile(r"(nvrtc|hiprtc)(?![\w.-]*/)", re.IGNORECASE)
SOURCE_LINE = re.compile(r"\S.*:\d+\n")


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


def skip_reason(case: ElementTree.Element) -> str | None:
    skip = case.find("skipped")
    if skip is None:
        return "disabled" if case.get("status") in ("notrun", "disabled") else None
    message = skip.get("message", "")
    # Where pytest skips a whole file, the reason is in the text.
    if message == "collection skipped":
        message = (skip.text or "").partition("Skipped: ")[2].rstrip("\"')")
    if place := SOURCE_LINE.match(message):
        message = message[place.end() :]
    return " ".join(message.split()) or "no reason given"


def count_cases(report: Path, strict: bool, tally: Tally) -> None:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{report.stem}: {case.get('classname')}.{case.get('name')}"
        reason = skip_reason(case)
        if case.find("failure") is not None or case.find("error") is not None:
            tally.failed.append(name)
        elif reason is None:
            tally.passed += 1
        elif strict and COMPILERS.search(reason):
            tally.failed.append(f"{name} may not be skipped: {reason}")
        else:
            tally.skipped[reason] += 1


def count(folder: Path, strict: bool) -> Tally:
    """A program with no report of its own counts as one case."""
    tally = Tally()
    for program in ElementTree.parse(folder / "ctest.junit").iter("testcase"):
        name = program.get("name", "")
        report = folder / f"{name}.xml"
        failures_before = len(tally.failed)
        if report.exists():
            count_cases(report, strict, tally)
        if program.get("status") != "run":
            if len(tally.failed) == failures_before:
                tally.failed.append(f"{name}: the program failed, crashed or did not start")
        elif not report.exists():
            tally.passed += 1
    return tally


def summary(tally: Tally) -> str:
    lines = [f"skipped {cases}: {reason}" for reason, cases in tally.skipped.most_common()]
    lines += [f"FAILED {name}" for name in tally.failed]
    lines += [f"{tally.passed} passed, {len(tally.failed)} failed, {tally.skipped.total()} skipped"]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strict", action="store_true", help="fail skips for NVRTC or hipRTC")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    try:
        tally = count(arguments.folder, arguments.strict)
    except (OSError, ElementTree.ParseError) as error:
        sys.exit(f"error: cannot read the test reports: {error}")
    print(f"\n{summary(tally)}")
    return 1 if tally.failed or not tally.passed else 0


if __name__ == "__main__":
    sys.exit(main())
