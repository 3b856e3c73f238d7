"""The kernels of the corpus, and what a checker can say about one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

CORPUS = Path(__file__).resolve().parents[2] / "examples" / "corpus"


@dataclass(frozen=True)
class Subject:
    """One half of a pair. `finding` and `value_bug` describe the pair's bug."""

    file: Path
    name: str
    buggy: bool
    finding: str
    value_bug: bool

    @property
    def label(self) -> str:
        return f"{self.name}.{'buggy' if self.buggy else 'correct'}"

    @property
    def arguments(self) -> list[str]:
        return [str(self.file), "--set", f"bug={int(self.buggy)}", "--kernel", self.name]

    @property
    def may_hang(self) -> bool:
        return self.buggy and self.finding in ("deadlock", "timeout", "invalid_shuffle")


@dataclass(frozen=True)
class Verdict:
    """With `unknown` the checker could not run or decide: that is no catch and no false alarm."""

    outcome: Literal["clean", "alarm", "unknown"]
    detail: str = ""


def cuda_subjects(corpus: Path) -> list[Subject]:
    manifest = json.loads((corpus / "manifest.json").read_bytes())
    return [
        Subject(
            corpus / pair["folder"] / "pairs.kw",
            pair["name"],
            buggy,
            pair["finding"],
            pair["value_bug"],
        )
        for buggy in (False, True)
        for pair in manifest["pairs"]
        if manifest["targets"][pair["folder"]].startswith("sm_")
    ]
