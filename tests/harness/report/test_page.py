"""The page, as Chromium lays it out."""

import re
import shutil
from collections.abc import Callable
from typing import Any

from tests.harness.report import made_up
from tests.harness.report.browser import Browser
from tests.harness.report.report_case import AWKWARD, AWKWARD_SHOWN, ReportCase, findings, result
from tests.support.tool import ROOT

CELLS = "[...e.cells].map(cell => cell.textContent)"
WIDTH = "e.getBoundingClientRect().width"
CENTRE = "[e.cx.baseVal.value, e.cy.baseVal.value]"


def with_leaves(tree: Any, change: Callable[[Any], Any]) -> Any:
    """The results with each value changed, but for those that make them results."""
    if isinstance(tree, list):
        return [with_leaves(item, change) for item in tree]
    if not isinstance(tree, dict):
        return change(tree)
    kept = ("stage", "status", "ran_on")
    return {key: old if key in kept else with_leaves(old, change) for key, old in tree.items()}


class PageTest(ReportCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *files: str) -> None:
        """Also checks what holds for every page."""
        self.tool("report", *files, "--html", "r.html")
        page = self.folder / "r.html"
        self.browser.open(page)
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([one["request"]["url"] for one in requests], [page.as_uri()])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        self.assertEqual(self.each("script, img"), [])
        self.assertNotIn(False, self.each("a", "!!document.getElementById(e.hash.slice(1))"))
        self.assertIsNone(re.search(r'="[^"]*(nan|inf)[^"a-z]*"', page.read_text()))

    def each(self, *query: str) -> list[Any]:
        return self.browser.each(*query)

    def test_a_race_is_beside_its_lines_also_without_the_sources(self) -> None:
        shutil.copytree(ROOT / "examples/corpus", self.folder / "corpus")
        source = (self.folder / "corpus/ordering/scratch_reuse.cu").read_text().splitlines()
        verify = ["verify", "corpus/ordering/pairs.kw", "--device=emulator", "--set=bug=1"]
        self.tool(*verify, "--kernel=scratch_reuse", "--json=r.json", status=1)
        shutil.rmtree(self.folder / "corpus")
        self.open("r.json")
        # The read and the write, and the call that each is in.
        lines = [source[number - 1] for number in (5, 7, 13, 17)]
        self.assertEqual(self.each(".line.named code"), lines)
        words, code = self.each(".card[open] .body > div", "e.getBoundingClientRect().toJSON()")
        self.assertEqual(words["top"], code["top"])
        self.assertLess(words["right"], code["left"])
        self.assertEqual(self.each("header .place"), ["1 on the emulator"])
        self.assertEqual(self.each("header .aside"), ["Nothing here ran on a GPU."])

    def test_goldens_with_one_change_share_a_diff(self) -> None:
        kernel = "kernel {}(x: f32[64]) {{\n  y = x {} x\n  return y\n}}\n"
        golden = ["golden", "k.kw", "--dir=g", "--no-resources"]
        self.write("k.kw", kernel.format("a", "+") + kernel.format("b", "+"))
        self.tool(*golden, "--update", "--verify-limit=0")
        self.write("k.kw", kernel.format("a", "*") + kernel.format("b", "*"))
        self.tool(*golden, "--json=r.json", status=1)
        self.open("r.json")
        self.assertEqual(self.each(".card .members .name"), ["a", "b"])
        self.assertRegex(self.each(".line.removed code")[-1], r"\+|add")
        self.assertRegex(self.each(".line.added code")[-1], r"\*|mul")

    def test_failures_come_first_and_the_page_fits_a_phone(self) -> None:
        self.open(self.save(made_up.every_stage()))
        self.assertEqual(
            self.each("h1 span"),
            ["4 failed", "2 skipped", "11 passed", "1 compiled", "2 unchecked"],
        )
        self.assertEqual(self.each(".cards .badge"), ["fail"] * 4 + ["skipped"] * 2)
        self.assertEqual(self.each("main > section", "e.className")[:3], ["cards", "cards", ""])
        self.assertEqual(self.each("section:last-child td")[1:3], ["k", "700"])
        for width in (1280, 400):
            self.browser.resize(width)
            self.assertEqual(self.each("html", "e.scrollWidth - e.clientWidth"), [0])

    def test_bandwidth_and_sweeps(self) -> None:
        self.open(self.save(made_up.bench()))
        self.assertIn("of the floor", self.each("figcaption")[0])
        dots = self.each(".chart:nth-child(2) .series0 circle", CENTRE)
        (x0, y0), (x1, y1), (x2, y2) = dots
        self.assertAlmostEqual(x1 - x0, x2 - x1, delta=0.3)
        self.assertAlmostEqual((y1 - y2) / (y0 - y1), 2, delta=0.02)
        self.assertEqual(
            self.each(".heat tr", CELLS),
            [
                ["n", "1048576", "16777216", "268435456"],
                ["T=f16", "500", "1,000", "2,000"],
                ["T=f32", "skipped", "2,500", "3,000"],
            ],
        )
        self.assertEqual(self.each(".heat .best"), ["3,000"])
        self.assertEqual(len(set(self.each(".heat td", "getComputedStyle(e).background"))), 6)

    def test_an_interval_lies_where_its_verdict_says(self) -> None:
        self.open(self.save(made_up.compare()))
        edges = "[e.getBBox().x, e.getBBox().x + e.getBBox().width]"
        left, right = self.each(".interval .band", edges)[0]
        slower, faster, same = self.each(".interval .curve", edges)
        order = [*faster, left, *same, right, *slower]
        self.assertEqual(order, sorted(set(order)))

    def test_tuning_progress_only_falls(self) -> None:
        self.open(self.save(made_up.tune()))
        (path,) = self.each("svg .series0 path", "e.getAttribute('d')")
        heights = [float(y) for y in re.findall(r" ([\d.]+)", path)]
        self.assertEqual(heights, sorted(heights))
        self.assertEqual(len(set(heights)), 3)
        self.assertEqual(heights[-1], round(self.each("svg .series1 circle", CENTRE)[0][1], 1))
        self.assertEqual(self.each("svg .cross"), ["unroll=3: 900 µs", "threads=7: mismatch"])

    def test_counters_and_a_timeline_that_keeps_its_spike_and_its_gap(self) -> None:
        self.open(self.save(made_up.profile(samples=8000)))
        self.assertEqual(
            self.each(".counters tr", CELLS)[:2],
            [["metric", "add", "sub"], ["dadd", "50,000", "1,234,567"]],
        )
        self.assertEqual(self.each(".counters .keys"), ["se03"])
        self.assertEqual(self.each(".panel .stage")[0], "emulated counts")
        self.assertIn("overflowed", self.each(".counters .alarm")[0])

        def is_filled(across: float, up: float) -> list[bool]:
            point = f"b.x + {across} * b.width, b.y + (1 - {up}) * b.height"
            return self.each(".area", f"(b = e.getBBox(), e.isPointInFill(new DOMPoint({point})))")

        self.assertEqual(is_filled(0.1255, 0.95) + is_filled(0.3, 0.05), [True, True])
        self.assertEqual(is_filled(0.3, 0.15) + is_filled(0.6, 0.05), [False, False])
        band, area = self.each("svg .band, svg .area", "e.getBBox().width")
        self.assertAlmostEqual(band / area, 0.25, places=2)

    def test_health_bars_stand_against_their_limit(self) -> None:
        self.open(self.save(made_up.health()))
        rows = self.each("main tbody tr", CELLS)
        self.assertEqual(rows[0][:6], ["fail", "read GPU 1", "h100", "1,500", "3,000", "50.0%"])
        self.assertIn("1500", self.each(".card[open] .code dd"))
        self.assertEqual(rows[2][-1], "alone one GPU")
        mark = self.each(".meter span", "parseFloat(getComputedStyle(e, '::after').left)")[0]
        self.assertEqual(
            [round(bar / mark, 2) for bar in self.each(".meter i", WIDTH)], [0.5, 1.05]
        )

    def test_thousands_of_cases_do_not_bury_a_rare_failure(self) -> None:
        cases = [result(f"case_{i}", "fuzz", seed=i) for i in range(3000)]
        for i, case in enumerate(cases[:1000]):
            case.update(status="fail", findings=findings("mismatch", f"y[{i}] is wrong"))
        cases[-1].update(status="fail", findings=findings("crash", "the only one"))
        cases[-1].update(drawn={"text": "a\nlarge\none\n"}, shrunk={"text": "small\n"})
        self.open(self.save(cases))
        self.assertEqual(self.each(".card[open] .title")[:2], ["case_0", "case_2999"])
        self.assertEqual(self.each(".code code"), ["small"])
        self.assertEqual(self.each("h2 .chip"), ["mismatch 1000", "crash 1"])
        self.assertEqual(self.each(".cards > .aside")[0][:12], "And 960 more")
        self.assertEqual(len(set(self.each("td .name"))), 3000)
        self.assertLess(self.each("body", "e.scrollHeight")[0], 4000)

    def test_text_stays_text(self) -> None:
        def as_text(text: str) -> Callable[[Any], Any]:
            return lambda leaf: text + leaf if isinstance(leaf, str) else leaf

        pages = []
        for text in (AWKWARD, "x" * len(AWKWARD.encode())):
            self.open(self.save(with_leaves(made_up.every_stage(), as_text(text))))
            pages.append((self.each("*", "e.tagName"), self.each(".name")[0]))
        self.assertEqual(pages[0][0], pages[1][0])
        self.assertEqual(pages[0][1], AWKWARD_SHOWN + "slower")

    def test_odd_figures_break_nothing(self) -> None:
        def with_figures(odd: object) -> Any:
            return with_leaves(made_up.every_stage(), lambda x: x if isinstance(x, str) else odd)

        odd: list[object] = [0, -1, 1e308, 5e-324, 2**64 - 1, None, "text", [], {}]
        self.open(*(self.save(with_figures(one), f"{i}.json") for i, one in enumerate(odd)))
        self.assertEqual(self.each("h1 span")[0], "36 failed")
        self.open(self.save([]))
        self.assertEqual(self.each("h1"), ["No results"])
