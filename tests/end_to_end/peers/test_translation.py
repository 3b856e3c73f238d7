"""From a .kw file to a peer's function. benchmarks/check_peers.py checks the frameworks' ops."""

import math
import os
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from peers.functions import build_function, function_source
from peers.kernels import Input, parse_kernel
from peers.workloads import ROOT, read_workloads

TOOL = os.environ["KW_TOOL"]
EVERY_OP = str(Path(__file__).with_name("every_op.kw"))
MATRIX = SimpleNamespace(ndim=2)
RESULT_OPS: dict[str, Any] = {
    "contiguous": lambda y: y,
    "copy": lambda y: ("copy", y),
    "store": lambda x, y: (x, y),
}


def text_of(signature: str, *body: str) -> str:
    return "\n  ".join([f"kernel k({signature}) {{", *body]) + "\n}\n"


def call(text: str, *inputs: Any, **ops: Any) -> Any:
    return build_function(parse_kernel(text), "Toy", RESULT_OPS | ops, {"f32": float})(*inputs)


def source(signature: str, *body: str) -> str:
    return function_source(parse_kernel(text_of(signature, *body)), {})


class ReadingTest(unittest.TestCase):
    def test_reads_all_that_the_tool_prints(self) -> None:
        files = [
            EVERY_OP,
            *map(str, ROOT.glob("benchmarks/*.kw")),
            *map(str, ROOT.glob("examples/*.kw")),
        ]
        workloads = read_workloads(TOOL, files)
        self.assertGreater(len(workloads), 60)
        for name, workload in workloads.items():
            with self.subTest(name):
                kernel = parse_kernel(workload.text)
                self.assertEqual(len(kernel.steps), workload.text.split("\n}")[0].count("\n  ") - 1)
                compile(function_source(kernel, {}), name, "exec")

    def test_fills_in_params_and_tells_namesakes_apart(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = [str(folder / name) for name in ("a.kw", "b.kw")]
        for file in files:
            Path(file).write_text("param n = 2\n" + text_of("x: f32[3 * n]", "y = -x", "return y"))
        workloads = read_workloads(TOOL, files, "n=5")
        self.assertEqual(list(workloads), [f"{file}:k" for file in files])
        self.assertEqual(parse_kernel(workloads[f"{files[0]}:k"].text).inputs[0].shape, [15])

    def test_reads_layouts_contracts_and_numbers_by_value(self) -> None:
        x = "x: f32[4, 6] strides=[0, 2] offset=3 range=[-inf, 0.5] also=[7.0] sorted"
        kernel = parse_kernel(text_of(f"{x}, i: u8[] unique align=16, lr: f32", "return x"))
        expected = [
            Input("v_x", "f32", [4, 6], {}, False, [0, 2], 3, [-math.inf, 0.5], [7], sorted=True),
            Input("v_i", "u8", [], {}, False, unique=True, align=16),
            Input("v_lr", "f32", [], {}, True),
        ]
        self.assertEqual(kernel.inputs, expected)

    def test_a_size_is_typical_unless_set_and_the_function_reads_it_from_a_shape(self) -> None:
        body = text_of("x: f32[2 * n + 1, n]", "y = full([], n - 1, f32)", "return y")
        text = "size n = 8 range=[1, 99]\n\n" + body
        self.assertEqual(parse_kernel(text).inputs[0].shape, [17, 8])
        self.assertEqual(parse_kernel(text, "T=f16,n=0x10").inputs[0].shape, [33, 16])
        x = SimpleNamespace(shape=[7, 3])
        self.assertEqual(call(text, x, full=lambda shape, value, dtype: dtype(value)), (2.0,))

    def test_refuses_python_that_is_not_the_language(self) -> None:
        for line in ("y = x.real", "y = x[0]", "y = x; z = x", "x + x", "y = lambda: x"):
            with self.assertRaisesRegex(ValueError, "cannot read"):
                parse_kernel(text_of("x: f32[]", line, "return y"))


class FunctionTest(unittest.TestCase):
    def test_names_are_neither_pythons_keywords_nor_ops(self) -> None:
        body = (
            "max = max(in, axis=[0], keepdims=false)",
            "None = max * -1e-05",
            "if = None > -inf",
        )
        text = text_of("in: f32[2]", *body, "return None, if")
        self.assertEqual(call(text, MATRIX, max=lambda x, axis, keepdims: x.ndim), (-2e-5, True))

    def test_an_op_as_it_was_written_gets_defaults_and_plain_axes(self) -> None:
        body = (
            "a = var(x)",
            "b = sum(x, axis=-1)",
            "c = concat([x, x], axis=-2)",
            "return a, b, c",
        )
        text = text_of("x: f32[2, 2]", *body).replace(") {", ") batch_invariant {")
        ops = dict.fromkeys(("var", "sum", "concat"), lambda x, **keywords: keywords)
        expected = (
            {"axis": [0, 1], "keepdims": False, "correction": 0},
            {"axis": [1], "keepdims": False},
            {"axis": 0},
        )
        self.assertEqual(call(text, MATRIX, **ops), expected)

    def test_an_op_that_the_peer_lacks_is_named(self) -> None:
        with self.assertRaisesRegex(NotImplementedError, "Toy has no op 'erf'"):
            call(text_of("x: f32[]", "y = erf(x)", "return y"), 1)

    def test_a_view_of_an_input_is_copied(self) -> None:
        text = text_of("x: f32[]", "y = reshape(x, [1])", "z = y + y", "return y, z")
        self.assertEqual(call(text, 3, reshape=lambda x, shape: x), (("copy", 3), 6))

    def test_results_go_into_the_inputs_whose_names_they_took(self) -> None:
        body = ("t0 = p + q", "old0 = p", "p = t0", "q = old0", "return q into q, p into p")
        text = text_of("p: f32[], q: f32[]", *body)
        self.assertEqual(call(text, 1, 10), ((10, ("copy", 1)), (1, 11)))
        self.assertEqual(parse_kernel(text).written_inputs(), {0: 1, 1: 0})

    def test_a_scatter_is_in_place_only_if_nothing_else_reads_its_table(self) -> None:
        signature = "x: f32[9], i: i64[2], v: f32[2]"
        scatter = "y = index_set(x, i, v, axis=0)"
        self.assertIn("in_place=True", source(signature, scatter, "return y into x"))
        self.assertIn("in_place=True", source(signature, scatter, "x = y", "return x into x"))
        for rest in (["return y"], ["z = -x", "return y into x, z"], ["return y into x, x"]):
            self.assertNotIn("in_place", source(signature, scatter, *rest))

    def test_indices_are_trusted_as_far_as_their_contract_goes(self) -> None:
        def gather(contract: str, step: str) -> str:
            signature = f"x: f32[9], i: i64[2] {contract}"
            return source(signature, f"j = {step}", "y = take(x, j, axis=0)", "return y")

        self.assertIn("bounds=(0, 9)", gather("range=[0, 9]", "reshape(i, [2, 1])"))
        self.assertNotIn("bounds", gather("range=[0, 9] also=[-100]", "reshape(i, [2, 1])"))
        self.assertNotIn("bounds", gather("range=[0, 9]", "i + 1"))

    def test_a_mean_and_a_variance_of_the_same_elements_are_one_call(self) -> None:
        body = (
            "m = mean(x, axis=[0], keepdims=true)",
            "other = mean(x, axis=[1], keepdims=true)",
            "d = 10 - m",
            "v = var(x, axis=[0], keepdims=true, correction=1.0)",
        )
        results = call(
            text_of("x: f32[2, 2]", *body, "return d, v, other"),
            MATRIX,
            mean=lambda x, axis, keepdims: axis,
            var_mean=lambda x, axis, keepdims, correction: (correction, 4),
        )
        self.assertEqual(results, (6, 1.0, [1]))
