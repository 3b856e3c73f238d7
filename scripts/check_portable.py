"""Fails if a wheel or a .tar.gz needs more of a system than manylinux_2_28 promises."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

SYSTEM_LIBRARIES = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libstdc++.so.6",
}
NEWEST = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)}


def is_too_new(version: str) -> bool:
    family, _, number = version.partition("_")
    if family not in NEWEST:
        return False
    # One with no number, such as GLIBC_ABI_DT_RELR, is later still.
    return not number[0].isdigit() or tuple(map(int, number.split("."))) > NEWEST[family]


def faults(binary: Path, beside: Collection[str]) -> Iterator[str]:
    """`beside` names the other files of its package."""
    command = ["readelf", "--wide", "--dynamic", "--version-info", str(binary)]
    text = subprocess.check_output(["env", "LC_ALL=C", *command], text=True)
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if library not in SYSTEM_LIBRARIES and library not in beside:
            yield f"needs {library}"
    for path in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text):
        yield from (f"searches '{one}'" for one in path.split(":") if not one.startswith("$ORIGIN"))
    needs = text.partition("Version needs section")[2]
    yield from (f"needs {name}" for name in re.findall(r"Name: (\S+)", needs) if is_too_new(name))


def package_faults(package: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(package, folder, "zip" if package.suffix == ".whl" else None)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
        names = {path.name for path in binaries}
        found = [f"{path.name} {fault}" for path in binaries for fault in faults(path, names)]
        return found if binaries else ["there is no binary"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=Path)
    packages = parser.parse_args().packages
    found = [
        f"{package.name}: {fault}" for package in packages for fault in package_faults(package)
    ]
    print("\n".join(found) or "portable")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
