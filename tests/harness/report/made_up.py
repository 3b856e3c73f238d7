"""Results in the shape of the stages that need a GPU. Every figure here is made up."""

from typing import Any

from tests.harness.report.report_case import Json, findings, result


def timed(kernel: str, size: int, gb_per_s: float, **keys: Any) -> Json:
    us, floor = size / gb_per_s / 1e3, 1.5 + size / 3250e3
    figures = {"bytes": size, "kernel_us": us, "gb_per_s": gb_per_s, "floor_us": floor}
    return result(kernel, "bench", efficiency=floor / us, noise=0.004, **figures, **keys)


def state(n: int, dtype: str) -> Json:
    axes = [
        {"name": "T", "kind": "dtype", "value": dtype},
        {"name": "n", "kind": "pow2", "value": n},
    ]
    return {"state": f"T={dtype} n={n}", "axes": axes}


def bench() -> list[Json]:
    rates = [(1 << 20, "f16", 500), (1 << 28, "f16", 2000), (1 << 24, "f16", 1000)]
    rates += [(1 << 24, "f32", 2500), (1 << 28, "f32", 3000)]
    illegal = findings("skipped_state", "too small")
    return [
        *(timed("copy", n, rate, **state(n, dtype)) for n, dtype, rate in rates),
        result("copy", "bench", "skipped", findings=illegal, **state(1 << 20, "f32")),
    ]


def compare() -> list[Json]:
    def row(verdict: str, status: str, change: float) -> Json:
        interval = {"change": change, "change_low": change - 0.005, "change_high": change + 0.005}
        times = {"old_us": 100, "new_us": 100 * (1 + change), "threshold": 0.01}
        return result(verdict, "compare", status, verdict=verdict, **interval, **times)

    return [row("faster", "pass", -0.04), row("same", "pass", 0), row("slower", "fail", 0.03)]


def tune() -> list[Json]:
    trials: list[Json] = [
        {"settings": f"unroll={i}", "seconds": i, "outcome": "right", "span_us": us}
        for i, us in enumerate([100, 110, 90, 900, 95, 80])
    ]
    trials[-1]["finalist"] = True
    trials.append({"settings": "threads=7", "seconds": 2.5, "outcome": "mismatch", "message": "no"})
    times = {"span_us": 80, "default_span_us": 100, "speedup": 1.25}
    return [result("sum", "tune", settings="unroll=5", trials=trials, **times)]


def profile(samples: int = 40) -> list[Json]:
    """The sampled one loses its third quarter, and has one spike, in the middle of its first."""
    ranges = [
        {"name": "add", "metrics": {"dadd": 50000, "waves": 7}, "instances": {"waves": {"se0": 3}}},
        {"name": "sub", "metrics": {"dadd": 1234567}},
    ]
    diagnosis = {"limit": "uncoalesced", "summary": "it wastes sectors", "sector_efficiency": 0.125}
    records = [
        {
            "start_us": 500 + i,
            "end_us": 501 + i,
            "metrics": {"dram": 100 if i == samples // 8 else 9},
        }
        for i in range(samples)
        if 4 * i // samples != 2
    ]
    kernels = [{"name": "add", "start_us": 500, "end_us": 500 + samples // 4}]
    sampled = {"samples": records, "kernels": kernels, "totals": {"dram": 4321}, "interval_us": 1}
    return [
        result("pair", "profile", ranges=ranges, diagnosis=diagnosis, emulated=True),
        result("add", "profile", overflowed=True, **sampled),
    ]


def health() -> list[Json]:
    limit = {"model": "h100", "limit_gb_per_s": 3000, "limit_source": "measured"}
    slow = findings("slow", "under the limit")
    return [
        result("read", "health", gpu=0, gb_per_s=3150, **limit),
        result("read", "health", "fail", gpu=1, gb_per_s=1500, findings=slow, **limit),
        result("all_to_all", "health", "skipped", findings=findings("alone", "one GPU")),
    ]


def every_stage() -> list[Json]:
    race = {
        "findings": findings("race", "at k.cu:2, called from line 3"),
        "excerpts": [{"file": "k.cu", "first_line": 1, "text": "a\nb\nc\n"}],
        "notes": [{"message": "a note"}],
        "families": [{"name": "random"}],
        "repeat": "kernwright verify",
    }
    return [
        *(bench() + compare() + tune() + profile() + health()),
        result("k", "verify", "fail", **race),
        result("k", "verify", worst_error_ratio=0.5),
        result("k", "golden", "fail", diff="@@ -1 +1 @@\n-a\n+b\n", target="sm_90"),
        result("k", "compile", kernels=[{"name": "k", "registers": 32, "spill_bytes": 8}]),
        result("k", "later", watts=700, nested={"list": [1, [2], None]}, nothing=None),
    ]
