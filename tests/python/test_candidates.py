"""`verify(spec, candidate)` on the emulator."""

import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import kernwright

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402
from triton.language.extra import libdevice  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

from triton_kernels import double, double_into, double_kernel, line_of, sum_kernel  # noqa: E402

Function = Callable[..., Any]


def spec(inputs: str, *lines: str, head: str = "") -> kernwright.Kernel:
    return kernwright.parse(f"{head}\nkernel k({inputs}) {{\n" + "\n".join(lines) + "\n}")


DOUBLE = spec("x: f32[300]", "y = 2 * x", "return y")
SUM = spec("x: f32[300]", "y = sum(x, axis=0)", "return y")


def verify(kernel: Any, candidate: Function, **options: Any) -> kernwright.Result:
    return kernwright.verify(kernel, candidate, device="emulator", **{"quick": True, **options})


def assert_finds(result: kernwright.Result, kind: str, *words: str) -> None:
    assert result.status == "fail", result
    messages = "\n".join(each.message for each in result.findings if each.kind == kind)
    assert messages and all(word in messages for word in words), result


def test_a_right_kernel_passes_and_leaves_nothing_patched() -> None:
    def state() -> tuple[object, ...]:
        return (
            triton.runtime.driver._active,
            triton.runtime.Autotuner.run,
            dict(vars(torch.cuda)),
            signal.getsignal(signal.SIGRTMAX),
            torch.empty(1).device,
        )

    before = state()
    result = verify(DOUBLE, double, quick=False)
    assert result.passed and result.ran_on == "emulator", result
    assert "launched none" not in str(result)
    assert not verify(DOUBLE, lambda x: 1 / 0)
    assert state() == before


def test_a_wrapper_sees_a_gpu() -> None:
    def wrapper(x: Any) -> Any:
        assert x.is_cuda and x.device == torch.device("cuda", torch.cuda.current_device())
        assert torch.cuda.get_device_capability(x.device) == (8, 0)
        assert torch.cuda.get_device_properties(x.device).multi_processor_count == 108
        assert not x.cpu().is_cuda
        x.cpu().zero_()
        with torch.cuda.device(x.device), torch.cuda.stream(torch.cuda.Stream()):
            half = torch.full((300,), 0.5).to("cuda") * x
            y = double_into(half, torch.empty(300, device="cuda"))
            return double_into(y, torch.zeros(300).cuda())

    assert verify(DOUBLE, wrapper, target="a100")


def test_a_tensor_with_no_device_is_refused_as_on_a_gpu() -> None:
    result = verify(DOUBLE, lambda x: double_into(x, torch.empty(300)))
    assert_finds(result, "fault", "'y' is not on the emulated GPU")


@pytest.mark.parametrize("make", [lambda x: x.new_empty(299), lambda x: x[1:] + 1])
def test_an_overrun_of_the_wrappers_own_tensor_names_the_line(make: Function) -> None:
    def wrapper(x: Any) -> Any:
        double_into(x, make(x))
        return 2 * x

    result = verify(DOUBLE, wrapper)
    assert_finds(result, "out_of_bounds", "element 299 of 'y'", line_of("2 * tl.load"))
    assert line_of("2 * tl.load") + ": tl.store(y + index" in str(result)


def test_a_fault_that_the_wrapper_swallows_still_fails() -> None:
    def wrapper(x: Any) -> Any:
        try:
            return double_into(x, x.new_empty(301), 301)
        except Exception:
            return 2 * x

    assert_finds(verify(DOUBLE, wrapper), "out_of_bounds", "the input 'x'")


def test_a_launch_from_another_thread_is_refused() -> None:
    with ThreadPoolExecutor() as pool:
        result = verify(DOUBLE, lambda x: pool.submit(double, x).result())
    assert_finds(result, "fault", "from the calling thread")


def test_an_element_of_empty_that_is_not_written_fails() -> None:
    result = verify(DOUBLE, lambda x: double_into(x, torch.empty_like(x), 299))
    assert_finds(result, "unwritten", "y[299]")


def test_a_read_of_empty_fails_even_if_zeros_would_do() -> None:
    def wrapper(x: Any) -> Any:
        total = x.new_empty(())
        sum_kernel[(3,)](x, total, 300, ATOMIC=True, BLOCK=128)
        return total

    assert_finds(verify(SUM, wrapper), "uninitialized_read", line_of("atomic_add"), __file__)
    ignoring_nan = verify(DOUBLE, lambda x: 2 * x + torch.empty_like(x).nan_to_num(0))
    assert ignoring_nan.status == "fail"


