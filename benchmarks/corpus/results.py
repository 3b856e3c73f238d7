"""Collects verdicts, saves them as they come, and counts them."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from corpus.checkers import SANITIZER_TOOLS
from corpus.subjects import Subject, Verdict

ANY_SANITIZER = "compute-sanitizer, any tool"
USUAL_PRACTICE = "allclose and compute-sanitizer together"
UNIONS = {ANY_SANITIZER: [*SANITIZER_TOOLS], USUAL_PRACTICE: ["allclose", *SANITIZER_TOOLS]}


class Results:
    def __init__(self, path: Path, settings: dict[str, object]) -> None:
        self.path = path
        self.settings = settings
        self.start = time.monotonic()
        self.verdicts: dict[str, dict[str, Verdict]] = {}
        self.lock = threading.Lock()
        self.save()

    def add(self, checker: str, group: Sequence[Subject], verdicts: Sequence[Verdict]) -> None:
        with self.lock:
            for subject, verdict in zip(group, verdicts, strict=True):
                self.verdicts.setdefault(subject.label, {})[checker] = verdict
            self.save()

    def save(self) -> None:
        kernels = {
            label: {checker: asdict(verdict) for checker, verdict in verdicts.items()}
            for label, verdicts in sorted(self.verdicts.items())
        }
        seconds = round(time.monotonic() - self.start, 1)
        document = {"schema": 1, **self.settings, "seconds": seconds, "kernels": kernels}
        partial = self.path.with_name(self.path.name + ".partial")
        partial.write_text(json.dumps(document))
        partial.replace(self.path)

    def outcome(self, subject: Subject, checker: str) -> str:
        known = self.verdicts.get(subject.label, {})
        outcomes = [
            known[part].outcome if part in known else "unknown"
            for part in UNIONS.get(checker, [checker])
        ]
        return next(outcome for outcome in ("alarm", "unknown", "clean") if outcome in outcomes)

    def table(self, subjects: Sequence[Subject], checkers: Sequence[str]) -> str:
        """Markdown: the counts, then the names behind them."""
        rows = [*checkers, *(name for name, parts in UNIONS.items() if {*parts} <= {*checkers})]
        bugs = [subject for subject in subjects if subject.buggy]
        columns = {
            "value bugs caught": ([bug for bug in bugs if bug.value_bug], "alarm"),
            "all bugs caught": (bugs, "alarm"),
            "false alarms": ([subject for subject in subjects if not subject.buggy], "alarm"),
            "no verdict": (subjects, "unknown"),
        }
        lines = [f"| checker | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|"]
        for row in rows:
            cells = [
                f"{sum(self.outcome(subject, row) == wanted for subject in group)} of {len(group)}"
                for group, wanted in columns.values()
            ]
            lines.append(f"| {row} | {' | '.join(cells)} |")
        lines.append("")
        lists = {
            "missed": (bugs, "clean"),
            "false alarms": columns["false alarms"],
            "no verdict": columns["no verdict"],
        }
        for row in rows:
            for title, (group, wanted) in lists.items():
                names = [s.label for s in group if self.outcome(s, row) == wanted]
                if names and row not in SANITIZER_TOOLS and len(names) < len(subjects):
                    lines.append(f"- {row}, {title}: {', '.join(names).replace('.buggy', '')}")
        return "\n".join(lines)
