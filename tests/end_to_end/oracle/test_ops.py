"""Compares `run` with NumPy and ml_dtypes, so that the reference is not its own judge.

KW_ORACLE_DEVICE=cuda tries every dtype on that device too.
"""

import os
import subprocess
import warnings
from typing import Any

import ml_dtypes
import numpy as np
from tests.end_to_end.oracle.inputs import is_float, make_inputs
from tests.end_to_end.oracle.meanings import MEANINGS, Case
from tests.support.dtypes import DTYPES, Array, declare, load
from tests.support.tool import ROOT, ToolTest

# The largest budget of a function in docs/bounds.md, for CUDA.
DEVICE_ULPS = 4


def registry() -> dict[str, list[str]]:
    program = os.environ.get("KW_LIST_OPS", ROOT / "build/bin/list_ops")
    lines = subprocess.check_output([program], text=True).splitlines()
    return {op: dtypes for op, *dtypes in map(str.split, lines)}


def ulp(size: Array, dtype: Any) -> Array:
    info = ml_dtypes.finfo(dtype)
    exponent = np.frexp(np.maximum(size, float(info.smallest_normal)))[1]
    return np.ldexp(np.longdouble(float(info.eps)), exponent - 1)


def matches(got: Array, case: Case, function_ulps: int) -> Array:
    if not is_float(got.dtype):
        return got == case.wanted
    dtype, wanted = got.dtype, np.asarray(case.wanted)
    nearest = (wanted if wanted.dtype == dtype else wanted.astype(float).astype(dtype)).astype(
        float
    )
    got = got.astype(float)
    same = (got == nearest) | (np.isnan(got) & np.isnan(nearest))
    if case.rounds_to is None:
        return same & (
            (np.signbit(got) == np.signbit(nearest)) | (got != 0) | (not case.signed_zeros)
        )
    computed_in = np.float64 if dtype == np.float64 else np.float32
    slack = (case.roundings + function_ulps) * ulp(np.maximum(abs(wanted), case.scale), computed_in)
    return same | (abs(got - wanted) <= ulp(abs(wanted), dtype) / 2 + slack)


class OracleTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(np.errstate(all="ignore"))
        self.enterContext(warnings.catch_warnings(action="ignore", category=RuntimeWarning))
        self.registry = registry()

    def compare(self, name: str, device: str) -> None:
        inputs = make_inputs(DTYPES[name])
        ops = [op for op, dtypes in self.registry.items() if name in dtypes]
        cases = [case for op in ops for case in MEANINGS[op](op, inputs)]
        for key, array in vars(inputs).items():
            np.save(self.folder / key, array)
        signature = ", ".join(declare(key, array) for key, array in vars(inputs).items())
        body = "".join(f"y{i} = {case.expression}\n" for i, case in enumerate(cases))
        outputs = ", ".join(f"y{i}" for i in range(len(cases)))
        self.write("k.kw", f"kernel k({signature}) {{\n{body}return {outputs}\n}}\n")
        self.expect(f"run k.kw --inputs . --outputs out --device {device}", 0)

        for i, case in enumerate(cases):
            with self.subTest(case.expression, dtype=name, device=device):
                dtype = case.wanted.dtype if case.rounds_to is None else case.rounds_to
                got = load(self.folder / f"out/y{i}.npy", dtype)
                self.assertEqual((got.dtype, got.shape), (dtype, case.wanted.shape))
                self.assertTrue(np.any(case.agrees))
                right = matches(got, case, 1 if device == "reference" else DEVICE_ULPS)
                if (wrong := np.flatnonzero(~right & case.agrees)[:5]).size:
                    self.fail(f"at {wrong}: {got.flat[wrong]}, not {case.wanted.flat[wrong]}")

    def test_every_op_and_dtype_has_an_entry(self) -> None:
        self.assertCountEqual(self.registry, MEANINGS)
        self.assertCountEqual(self.registry["cast"], DTYPES)
        self.assertTrue(all(self.registry.values()))

    def test_the_reference(self) -> None:
        for name in DTYPES:
            self.compare(name, "reference")

    def test_generated_code(self) -> None:
        device = os.environ.get("KW_ORACLE_DEVICE")
        for name in DTYPES if device else ["i8", "bf16", "f32"]:
            self.compare(name, device or "emulator")
