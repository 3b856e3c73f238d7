"""The command, its JUnit XML, and the source lines that other commands store for it."""

import json
import os
from typing import Any
from xml.etree import ElementTree

from tests.harness.report.report_case import AWKWARD, AWKWARD_SHOWN, ReportCase, findings, result


class JunitTest(ReportCase):
    def junit(self, *files: str) -> Any:
        return ElementTree.fromstring(self.tool("report", *files, "--junit", "-").stdout)

    def test_only_a_pass_reads_as_one(self) -> None:
        root = self.junit(
            self.save(
                [
                    result("a", "verify", ran_on="emulator", file="k.kw"),
                    result("b", "verify", "fail", findings=findings("race", "one\ntwo")),
                    result("c", "verify", "inconclusive", findings=findings("undecided", "wide")),
                    result("d", "later", "skipped", ran_on="none"),
                    result("e", "later", "skipped", findings=findings("bad_input", "no")),
                    result("f", "later", "fail", findings=findings("internal_error", "oh")),
                ]
            )
        )
        cases = {case.get("name"): case for case in root.iter("testcase")}
        self.assertEqual(
            [case[0].tag for case in cases.values()],
            ["system-out", "failure", "skipped", "skipped", "error", "error"],
        )
        self.assertEqual(cases["a"].get("classname"), "verify.k.kw")
        self.assertEqual(cases["a"][0].text, "passed, on the emulator; device: emulator (sm_90)\n")
        self.assertEqual(cases["b"][0].attrib, {"message": "race: one", "type": "race"})
        self.assertEqual(cases["b"][0].text, "race: one\ntwo\n")
        self.assertEqual(cases["c"][0].get("message"), "inconclusive: undecided: wide")
        counts = [
            [element.get(key) for key in ("tests", "failures", "errors", "skipped")]
            for element in (root, *root)
        ]
        self.assertEqual(counts, [list("6122"), list("3101"), list("3021")])

    def test_no_two_cases_share_a_name(self) -> None:
        same = [result("k", "bench", state="n=1")] * 3
        links = [result("copy", "health", gpu=0, peer=peer) for peer in (1, 2)]
        root = self.junit(self.save(same + links), self.save(same, "other.json"))
        names = [case.get("name") for case in root.iter("testcase")]
        self.assertEqual(len(set(names)), 8)
        self.assertLessEqual({"k [n=1]", "copy [GPU 0 to GPU 2]"}, set(names))

    def test_text_stays_text(self) -> None:
        path = os.fsdecode(b"\xff\xed\xa0\x80<\xc3.json")
        failure = result(AWKWARD, AWKWARD, "fail", findings=findings(AWKWARD, AWKWARD + "\r\n\r."))
        root = self.junit(self.save([failure], path))
        self.assertEqual(root.find(".//property").get("value"), r"\xff\xed\xa0\x80<\xc3.json")
        case = root.find(".//testcase")
        self.assertEqual(case.attrib, {"classname": AWKWARD_SHOWN, "name": AWKWARD_SHOWN})
        self.assertEqual(case[0].text, f"{AWKWARD_SHOWN}: {AWKWARD_SHOWN}\n\\x0d.\n")

    def test_a_lost_shard_is_no_pass(self) -> None:
        files = [
            self.save([result(f"k{i}", "verify")], f"{i}.json", shard=shard)
            for i, shard in enumerate({"index": i, "count": 2, "job": "j"} for i in (1, 2))
        ]
        self.assertIsNone(self.junit(*files).find(".//skipped"))
        self.assertIn("lacks shard 2/2", self.junit(files[0]).find(".//skipped").get("message"))


