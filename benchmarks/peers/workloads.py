"""The workloads' names and inputs, read from the file that Kernwright itself is timed on."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKLOAD_FILE = ROOT / "benchmarks" / "workloads.kw"

SIGNATURE = re.compile(r"^kernel (\w+)\(([^)]*)\)", re.MULTILINE)
TENSOR = re.compile(r"(\w+)\[([^]]*)\]")

# The reduced axes of the plain sums, which every peer spells alike.
SUM_AXES: dict[str, tuple[int, ...]] = {
    "sum_nhwc": (0, 1, 2),
    "sum_6d_023": (0, 2, 3),
    "sum_6d_135": (1, 3, 5),
    "sum_nchw_small": (0, 2, 3),
    "sum_mid_axis": (1,),
    "sum_rows_256": (1,),
    "sum_rows_33": (1,),
    "sum_rows_2560": (2, 3),
    "sum_rows_330": (2, 3),
    "sum_few_rows": (1, 2),
    "sum_all": (0,),
    "sum_rows_bf16": (1,),
    "sum_cols_bf16": (0,),
    "sum_inner_3": (1,),
    "sum_outer_3": (0,),
    "sum_odd_f16": (1,),
}


@dataclass(frozen=True)
class Input:
    dtype: str
    shape: tuple[int, ...]


def read_workloads() -> dict[str, list[Input]]:
    return {
        name: [
            Input(dtype, tuple(map(int, extents.split(","))))
            for dtype, extents in TENSOR.findall(arguments)
        ]
        for name, arguments in SIGNATURE.findall(WORKLOAD_FILE.read_text(encoding="utf-8"))
    }
