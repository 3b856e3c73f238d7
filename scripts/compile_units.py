"""Which sources the build compiles as one unit, and with which flags."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    sources: tuple[Path, ...]
    compiler: str
    flags: tuple[str, ...]


def read_units(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            sources = [Path(os.fsdecode(name)) for name in INCLUDE.findall(sources[0].read_bytes())]
        words = shlex.split(entry["command"])
        flags = [flag for flag in words[1 : words.index("-o")] if flag != "-Werror"]
        yield Unit(tuple(source.resolve() for source in sources), words[0], tuple(flags))


def joined(texts: Iterable[bytes]) -> bytes:
    """The texts as one file, since some of clang-tidy's checks pass over what is only included.

    An include that an earlier text has is left out, so a repeated one is repeated within its text.
    """
    included: set[bytes] = set()
    lines: list[bytes] = []
    for text in texts:
        for line in text.splitlines():
            include = INCLUDE.match(line)
            is_shared = include and include[1] in included and text.count(include[0]) == 1
            if not is_shared:
                lines.append(line)
        included.update(INCLUDE.findall(text))
    return b"\n".join(lines) + b"\n"
