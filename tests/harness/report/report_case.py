"""Runs the real tool in a folder of its own."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tests.support.tool import TOOL

GPU = {"kind": "cuda", "name": "Made-up GPU", "target": "sm_90"}

# Markup of each kind, and what XML cannot hold; then how a report must show it.
AWKWARD = "<img src=x>\"'&amp;</title></pre>]]>{}é\x00\x1b\x85\u202e\uffff"
AWKWARD_SHOWN = "<img src=x>\"'&amp;</title></pre>]]>{}é\\x00\\x1b\\u0085\\u202e\\uffff"

Json = dict[str, Any]


def result(kernel: str, stage: str, status: str = "pass", /, **keys: Any) -> Json:
    usual = {"ran_on": "gpu", "findings": [], "notes": []}
    return {"kernel": kernel, "stage": stage, "status": status, **usual, **keys}


def findings(kind: str, message: str) -> list[Json]:
    return [{"kind": kind, "message": message}]


class ReportCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kw Zoë's ")))

    def tool(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [TOOL, *arguments], cwd=self.folder, capture_output=True, errors="replace", check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_bytes(text.encode(errors="surrogateescape"))
        return name

    def save(self, results: list[Json], name: str = "r.json", **top: Any) -> str:
        return self.write(name, json.dumps({"schema": 1, "device": GPU, "results": results, **top}))
