import contextlib
import io
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import lint_files
from compile_units import Unit


class CompilingAlone(unittest.TestCase):
    def failures(self, texts: dict[str, str]) -> set[str]:
        """The files that do not compile alone, where all the sources are one unit."""
        with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
            root = Path(name).resolve()
            files = [root / file for file in texts]
            for file in files:
                file.write_text(texts[file.name])
            unit = Unit(tuple(f for f in files if f.suffix == ".cc"), "c++", (f"-I{root}",))
            with mock.patch.multiple(
                lint_files, ROOT=root, PASSES=root / "passes", read_units=lambda _: [unit]
            ):
                checks = [c for c in lint_files.compiler_checks(files) if c.command[0] == "c++"]
                failed = [check for check in checks if not lint_files.run(check)]
                for check in checks:
                    self.assertEqual(not lint_files.pass_precompiled([check]), check in failed)
                return {check.inputs[0].name for check in failed}

    def test_a_source_that_leans_on_the_one_before_fails(self) -> None:
        texts = {"a.h": "struct A {};", "a.cc": '#include "a.h"\n', "b.cc": "A b;"}
        self.assertEqual(self.failures(texts), {"b.cc"})

    def test_a_header_that_leans_on_the_one_before_fails(self) -> None:
        texts = {
            "a.h": "struct A {};",
            "b.h": "extern A b;",
            "b.cc": '#include "a.h"\n#include "b.h"\n',
        }
        self.assertEqual(self.failures(texts), {"b.h"})

    def test_a_header_that_leans_on_what_its_source_includes_later_fails(self) -> None:
        texts = {
            "a.h": "extern std::vector<int> a;",
            "a.cc": '#include "a.h"\n#include <vector>\n',
            "b.cc": "",
        }
        self.assertEqual(self.failures(texts), {"a.cc"})
