"""Forks, signals and the interpreter's exit. Each case has a process group of its own."""

import subprocess
import sys
import textwrap

PRELUDE = """
import os, signal, threading, time
import kernwright, numpy

def kernel(name, count=8):
    return kernwright.parse(f"kernel {name}(x: f32[{count}]) {{\\n y = sin(x)\\n return y\\n}}")

def verified(name):
    result = kernwright.verify(kernel(name), device="emulator", quick=True)
    return result.passed and result.kernel == name
"""


def run(code: str) -> str:
    ran = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(code)],
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=120,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def test_a_fork_has_a_worker_of_its_own() -> None:
    output = run("""
        sine = kernwright.compile(kernel("sine"), "emulator")
        assert verified("parent")
        if os.fork() == 0:
            assert not sine(numpy.zeros(8, "f4")).any() and verified("child")
            # It fails unless this process has a child.
            print(os.waitpid(-1, os.WNOHANG))
            raise SystemExit
        print(os.wait()[1], verified("parent"))
    """)
    assert output == "(0, 0)\n0 True\n"


def test_ctrl_c_between_two_calls_is_no_crash() -> None:
    output = run("""
        assert verified("first")
        signal.signal(signal.SIGINT, lambda *_: None)
        os.killpg(0, signal.SIGINT)
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        print(verified("second"))
    """)
    assert output == "True\n"


def test_a_signal_ends_the_wait_for_a_worker() -> None:
    output = run("""
        assert verified("first")
        worker = open(f"/proc/self/task/{os.getpid()}/children").read()
        os.kill(int(worker), signal.SIGSTOP)
        def interrupt(*_):
            os.kill(int(worker), signal.SIGCONT)
            raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            verified("abandoned")
        except KeyboardInterrupt:
            print(verified("next"))
    """)
    assert output == "True\n"


def test_exit_while_a_daemon_thread_is_calling() -> None:
    output = run("""
        sine, x = kernwright.compile(kernel("sine"), "emulator"), numpy.zeros(8, "f4")
        called = threading.Event()
        def forever():
            while True:
                sine(x)
                called.set()
        threading.Thread(target=forever, daemon=True).start()
        print(called.wait())
    """)
    assert output == "True\n"