def test_an_eager_write_of_the_garbages_own_bits_is_a_write() -> None:
    kernel = spec("x: i32[4]", "y = x * 0 - 1", "return y")
    assert verify(kernel, lambda x: torch.empty_like(x).fill_(-1))


@pytest.mark.parametrize("atomic", [True, False])
def test_a_race_fails(atomic: bool) -> None:
    def wrapper(x: Any) -> Any:
        total = x.new_zeros(())
        sum_kernel[(3,)](x, total, 300, ATOMIC=atomic, BLOCK=128)
        return total

    result = verify(SUM, wrapper)
    if atomic:
        assert result
    else:
        assert_finds(result, "race", line_of("# races"))


@pytest.mark.parametrize("change", [lambda x: double_into(x, x), lambda x: x.mul_(2)])
def test_an_input_may_change_only_if_the_specification_says_so(change: Function) -> None:
    assert_finds(verify(DOUBLE, change), "input_changed", "'x'")
    in_place = spec("x: f32[300]", "y = 2 * x", "return y into x")
    assert verify(in_place, change)
    assert verify(in_place, lambda x: [change(x), None][1])
    assert_finds(verify(in_place, double), "wrong_result", "must be left in the input 'x'")
    assert_finds(verify(in_place, lambda x: None), "mismatch")


def test_an_input_that_changes_only_on_some_values_fails() -> None:
    def wrapper(x: Any) -> Any:
        y = 2 * x
        x.masked_fill_(x.isinf(), 0)
        return y

    assert_finds(verify(DOUBLE, wrapper, quick=False), "input_changed")


@pytest.mark.parametrize(
    ("candidate", "words"),
    [
        (lambda x: 2 * x.double(), "must be f32[300], but the candidate returned f64[300]"),
        (lambda x: 2 * x[None], "returned f32[1, 300]"),
        (lambda x: None, "returned 0 value(s)"),
        (lambda x: (2 * x, x), "returned 2 value(s)"),
        (lambda x: 1.0, "must be a tensor, not float"),
    ],
)
def test_a_result_of_another_type_fails(candidate: Function, words: str) -> None:
    assert_finds(verify(DOUBLE, candidate), "wrong_result", words)


def test_an_exception_is_a_finding_and_an_interrupt_is_not() -> None:
    def raising(error: BaseException) -> Function:
        def candidate(x: Any) -> None:
            raise error

        return candidate

    assert_finds(verify(DOUBLE, raising(ValueError("odd"))), "fault", "ValueError: odd", __file__)
    assert_finds(verify(DOUBLE, raising(SystemExit(0))), "fault", "SystemExit")
    with pytest.raises(KeyboardInterrupt):
        verify(DOUBLE, raising(KeyboardInterrupt()))


def test_a_hang_fails_on_any_thread() -> None:
    def spin(x: Any) -> None:
        while True:
            time.sleep(0.01)

    results = [verify(DOUBLE, lambda x: time.sleep(60), timeout=0.05)]
    thread = threading.Thread(target=lambda: results.append(verify(DOUBLE, spin, timeout=0.05)))
    thread.start()
    thread.join()
    assert len(results) == 2
    for result in results:
        assert_finds(result, "timeout", __file__)


def test_strides_scalars_and_several_outputs() -> None:
    kernel = spec(
        "x: bf16[3, 5] strides=[1, 4] offset=2, scale: f32",
        "y = cast(x, f32) * scale",
        "z = x > 0",
        "return y, z",
    )

    def candidate(x: Any, scale: float) -> Any:
        assert x.stride() == (1, 4) and isinstance(scale, float)
        return {"y": x.float() * scale, "z": x > 0}

    result = verify(kernel, candidate)
    assert result.passed and "launched none" in str(result), result


def test_sizes_are_swept_and_a_failure_is_shrunk() -> None:
    sized = spec("x: f32[n]", "y = 2 * x", "return y", head="size n = 100 range=[1, 400]")
    assert "other sizes" in str(verify(sized, double, quick=False))

    def one_block(x: Any) -> Any:
        return double_into(x, torch.empty_like(x), min(x.numel(), 128))

    result = verify(sized, one_block)
    assert_finds(result, "unwritten")
    assert "with n=129, the smallest" in str(result)


def test_a_capped_grid_is_found_by_default() -> None:
    sized = spec("x: f32[n]", "y = 2 * x", "return y", head="size n = 100")

    def capped(x: Any) -> Any:
        return double_into(x, torch.empty_like(x), min(x.numel(), 40000))

    result = verify(sized, capped, quick=False)
    assert_finds(result, "unwritten")
    assert "with n=40001, the smallest" in str(result)
    assert "thorough=True goes further" in str(verify(sized, double))


