"""What only a GPU shows: streams, CUDA graphs, the caller's allocator, and CuPy."""

from pathlib import Path

import pytest
import torch

import kernwright
from kernwright import Executable, InputError

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")

COUNT = 1 << 22
# A sum over so many elements needs a workspace.
BODY = """
kernel total(x: f32[n]) {
  doubled = x * 2
  whole = sum(x)
  return doubled, whole
}
"""
TOTAL = kernwright.parse(f"size n = {COUNT} range=[1, {COUNT + 1}]\n{BODY}")
SOME_MILLISECONDS = 20_000_000


@pytest.fixture(scope="module")
def total() -> Executable:
    return kernwright.compile(TOTAL)


def test_it_runs_on_the_current_stream(total: Executable) -> None:
    for start in (0, 1):
        x = torch.zeros(COUNT + start, device="cuda")[start:]
        total(x)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            torch.cuda._sleep(5 * SOME_MILLISECONDS)
            x.fill_(1)
            doubled, whole = total(x)
            assert not stream.query()
            assert whole.item() == COUNT and bool((doubled == 2).all())


def test_memory_comes_from_pytorch(total: Executable) -> None:
    x = torch.ones(COUNT, device="cuda")
    out = total(x)
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    total(x, out=out)
    assert torch.cuda.max_memory_allocated() > before == torch.cuda.memory_allocated()


def test_a_result_can_be_handed_to_another_stream(total: Executable) -> None:
    x, other = torch.ones(COUNT, device="cuda"), torch.cuda.Stream()
    doubled, _ = total(x)
    other.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(other):
        torch.cuda._sleep(SOME_MILLISECONDS)
        kept = doubled.clone()
    doubled.record_stream(other)
    del doubled
    total(x.zero_())
    torch.cuda.synchronize()
    assert bool((kept == 2).all())


def test_a_graph_replays_it_and_outlives_it() -> None:
    total = kernwright.compile(TOTAL)
    x = torch.zeros(COUNT, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        doubled, whole = total(x)
        # A misaligned input, of a size whose variant is not compiled yet.
        _, part = total(x[1:1001])
    del total
    kernwright.compile(TOTAL)
    for value in (1, 2):
        x.fill_(value)
        graph.replay()
        assert (whole.item(), part.item()) == (COUNT * value, 1000 * value)
        assert torch.equal(doubled, x * 2)


def test_the_emulator_refuses_gpu_memory() -> None:
    small = kernwright.parse("kernel small(x: f32[4]) {\n y = x + 1\n return y\n}")
    with pytest.raises(InputError, match="it is on cuda:0, but the kernel runs on the CPU"):
        kernwright.compile(small, "emulator")(torch.ones(4, device="cuda:0"))


def test_cupy(total: Executable) -> None:
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        for x in (cupy.ones(COUNT, "f4"), cupy.ones(2 * COUNT, "f4")[::-2]):
            doubled, whole = total(x)
            assert isinstance(doubled, cupy.ndarray) and whole.item() == COUNT
            out = cupy.zeros(COUNT + 1, "f4")
            total(x, out=(out[1:], None))
            assert out[0] == 0 and (out[1:] == 2).all()


def test_two_frameworks_in_one_call(total: Executable) -> None:
    cupy = pytest.importorskip("cupy")
    x, out = torch.zeros(COUNT, device="cuda"), cupy.zeros(COUNT, "f4")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(SOME_MILLISECONDS)
        total(x.fill_(1), out=(out, None))
        assert (out == 2).all()


def test_jax_with_a_workspace(total: Executable) -> None:
    jax = pytest.importorskip("jax")
    doubled, whole = total(jax.numpy.ones(COUNT) * 3)
    assert whole == 3 * COUNT and (doubled == 6).all()


def test_bench_and_tune(tmp_path: Path) -> None:
    timed = kernwright.bench(TOTAL)
    assert timed.passed and timed.kernel_us > 0 and 0 < timed.efficiency < 1.5, timed
    database = tmp_path / "tuning.kwdb"
    tuned = kernwright.tune(TOTAL.at([1 << 16]), database, budget=0.5, quick=True)
    assert tuned.passed and tuned.kernel_us > 0 and tuned.speedup >= 1, tuned
    assert [path.name for path in tmp_path.iterdir() if "journal" in path.name] == []
    assert "total" in database.read_text()
    _, whole = kernwright.compile(TOTAL, database=database)(torch.ones(1 << 16, device="cuda"))
    assert whole.item() == 1 << 16


def test_bench_times_all_that_a_candidate_enqueues(total: Executable) -> None:
    def wasteful(x: torch.Tensor) -> object:
        torch.cuda._sleep(1_000_000)
        return total(x)

    fixed = kernwright.parse(f"param n = {COUNT}\n{BODY}")
    with torch.cuda.stream(torch.cuda.Stream()):
        plain, slow = (kernwright.bench(fixed, candidate) for candidate in (total, wasteful))
    assert plain.passed and slow.passed, (plain, slow)
    assert 0 < plain.kernel_us < slow.kernel_us