class CommandTest(ReportCase):
    def test_it_writes_both_and_counts(self) -> None:
        self.save([result("a", "verify", "fail"), result("a", "compile"), result("a", "run")])
        done = self.tool("report", "r.json", "--html", "r.html", "--junit", "r.xml")
        self.assertEqual(done.stdout, "Reported 1 file(s): 1 failed, 1 compiled, 1 unchecked\n")
        self.assertEqual(ElementTree.parse(self.folder / "r.xml").getroot().get("tests"), "3")
        again = self.tool("report", "r.json", "--html", "-").stdout
        self.assertEqual(again, (self.folder / "r.html").read_text())

    def test_a_bom_and_crlf_change_nothing(self) -> None:
        self.save([result("a", "verify")])
        clean = self.tool("report", "r.json", "--html", "-").stdout
        text = json.dumps(json.loads((self.folder / "r.json").read_text()), indent=1)
        self.write("r.json", "\ufeff" + text.replace("\n", "\r\n"))
        self.assertEqual(self.tool("report", "r.json", "--html", "-").stdout, clean)

    def test_mistakes_are_named_and_leave_the_old_report(self) -> None:
        good = self.save([result("a", "verify")])
        self.tool("report", good, "--html", "old.html")
        old = (self.folder / "old.html").read_text()
        for arguments, message in [
            ([], "name the files"),
            (["absent.json"], "absent.json"),
            ([good, good], "named twice"),
            ([good, self.write("cut.json", '{"schema": 1, "res')], "cannot read 'cut.json'"),
            ([self.save([], "later.json", schema=2)], "its schema is 2"),
            ([self.save([result("a", "b", "fine")], "status.json")], "'fine' is no status"),
            ([self.save([result("a", "b", ran_on="tpu")], "place.json")], "`ran_on` of 'a'"),
            ([self.write("deep.json", '{"a":' + "[" * 200_000)], "nests more than"),
            ([good, "--junit", "./r.json"], "would replace the input"),
            ([good, "--junit", "old.html"], "cannot both go to"),
            ([good, "--junit", "absent/r.xml"], "cannot write"),
        ]:
            with self.subTest(message):
                done = self.tool("report", *arguments, "--html", "old.html", status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual((self.folder / "old.html").read_text(), old)
        self.assertIn("--html PATH", self.tool("report", good, status=2).stderr)


class ExcerptTest(ReportCase):
    def verify(self, source: str, status: int = 1) -> Any:
        self.write("k.cu", source)
        self.write(
            "k.kw",
            "kernel twice(x: f32[32]) {\n  y = x + x\n  return y\n}\n"
            'implement twice from "k.cu" {\n  launch k(x, y) grid=[1] block=[32]\n}\n',
        )
        done = self.tool(
            "verify", "k.kw", "--device=emulator", "--quick", "--json=-", status=status
        )
        return json.loads(done.stdout)["results"][0]

    def test_named_lines_come_with_their_neighbours_also_from_a_header(self) -> None:
        self.write("a_k.cu", "\n" * 29 + "__device__ float get(const float* x) { return x[32]; }\n")
        lines = ['#include "a_k.cu"', *(f"// {line}" for line in range(2, 51))]
        lines[19] = "__global__ void k(const float* x, float* y) { y[threadIdx.x] = get(x); }"
        found = self.verify("\ufeff" + "\r\n".join(lines))
        excerpts = [(one["file"], one["first_line"]) for one in found["excerpts"]]
        self.assertEqual(excerpts, [("k.cu", 16), ("a_k.cu", 26)])
        self.assertEqual(found["excerpts"][0]["text"].splitlines(), lines[15:24])

    def test_a_wrong_value_gets_the_whole_file_and_a_pass_nothing(self) -> None:
        source = "__global__ void k(const float* x, float* y) {\n"
        source += "  y[threadIdx.x] = 3 * x[threadIdx.x];\n}\n"
        found = self.verify(source)
        self.assertEqual(found["excerpts"], [{"file": "k.cu", "first_line": 1, "text": source}])
        self.assertIn("kernel twice(x: f32[32])", found["specification"])
        self.assertNotIn("excerpts", self.verify(source.replace("3", "2"), status=0))

    def test_a_compiler_error_and_a_check_line_are_quoted(self) -> None:
        found = self.verify("\n__global__ void k(const float* x, float* y) { oops; }\n", status=2)
        self.assertIn("oops", found["excerpts"][0]["text"])
        text = "# CHECK: absent\nkernel k(x: f32[4]) {\n  y = x + x\n  return y\n}\n"
        done = self.tool("check", self.write("c.kw", text), "--json", "-", status=1)
        excerpts = json.loads(done.stdout)["results"][0]["excerpts"]
        self.assertEqual(excerpts, [{"file": "c.kw", "first_line": 1, "text": text}])