def tuned(kernel: Any, blocks: list[int], **options: Any) -> Any:
    return triton.autotune([triton.Config({"BLOCK": b}) for b in blocks], [], **options)(kernel)


def test_every_config_of_an_autotuner_must_be_right() -> None:
    kernel = tuned(double_kernel, [128, 64])

    def wrapper(x: Any, grid: Any = lambda meta: (triton.cdiv(300, meta["BLOCK"]),)) -> Any:
        y = torch.empty_like(x)
        kernel[grid](x, y, 300)
        return y

    assert "each of the 2 configs" in str(verify(DOUBLE, wrapper))
    result = verify(DOUBLE, lambda x: wrapper(x, (3,)))
    assert_finds(result, "unwritten")
    assert "BLOCK: 64" in str(result)
    assert not kernel.cache


@pytest.mark.parametrize("reset", [["total"], None])
def test_an_autotuner_must_reset_what_its_kernel_adds_to(reset: list[str] | None) -> None:
    kernel = triton.heuristics({"ATOMIC": lambda _: True})(sum_kernel)
    kernel = tuned(kernel, [128, 512], reset_to_zero=reset)

    def wrapper(x: Any) -> Any:
        total = x.new_zeros(())
        kernel[lambda meta: (triton.cdiv(300, meta["BLOCK"]),)](x, total, 300)
        return total

    result = verify(SUM, wrapper)
    assert result.passed == bool(reset), result
    assert ("reset_to_zero" in str(result)) != bool(reset)


def test_a_backward_pass_and_a_custom_op_run_on_the_emulator() -> None:
    def doubled(x: torch.Tensor) -> torch.Tensor:  # type: ignore[name-defined]
        assert x.is_cuda
        return double_into(x, torch.empty(x.shape, device=x.device))

    class Double(torch.autograd.Function):  # type: ignore[name-defined,misc]
        forward = backward = staticmethod(lambda context, x: doubled(x))

    def gradient(x: Any) -> Any:
        leaf = torch.ones_like(x, requires_grad=True)
        Double.apply(leaf).backward(x)
        return leaf.grad

    assert verify(DOUBLE, gradient)
    library = torch.library.Library("kernwright_test", "DEF")
    library.define("double(Tensor x) -> Tensor")
    library.impl("double", doubled, "CUDA")
    assert verify(DOUBLE, torch.ops.kernwright_test.double)


@triton.jit
def tile_kernel(source, tables, scale, ROWS: tl.constexpr):  # type: ignore[no-untyped-def]
    y = tl.load(tables[0]).to(tl.pointer_type(tl.float32))
    target = tl.make_tensor_descriptor(y, [20, 32], [32, 1], [ROWS, 32])
    at = tl.program_id(0) * ROWS
    target.store([at, 0], libdevice.erf(source.load([at, 0]) * scale))


@pytest.mark.parametrize("target", ["h100", "a100"])
def test_descriptors_libdevice_and_a_table_of_pointers(target: str) -> None:
    def wrapper(x: Any) -> Any:
        triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
        y = torch.empty_like(x)
        table = torch.tensor([y.data_ptr()], device=x.device)
        tile_kernel[(3,)](TensorDescriptor.from_tensor(x, [8, 32]), (table,), 0.5, ROWS=8)
        return y

    assert verify(spec("x: f32[20, 32]", "y = erf(x * 0.5)", "return y"), wrapper, target=target)


@triton.jit
def matmul_kernel(a, b, c, depth):  # type: ignore[no-untyped-def]
    index, step = tl.arange(0, 64), tl.arange(0, 32)
    total = tl.zeros([64, 64], tl.float32)
    for k in range(0, depth, 32):
        left = tl.load(a + index[:, None] * depth + k + step)
        total = tl.dot(left, tl.load(b + (k + step[:, None]) * 64 + index), total)
    tl.store(c + index[:, None] * 64 + index, total)


def test_a_pipelined_matmul_passes() -> None:
    def matmul(a: Any, b: Any) -> Any:
        c = a.new_empty(64, 64)
        assert "wgmma" in matmul_kernel[(1,)](a, b, c, 96).asm["ptx"]
        return c

    assert verify(spec("a: f16[64, 96], b: f16[96, 64]", "c = matmul(a, b)", "return c"), matmul)


def test_assumptions_are_those_of_an_implement_block() -> None:
    def close(x: Any) -> Any:
        return 2.001 * x

    assert_finds(verify(DOUBLE, close), "mismatch")
    assert verify(DOUBLE, close, assume={"rtol": 1e-3, "accumulate": torch.float32})
    assert_finds(verify(DOUBLE, lambda x: 2.000002 * x), "mismatch", "assume rtol=1e-5")
    with pytest.raises(kernwright.InputError, match="rtol"):
        verify(DOUBLE, close, assume={"rtl": 1e-3})


