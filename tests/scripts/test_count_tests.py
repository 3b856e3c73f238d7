import tempfile
import unittest
from pathlib import Path

from setup.count_tests import count

CTEST = '<testsuite><testcase name="python_a" status="fail"/></testsuite>'
PYTEST = """<testsuites><testsuite>
<testcase classname="a" name="passes"/>
<testcase classname="a" name="bad_fixture"><error message="failed on setup"/></testcase>
<testcase classname="a" name="skips"><skipped message="needs a GPU">a.py:3</skipped></testcase>
<testcase classname="" name="b">
<skipped message="collection skipped">('b.py', 1, 'Skipped: no CuPy')</skipped>
</testcase>
</testsuite></testsuites>"""


class PytestReports(unittest.TestCase):
    def test_an_error_is_a_failure_and_each_skip_has_its_reason(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            (Path(name) / "ctest.junit").write_text(CTEST)
            (Path(name) / "python_a.xml").write_text(PYTEST)
            tally = count(Path(name), strict=True)
        self.assertEqual((tally.passed, tally.failed), (1, ["python_a: a.bad_fixture"]))
        self.assertEqual(tally.skipped, {"needs a GPU": 1, "no CuPy": 1})
