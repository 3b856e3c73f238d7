"""Kernwright's plugin for pytest. It loads nothing more until a test does."""

import warnings
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from kernwright import _session


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("kernwright").addoption
    add("--kw-device", metavar="DEVICE", help="in place of auto: emulator, cuda[:N] or hip[:N]")
    add("--kw-target", metavar="GPU", help="the GPU model of calls that name none, such as a100")
    add("--kw-update-goldens", action="store_true", help="have kernwright.golden write its files")
    add("--kw-fail-skips", action="store_true", help="fail a test whose kernel could not be run")
    add(
        "--kw-emulate",
        action="store_true",
        help="collect and run all tests within kernwright.emulate(), as if there were a GPU",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py may already ask about the GPU.
    options = early_config.known_args_namespace
    if options.kw_emulate:
        _emulate(early_config, options.kw_target)


def _emulate(config: pytest.Config, target: str | None) -> None:
    from kernwright import InputError, UnavailableError
    from kernwright.triton_emulation import Emulation, emulate

    if Emulation.current is not None:
        return
    stack = ExitStack()
    config.add_cleanup(stack.close)
    try:
        stack.enter_context(emulate(target))
    except (InputError, UnavailableError) as error:
        raise pytest.UsageError(f"--kw-emulate: {error}") from error


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    settings = {
        "device": option.kw_device,
        "target": option.kw_target,
        "update_goldens": option.kw_update_goldens,
    }
    before = {name: getattr(_session, name) for name in settings}
    vars(_session).update(settings)
    config.add_cleanup(lambda: vars(_session).update(before))
    _session.observers.append(_warn)
    config.add_cleanup(lambda: _session.observers.remove(_warn))
    if option.kw_emulate:
        _emulate(config, option.kw_target)


def _warn(outcome: Any) -> None:
    """Nothing prints the verdict of a pass, so its warnings go to pytest's summary."""
    for result in getattr(outcome, "results", [outcome]):
        for note in result.notes if result.passed else ():
            if note.startswith("warning: "):
                message = f"{result.kernel}: {note.removeprefix('warning: ')}"
                warnings.warn(message, _session.ResultWarning, stacklevel=4)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    results: list[object] = []
    _session.observers.append(results.append)
    try:
        return (yield)
    except AssertionError as error:
        if results and not results[-1]:
            _explain(error, results[-1], item)
        raise
    finally:
        _session.observers.pop()


def _explain(error: AssertionError, result: Any, item: pytest.Item) -> None:
    """pytest shows an assertion's operands, but cuts each down to a line."""
    verdict, message = str(result).rstrip(), " ".join(str(error).split())
    heading = " ".join(verdict.split()[:2])[:60]
    is_shown = heading in message
    if is_shown and getattr(result, "status", None) == "skipped":
        reason = "; ".join(finding.message for finding in result.findings)
        if not item.config.option.kw_fail_skips:
            raise pytest.skip.Exception(f"{result.kernel}: {reason}", _use_item_location=True)
    if is_shown and message.startswith((f"assert {heading}", "assert False", heading)):
        error.args = (verdict,)
    else:
        item.add_report_section("call", "kernwright", verdict)
