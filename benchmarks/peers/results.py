"""What a run has measured so far, and its JSON file."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

SCHEMA = 1
OURS = "kernwright"
# Each peer's key, in `--peers` and in JSON, and its column's heading.
PEERS = {"eager": "PyTorch", "compile": "torch.compile", "autotune": "max-autotune", "xla": "XLA"}
# Results that 0.1.0 saved have one more.
HEADINGS = {**PEERS, "cupy": "CuPy"}


@dataclass(frozen=True)
class Timing:
    kernel_us: float
    span_us: float
    launches: int


@dataclass
class Row:
    """A contender in neither `timings` nor `errors` has not run."""

    bytes: int | None = None
    floor_us: float | None = None
    timings: dict[str, Timing] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


@dataclass
class Results:
    peers: list[str]
    rows: dict[str, Row]
    card: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    complete: bool = False
    # The values of `--set`, and whether torch.compile had symbolic sizes.
    settings: str = ""
    dynamic: bool = False

    def save(self, path: Path) -> None:
        """Atomic, so that a run that is killed keeps what it had measured."""
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.write_text(json.dumps({"schema": SCHEMA, **asdict(self)}, indent=1) + "\n")
        draft.replace(path)


def load_results(path: Path) -> Results:
    """Raises ValueError if the file is not one that `Results.save` wrote."""

    def row(saved: Any) -> Row:
        timings = {name: Timing(**timing) for name, timing in saved["timings"].items()}
        return Row(saved["bytes"], saved["floor_us"], timings, saved["errors"])

    try:
        saved = json.loads(path.read_bytes())
        if saved["schema"] != SCHEMA:
            raise ValueError(f"its schema is {saved['schema']}, not {SCHEMA}")
        rows = {name: row(value) for name, value in saved["rows"].items()}
        return Results(
            *(saved["peers"], rows, saved["card"], saved["versions"], saved["complete"]),
            settings=saved.get("settings", ""),
            dynamic=saved.get("dynamic", False),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} does not hold results of this benchmark: {error!r}") from error
