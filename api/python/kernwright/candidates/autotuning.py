"""Any config of `@triton.autotune` may win on some GPU, so each is verified in turn."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from kernwright._patching import patched


class Autotuning:
    """Chooses for each autotuner that a candidate runs. The nth turn takes its nth config."""

    def __init__(self) -> None:
        self._turn = 0
        self._times_configs = False
        self._counts: dict[Any, int] = {}
        self._chosen: dict[Any, Any] = {}
        self._unfit: dict[tuple[Any, Any], Exception] = {}

    def turns(self) -> Iterator[bool]:
        """Each is a verification. The last is the call that times the configs, and is marked."""
        while self._turn < max(self._counts.values(), default=1):
            self._chosen.clear()
            yield False
            self._turn += 1
        if self._counts:
            self._turn, self._times_configs = 0, True
            yield True

    def choices(self) -> list[str]:
        """Of this turn, as notes on a failure."""
        if self._times_configs:
            return [
                "only in a call that autotunes, which runs the kernel more than once on the same "
                "tensors; name those that it updates in `reset_to_zero` or `restore_value`"
            ]
        return [
            f"with this config of '{tuner.base_fn.__name__}': {config}"
            for tuner, config in self._chosen.items()
        ]

    def summary(self) -> list[str]:
        """Of all turns, as notes on a pass."""
        notes = [
            f"each of the {count} configs of '{tuner.base_fn.__name__}' was tried"
            for tuner, count in self._counts.items()
        ]
        notes += [
            f"not checked: a config of '{tuner.base_fn.__name__}' that the autotuner drops, "
            f"{config}: {type(error).__name__}"
            for (tuner, config), error in self._unfit.items()
        ]
        if len(self._counts) > 1:
            notes.append("not checked: other combinations of those kernels' configs")
        return notes

    def choosing(self) -> AbstractContextManager[None]:
        try:
            from triton.runtime.autotuner import Autotuner
        except ImportError:
            return nullcontext()
        original = Autotuner.run

        def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
            if len(tuner.configs) <= 1:
                return original(tuner, *args, **kwargs)
            return self._run(tuner, lambda: original(tuner, *args, **kwargs), args, kwargs)

        return patched(Autotuner, run=run)

    def _run(self, tuner: Any, run: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        from triton.compiler.errors import CompileTimeAssertionFailure
        from triton.runtime.errors import OutOfResources, PTXASError

        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        configs = list(tuner.prune_configs(kwargs))
        self._counts[tuner] = max(self._counts.get(tuner, 0), len(configs))
        first = self._turn % len(configs)
        for config in configs[first:] + configs[:first]:
            self._chosen[tuner] = config
            if self._times_configs and len(configs) > 1:
                only = patched(
                    tuner,
                    prune_configs=lambda _, config=config: [config, config],
                    do_bench=_time_nothing,
                    cache={},
                    cache_results=False,
                )
            else:
                only = patched(tuner, configs=[config])
            try:
                with only:
                    return run()
            except (OutOfResources, CompileTimeAssertionFailure, PTXASError) as error:
                self._unfit[tuner, config] = error
        raise self._unfit[tuner, config]


def _time_nothing(launch: Any, **_: object) -> list[float]:
    launch()
    return [0.0, 0.0, 0.0]
