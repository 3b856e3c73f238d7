"""Kills, full disks, damaged caches and missing libraries, met by the whole tool."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tests.support.tool import ToolTest, kernel, limited

VERIFY = "verify k.kw --device emulator --quick"
DATABASE_TITLE = "kernwright tuning database, version 1\n"
BLANK = "\n"


def entry(number: int) -> str:
    keys = {"graph": f"{number:016x}", "target": "h100", "math": "strict", "code": "generated"}
    rest = {"kernel": "k", "set": "", "us": 1.0, "default_us": 2.0, "schedule": "unroll=2"}
    return json.dumps(keys | rest, separators=(",", ":")) + "\n"


def open_files(pid: int) -> list[str]:
    with contextlib.suppress(OSError):
        return [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return []


def is_new(path: Path) -> bool:
    return path.stat().st_size != len(BLANK)


def has_unnamed_files(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
        return True
    return False


def worker_of(tool: subprocess.Popen[str]) -> int | None:
    """The other process in the tool's own group."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if pid != tool.pid and os.getpgid(pid) == tool.pid:
                return pid
    return None


class FaultsTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("k.kw", "param n = 64\n" + kernel("x: f32[n]", "x + x"))

    def use_own_cache(self) -> Path:
        self.environment["KW_CACHE_DIR"] = str(self.folder / "cache")
        return self.folder / "cache"

    def contents(self, name: str) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in (self.folder / name).rglob("*.*")}

    def wait_for(self, tool: subprocess.Popen[str], condition: Callable[[], object]) -> None:
        while not condition():
            self.assertTrue(tool.poll() is None or condition(), "the tool ended first")
            time.sleep(0.001)

    def test_a_kill_while_writing_leaves_the_old_file_or_the_new(self) -> None:
        self.write("k.kw", kernel("", "full([1 << 25], 1, i64)"))
        old = self.write("out/y.npy", BLANK)
        command = ["run", "k.kw", "--device=reference", "--inputs=.", "--outputs=out"]
        tool = self.start(*command, process_group=0)
        self.wait_for(tool, lambda: worker_of(tool))
        worker = worker_of(tool) or 0
        self.wait_for(
            tool, lambda: is_new(old) or any(str(old.parent) in name for name in open_files(worker))
        )
        with contextlib.suppress(ProcessLookupError):
            os.killpg(tool.pid, signal.SIGKILL)
        tool.communicate()
        for path in old.parent.iterdir() if has_unnamed_files(self.folder) else [old]:
            if is_new(path):
                self.assertTrue(np.all(np.load(path) == 1))

    def test_ctrl_c_says_so_and_no_worker_outlives_its_tool(self) -> None:
        self.write("k.kw", kernel("", "sum(exp(broadcast_to(cast(1, f64), [1 << 40])))"))
        command = ["run", "k.kw", "--device=reference", "--inputs=.", "--outputs=out"]
        for send, number, message in [
            (os.killpg, signal.SIGINT, "kernwright: interrupted"),
            (os.kill, signal.SIGKILL, ""),
        ]:
            tool = self.start(
                *command,
                process_group=0,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            assert tool.stdout is not None
            self.assertIn("reference", tool.stdout.readline())
            send(tool.pid, number)
            self.finish(tool, -number, message)

    def test_a_full_disk_is_named_and_costs_no_stored_file(self) -> None:
        self.write("more.kwdb", DATABASE_TITLE + entry(2))
        self.write("kept/all.kwdb", DATABASE_TITLE + entry(1))
        golden = "golden k.kw --dir kept --update --verify-limit 0"
        self.expect(golden, 0)
        self.expect("emit k.kw --stage ir --json kept/out.json", 0)
        before = self.contents("kept")
        full = limited(resource.RLIMIT_FSIZE, 100)
        for command in (
            f"{golden} --set n=65",
            "merge more.kwdb --db kept/all.kwdb",
            "emit k.kw --json kept/out.json",
        ):
            self.expect(command, 2, "cannot write 'kept/", "File too large", preexec_fn=full)
            self.assertEqual(self.contents("kept"), before)

    def test_a_full_disk_is_no_fault_of_the_kernel(self) -> None:
        cache = self.use_own_cache()
        full = limited(resource.RLIMIT_FSIZE, 100)
        # Only clang, which compiles HIP for the emulator, needs files.
        self.expect(f"{VERIFY} --target gfx942", 3, "File too large", "TMPDIR", preexec_fn=full)
        self.assertEqual(list(cache.glob("*")), [])

    def test_eight_processes_share_a_cache_and_mend_it(self) -> None:
        cache = self.use_own_cache()
        self.expect(VERIFY, 0)
        entries = sorted(cache.iterdir())
        damages = [b"", b"kernwright cache 1\n" + b"\0" * 999]
        for i, path in enumerate(entries):
            path.write_bytes(damages[i % 2])
        for tool in [self.start(*VERIFY.split()) for _ in range(8)]:
            self.finish(tool, 0)
        self.assertEqual(sorted(cache.iterdir()), entries)
        # With no room for the compiler's files, only hits can pass.
        self.expect(VERIFY, 0, preexec_fn=limited(resource.RLIMIT_FSIZE, 0))

    def test_a_cache_that_cannot_be_written_only_costs_time(self) -> None:
        # Read-only also for root.
        self.environment["KW_CACHE_DIR"] = "/proc"
        self.expect(VERIFY, 0)

    def test_eight_processes_share_a_database(self) -> None:
        for i in range(8):
            self.write(f"{i}.kwdb", DATABASE_TITLE + entry(i))
        for tool in [self.start("merge", f"{i}.kwdb", "--db=all.kwdb") for i in range(8)]:
            self.finish(tool, 0)
        whole = DATABASE_TITLE + "".join(map(entry, range(8)))
        self.assertEqual((self.folder / "all.kwdb").read_text(), whole)

    def test_a_missing_or_unusable_clang(self) -> None:
        self.use_own_cache()
        self.write("old-clang", "#!/bin/sh\necho 'error: unknown argument'\nexit 1\n").chmod(0o755)
        for program, message in [("absent", "is not a program"), ("old-clang", "unknown argument")]:
            self.environment["KW_CLANG"] = str(self.folder / program)
            self.expect(f"{VERIFY} --target gfx942", 3, "needs clang 19", message)

    def test_a_damaged_or_ancient_vendor_library(self) -> None:
        self.environment["KW_CUDA_ROOT"] = str(self.folder)
        library = self.write("lib/libnvrtc.so.13", "cut short")
        self.expect("compile k.kw --target sm_90", 3, "cannot load", library.name)
        # Any library stands for one that lacks the functions of CUDA 12.
        maps = Path("/proc/self/maps").read_text().split()
        library.unlink()
        library.symlink_to(next(word for word in maps if "/libm.so" in word))
        self.expect("compile k.kw --target sm_90", 3, "is too old")

    def test_a_driver_older_than_the_compiler_is_no_fault_of_the_kernel(self) -> None:
        self.use_stand_in_gpu()
        self.environment["KW_STAND_IN_DRIVER_VERSION"] = "11080"
        self.expect("verify k.kw --device cuda", 3, "for CUDA 11.8, which is too old for NVRTC")
