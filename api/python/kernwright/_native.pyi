import enum
from collections.abc import Callable, Sequence
from typing import Any, Literal

__version__: str

class Error(RuntimeError):
    """The base of everything that Kernwright raises."""

class InputError(Error):
    """A program, a schedule, an option or an argument is wrong."""

class UnavailableError(Error):
    """A device, a library or memory is lacking."""

class ExecutionError(Error):
    """A kernel faulted."""

class InternalError(Error):
    """A bug in Kernwright."""

class TensorSpec:
    """An input or an output, with each size at its value. Strides count elements."""

    name: str
    dtype: str
    """As `.kw` text spells it, such as "bf16"."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    storage_elements: int
    by_value: bool
    """An input that is a number in the call."""
    into: int | None
    """For an output that is written over an input, the index of that input."""

class Size:
    """An extent that is known only at run time."""

    name: str
    typical: int
    lowest: int
    highest: int
    multiple: int
    value: int

class Kernel:
    """What a kernel computes. It is immutable, and `str` gives its `.kw` text."""

    def __init__(self, other: Kernel, /) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def inputs(self) -> list[TensorSpec]: ...
    @property
    def outputs(self) -> list[TensorSpec]: ...
    @property
    def sizes(self) -> list[Size]: ...
    @property
    def is_foreign(self) -> bool: ...
    @property
    def specification(self) -> Kernel:
        """The kernel without its foreign code."""

    def at(self, sizes: Sequence[int]) -> Kernel:
        """The same kernel with another value for each size."""

class Executable:
    """A kernel as a function of tensors. Any thread may call it."""

    _bound: tuple[object, ...]
    def __init__(
        self,
        kernel: Kernel,
        device: str,
        target: str,
        options: KernelOptions,
        current_gpu: str | None,
    ) -> None: ...
    def __call__(self, *inputs: Any, out: Any = None) -> Any:
        """Enqueues the kernel on the current stream. Returns its output, or a tuple of them."""

    @property
    def kernel(self) -> Kernel: ...
    @property
    def device(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def source(self) -> str: ...
    def variant_count(self) -> int: ...
    def compile_all(self) -> None:
        """Compiles the variants for all values of the sizes, so that no call will."""

class Finding:
    kind: str
    message: str

class Result:
    """What a stage found. It is true if it passed, and `str` gives the whole verdict."""

    kernel: str
    stage: str
    status: Literal["pass", "fail", "inconclusive", "skipped"]
    ran_on: Literal["none", "gpu", "emulator"]
    findings: list[Finding]
    notes: list[str]
    passed: bool
    def __bool__(self) -> bool: ...

class BenchResult(Result):
    """Its figures are zero where nothing was measured."""

    kernel_us: float
    gb_per_s: float
    efficiency: float

class TuningResult(Result):
    settings: str
    """The winner's knobs or params that differ from the default's."""
    kernel_us: float
    speedup: float

class GoldenResults:
    results: list[Result]
    report: str
    passed: bool
    def __bool__(self) -> bool: ...

class MathMode(enum.Enum):
    strict = 0
    fast = 1

class KernelOptions:
    def __init__(
        self, math: MathMode, schedule: str, database: str, batch_invariant: bool, /
    ) -> None: ...

class VerifyOptions:
    device: str
    target: str
    codegen: KernelOptions
    seed: int
    quick: bool
    timeout_seconds: float
    thorough: bool
    without: str
    inputs: str
    save: str

class TuningOptions:
    device: str
    target: str
    codegen: KernelOptions
    budget_seconds: float
    strategy: str
    axes: list[tuple[str, list[str]]]
    params: list[tuple[str, str]]
    same_bits: bool
    seed: int
    quick: bool
    without: str
    timeout_seconds: float

def library_folder() -> str: ...
def tune(kernel: Kernel, options: TuningOptions, /) -> TuningResult: ...
def parse_kernels(text: str, params: Sequence[tuple[str, str]], /) -> list[Kernel]: ...
def load_kernels(path: str, params: Sequence[tuple[str, str]], /) -> list[Kernel]: ...
def verify(kernel: Kernel, options: VerifyOptions, /) -> Result: ...
def emit(kernel: Kernel, stage: str, target: str, codegen: KernelOptions, /) -> str: ...
def bench(
    kernel: Kernel, device: str, target: str, codegen: KernelOptions, seed: int, timeout: float, /
) -> BenchResult: ...
def bench_candidate(
    kernel: Kernel,
    verdict: Result,
    prepare: Callable[[str, list[int]], Callable[[], object]],
    device: str,
    seed: int,
    /,
) -> BenchResult: ...
def golden(
    kernels: Sequence[Kernel],
    folder: str,
    targets: Sequence[str],
    codegen: KernelOptions,
    update: bool,
    remove_orphans: bool,
    only: Sequence[str],
    /,
) -> GoldenResults: ...

class EmulatedFunction:
    parameter_bytes: list[int]

class MirroredDevice:
    """See emulator/device/mirrored_device.h. Addresses are integers."""

    properties: dict[str, Any]
    """Under the names of `torch.cuda.get_device_properties`."""
    def load(self, image: bytes, name: str, /) -> EmulatedFunction: ...
    def begin_call(self) -> None: ...
    def bind(self, host: int, size: int, buffer: int, /) -> None: ...
    def add(self, host: int, size: int, /) -> int: ...
    def describe(self, mirror: int, name: str, element_bytes: int, is_written: bool, /) -> None: ...
    def remove(self, mirror: int, /) -> None: ...
    def launch(
        self,
        function: EmulatedFunction,
        grid: Sequence[int],
        threads: int,
        cluster: int,
        shared_bytes: int,
        overlap: bool,
        cooperative: bool,
        arguments: Sequence[bytes],
        /,
    ) -> None: ...
    def note_result(self, buffer: int, size: int, source: int, /) -> None: ...

class CandidateCall:
    kernel: Kernel
    """With its sizes bound."""
    device: str
    emulator: MirroredDevice | None
    buffers: list[int]
    """Of the inputs, the outputs that are not in place, and one byte with the run's garbage."""

def mirrored_device(target: str, /) -> MirroredDevice: ...
def tensor_map(
    address: int,
    data_type: int,
    extents: Sequence[int],
    strides: Sequence[int],
    box: Sequence[int],
    swizzle: int,
    fills_nan: bool,
    /,
) -> bytes: ...
def verify_candidate(
    spec: Kernel,
    run: Callable[[CandidateCall], tuple[str, str] | None],
    options: VerifyOptions,
    assume: str,
    /,
) -> Result:
    """`run` returns the kind and the message of a finding, if it has one."""

def without_updates(spec: Kernel, first_input: int, /) -> Kernel: ...
def with_notes(result: Result, notes: Sequence[str], /) -> Result: ...
def inconclusive(result: Result, kind: str, message: str, /) -> Result: ...
def failed_result(spec: Kernel, on_gpu: bool, kind: str, message: str, /) -> Result: ...
