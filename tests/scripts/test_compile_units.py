import os
import unittest
from pathlib import Path

from compile_units import joined, read_units

ROOT = Path(__file__).resolve().parents[2]


class CompileUnits(unittest.TestCase):
    def test_the_units_name_each_source_itself(self) -> None:
        units = list(read_units(Path(os.environ["KW_BUILD_DIR"])))
        sources = {source for unit in units for source in unit.sources}
        self.assertLessEqual({ROOT / "ir/syntax/lexer.cc", *ROOT.glob("codegen/**/*.cc")}, sources)
        for unit in units:
            self.assertFalse({"-o", "-c", "-Werror"} & set(unit.flags))

    def test_an_include_of_two_files_stands_once(self) -> None:
        texts = [b"#include <map>\nint a;", b"#include <map>\n#include <set>\nint b;\n"]
        self.assertEqual(joined(texts), b"#include <map>\nint a;\n#include <set>\nint b;\n")

    def test_an_include_that_a_file_repeats_is_left_for_the_linter(self) -> None:
        texts = [b"#include <map>\n", b"#include <map>\n#include <map>\n"]
        self.assertEqual(joined(texts), b"#include <map>\n" * 3)
