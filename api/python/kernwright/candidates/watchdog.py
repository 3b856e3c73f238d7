"""A time limit on Python code."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial


class Timeout(BaseException):
    """No `except Exception` of the candidate's catches it."""


def _raise_timeout(*_: object) -> None:
    raise Timeout


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raises Timeout in the body once it has taken that long. 0 means no limit."""
    with ExitStack() as stack:
        thread = threading.get_ident()
        if threading.current_thread() is threading.main_thread():
            # A signal also ends a sleep or a wait for a lock. SIGALRM is pytest-timeout's.
            before = signal.signal(signal.SIGRTMAX, _raise_timeout)
            stack.callback(signal.signal, signal.SIGRTMAX, before or signal.SIG_DFL)
            interrupt = partial(signal.pthread_kill, thread, signal.SIGRTMAX)
        else:
            interrupt = partial(
                ctypes.pythonapi.PyThreadState_SetAsyncExc,
                ctypes.c_ulong(thread),
                ctypes.py_object(Timeout),
            )
        if seconds > 0:
            timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), interrupt)
            timer.start()
            stack.callback(timer.join)
            stack.callback(timer.cancel)
        yield