def test_a_function_or_a_module_may_be_the_specification() -> None:
    x = torch.empty(3, 100)
    assert verify(lambda x: x + x, double, examples=x)
    norm = torch.nn.LayerNorm(100)
    torch.nn.init.normal_(norm.weight)
    assert verify(norm, norm, examples=[x])
    assert not verify(norm, torch.nn.LayerNorm(100), examples=[x])
    assert verify(norm, lambda x, w, b: torch.layer_norm(x, [100], w, b), examples=[x])
    result = verify(torch.nn.BatchNorm1d(100), torch.nn.BatchNorm1d(100), examples=x)
    assert result.passed and "not checked: the update of" in str(result), result
    with pytest.raises(kernwright.InputError, match="needs `examples`"):
        verify(torch.relu, double)


def test_a_function_may_return_only_one_of_the_inputs_that_it_updates() -> None:
    def step(weight: Any, momentum: Any, decay: float = 0.5) -> Any:
        return weight.sub_(momentum.mul_(decay))

    examples = torch.empty(9), torch.empty(9)
    assert verify(step, step, examples=examples)
    assert not verify(step, lambda w, m: w.sub_(m / 2), examples=examples)


def test_given_inputs_are_held() -> None:
    kernel = spec("x: f32[300], factor: f32", "y = factor * x", "return y")
    assert verify(kernel, lambda x, factor: double(x), inputs={"factor": 2})
    assert not verify(kernel, lambda x, factor: double(x))


def test_emulate_runs_launches_outside_of_verify() -> None:
    x = torch.arange(300.0)
    with kernwright.emulate():
        assert triton.runtime.driver.active.get_active_torch_device() == x.device
        assert verify(DOUBLE, double)
        assert torch.equal(double(x), 2 * x)
        with pytest.raises(kernwright.ExecutionError, match="out of bounds"):
            double_into(x, x.new_empty(299))
    assert not x.is_cuda


def test_a_compiled_function_cannot_pass_without_its_kernels() -> None:
    halve = torch.compile(lambda x: x * 0.5, fullgraph=True)
    result = verify(DOUBLE, lambda x: double(double(halve(x))))
    assert result.status == "inconclusive" and "torch.compile" in str(result), result
    assert verify(DOUBLE, halve).status == "fail"
    assert verify(DOUBLE, torch.compiler.disable(double))


def test_what_cannot_run_is_not_a_pass() -> None:
    assert verify(DOUBLE, double, target="gfx942").status == "inconclusive"
    assert kernwright.verify(DOUBLE, double, device="cuda:99").status == "skipped"


INDUCTOR_CODE = """
import torch
from torch._C import _cuda_getCurrentRawStream as get_raw_stream
from torch._inductor.async_compile import AsyncCompile

empty_strided_cuda = torch._C._dynamo.guards._empty_strided_cuda
kernel = AsyncCompile().triton("kernel", '''
import triton
import triton.language as tl
from torch._inductor.runtime import hints, triton_helpers, triton_heuristics
triton_helpers.set_driver_to_gpu()

@triton_heuristics.pointwise(
    size_hints={"x": 512},
    filename=__file__,
    triton_meta={
        "signature": {"x": "*fp32", "y": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"},
        "device": hints.DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, 1024, 32),
        "constants": {},
    },
    inductor_meta={"grid_type": "Grid1D", "kernel_name": "kernel"},
)
@triton.jit
def kernel(x, y, xnumel, XBLOCK: tl.constexpr):
    index = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)
    tl.store(y + index, 2 * tl.load(x + index, index < xnumel), index < xnumel)
''', device_str="cuda")

def call(args):
    with torch.cuda._DeviceGuard(0):
        y = empty_strided_cuda((300,), (1,), torch.float32)
        kernel.run(args[0], y, COUNT, stream=get_raw_stream(0))
    return (y,)
"""


@pytest.mark.parametrize("count", [300, 299])
def test_code_in_inductors_form(tmp_path: Path, count: int) -> None:
    from kernwright.triton_emulation.inductor import load_inductor_code

    path = tmp_path / "output_code.py"
    path.write_text(INDUCTOR_CODE.replace("COUNT", str(count)))
    result = verify(DOUBLE, load_inductor_code(path))
    if count == 300:
        assert result.passed and "configs of 'kernel'" in str(result), result
    else:
        assert_finds(result, "unwritten", "y[299]")
