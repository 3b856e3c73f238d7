"""Includes follow the order of docs/architecture.md, and close no cycle between folders."""

import graphlib
import re
import unittest
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[2]

Include = tuple[PurePosixPath, PurePosixPath]
"""A file and one that it includes, both from the root."""

Layers = dict[str, set[str]]
"""Each folder of a table, with those of that table that it may include."""


def read_layers(page: str) -> Layers:
    """From the rows of the tables whose last column is "may include"."""
    layers: Layers = {}
    for table in re.findall(r"^\|.*\| may include \|\n\|[-|]+\n((?:\|.*\n)+)", page, re.MULTILINE):
        above: set[str] = set()
        for row in table.splitlines():
            cells = row.strip("| ").split(" | ")
            folder = cells[0].strip("`/")
            named = set(re.findall(r"`([\w/]+?)/?`", cells[-1]))
            assert named <= above, f"{folder} may include only folders above it"
            layers[folder] = set(above) if cells[-1] == "all above" else named
            above.add(folder)
    return layers


def read_includes(folders: Iterable[str]) -> Iterator[Include]:
    for folder in folders:
        for file in sorted((ROOT / folder).rglob("*")):
            if file.suffix not in (".h", ".c", ".cc"):
                continue
            for name in re.findall(r'^#include "(.+?)"', file.read_text(), re.MULTILINE):
                # The public headers, under include/, are open to every layer.
                found = next((p for p in (file.parent / name, ROOT / name) if p.is_file()), None)
                if found:
                    yield (
                        PurePosixPath(file.relative_to(ROOT)),
                        PurePosixPath(found.resolve().relative_to(ROOT)),
                    )


def sides(include: Include) -> tuple[str, str]:
    """The two folders at the level where the paths part. A folder's own files count as one more."""
    ours, theirs = (path.parent.parts for path in include)
    depth = 0
    while depth < min(len(ours), len(theirs)) and ours[depth] == theirs[depth]:
        depth += 1
    return "/".join(ours[: depth + 1]), "/".join(theirs[: depth + 1])


def against_order(includes: Iterable[Include], layers: Layers) -> list[str]:
    wrong = []
    for include in includes:
        ours, theirs = sides(include)
        if ours != theirs and ours in layers and theirs in layers and theirs not in layers[ours]:
            wrong.append(f"{include[0]} includes {include[1]}")
    return wrong


def find_cycle(includes: Iterable[Include]) -> list[str]:
    """An include for each step of a cycle; none if there is no cycle."""
    edges: dict[str, dict[str, Include]] = defaultdict(dict)
    for include in includes:
        ours, theirs = sides(include)
        if ours != theirs:
            edges[ours][theirs] = include
    try:
        graphlib.TopologicalSorter(edges).prepare()
    except graphlib.CycleError as error:
        steps = zip(error.args[1][1:], error.args[1], strict=False)
        return ["{} includes {}".format(*edges[ours][theirs]) for ours, theirs in steps]
    return []


def made_up(*pairs: str) -> list[Include]:
    return [(PurePosixPath(a), PurePosixPath(b)) for a, b in map(str.split, pairs)]


class Layout(unittest.TestCase):
    def setUp(self) -> None:
        self.layers = read_layers((ROOT / "docs/architecture.md").read_text())
        self.includes = list(read_includes(name for name in self.layers if "/" not in name))

    def test_no_include_runs_against_the_order(self) -> None:
        self.assertEqual(against_order(self.includes, self.layers), [])

    def test_no_include_closes_a_cycle(self) -> None:
        self.assertEqual(find_cycle(self.includes), [])

    def test_every_folder_of_the_build_and_of_the_harness_has_its_row(self) -> None:
        built = re.findall(r"foreach\(layer (.*)\)", (ROOT / "CMakeLists.txt").read_text())[0]
        parts = [f"harness/{path.name}" for path in (ROOT / "harness").iterdir() if path.is_dir()]
        self.assertEqual(set(self.layers), {*built.split(), *parts})
        self.assertEqual({file.parts[0] for file, _ in self.includes}, set(built.split()))

    def test_a_breach_is_found(self) -> None:
        for pair in ("runtime/a/a.cc ops/b.h", "harness/worker/a.h harness/timing/bench/b.h"):
            self.assertEqual(len(against_order(made_up(pair), self.layers)), 1, pair)
        for cycle in (
            made_up("x/a/a.h x/b/b.h", "x/b/deep/b.h x/c/c.h", "x/c/c.cc x/a/a.h"),
            made_up("x/a/a.h x/loose.h", "x/other.cc x/a/a.h"),
        ):
            self.assertEqual(len(find_cycle(cycle)), len(cycle))
            self.assertEqual(find_cycle(cycle[1:]), [])
