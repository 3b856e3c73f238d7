"""Installs from conda-forge what a portable build is made with, and prints its folder.

With --python-headers, it does so for the headers of this Python, which Debian packages apart.
cmake/portable/toolchain.cmake runs this. It needs no conda, only py-rattler.
"""

import asyncio
import fcntl
import hashlib
import os
import platform
import re
import shutil
import sys
from pathlib import Path

import rattler

Environments = dict[str, list[str]]
"""The packages of each subfolder."""

TOOLCHAIN: Environments = {
    # The compiler is the one that the tests are built with, aimed at glibc 2.28.
    "new": [
        "gxx_impl_linux-64=12.4",
        "sysroot_linux-64=2.28",
        "llvmdev=19.1.7",
        "clang=19.1.7",
        "zlib",
        "zstd-static",
        "fmt=9.1",
        "nlohmann_json=3.11",
        "dlpack",
        "gmock=1.12",
        "gtest=1.12",
    ],
    # The libstdc++.so that manylinux_2_28 promises; an archive with all that LLVM needs beyond
    # that; and the last Boost and gflags that conda-forge built as static libraries.
    "old": ["libstdcxx-ng=7.5", "libstdcxx-devel_linux-64=14", "boost-cpp=1.70", "gflags=2.2.1"],
}
# Parts of these are in our packages, which therefore carry their licences.
SHIPPED = {"dlpack", "fmt", "llvmdev", "nlohmann_json", "zstd-static"}
PYTHON: Environments = {"python": [f"python={sys.version_info.major}.{sys.version_info.minor}"]}


async def install(environments: Environments, folder: Path) -> None:
    cache = folder / "cache"
    for name, packages in environments.items():
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder / name, cache_dir=cache, show_progress=False)
        for record in records:
            notices = (
                cache / re.sub(r"\.conda$|\.tar\.bz2$", "", record.file_name) / "info/licenses"
            )
            if record.name.normalized in SHIPPED and notices.exists():
                shutil.copytree(
                    notices, folder / "licenses" / record.name.normalized, dirs_exist_ok=True
                )
    shutil.rmtree(cache)
    # conda-forge's GCC would make every program search this folder for libraries.
    for specs in folder.glob("new/lib/gcc/*/*/specs"):
        specs.write_text(re.sub(r"%\{!static:-rpath [^}]*\}", "", specs.read_text()))


def provide(environments: Environments) -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "kernwright"
    folder = data / f"toolchain-{hashlib.sha256(repr(environments).encode()).hexdigest()[:8]}"
    data.mkdir(parents=True, exist_ok=True)
    with (data / ".toolchain.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            print(f"kw: installing a toolchain from conda-forge in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            asyncio.run(install(environments, folder))
            (folder / "complete").touch()
    return folder


if __name__ == "__main__":
    if platform.machine() != "x86_64":
        sys.exit("the portable toolchain is for x86-64 only")
    try:
        print(provide(PYTHON if "--python-headers" in sys.argv else TOOLCHAIN))
    except Exception as error:  # rattler's errors have no base class of their own.
        sys.exit(f"cannot install the portable toolchain: {error}")
