"""Reading kernels, and what they say of themselves."""

import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import kernwright
from kernwright import InputError

TWO = """
param T = f32
param width = 8
size rows = 4 range=[1, 100]
kernel scale(x: T[rows, width] strides=[16, 1] offset=4, by: T) { y = x * by; return y }
kernel decay(p: f32[3]) { p = p / 2; return p into p }
""".replace(";", "\n")


def test_a_kernel_describes_its_signature() -> None:
    kernel = kernwright.parse(TWO, "scale", T=numpy.float16, width=6, rows=5)
    x, by = kernel.inputs
    assert (x.name, x.dtype, x.shape, x.strides, x.offset) == ("x", "f16", (5, 6), (16, 1), 4)
    assert (x.by_value, by.by_value) == (False, True)
    assert [(size.name, size.value, size.highest) for size in kernel.sizes] == [("rows", 5, 99)]
    assert kernel.at([7]).outputs[0].shape == (7, 6)
    assert kernel.outputs[0].into is None
    assert kernwright.parse(TWO, name="decay").outputs[0].into == 0


def test_its_text_reads_back() -> None:
    kernel = kernwright.parse(TWO, "scale")
    assert str(kernwright.parse(str(kernel))) == str(kernel)


def test_a_file_with_several_kernels_needs_a_name(tmp_path: Path) -> None:
    path = tmp_path / "two.kw"
    path.write_text(TWO)
    assert list(kernwright.load_all(path)) == ["scale", "decay"]
    assert kernwright.load(path, "decay").name == "decay"
    with pytest.raises(InputError, match=r"two\.kw has several kernels; name one of scale, decay"):
        kernwright.load(path)
    with pytest.raises(InputError, match="has no kernel 'scal'"):
        kernwright.load(path, "scal")


def test_mistakes_are_named(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="frobnicate"):
        kernwright.parse("kernel k(x: f32[4]) {\n y = frobnicate(x)\n return y\n}")
    with pytest.raises(InputError, match="height"):
        kernwright.parse(TWO, "scale", height=3)
    with pytest.raises(kernwright.Error, match=r"absent\.kw"):
        kernwright.load(tmp_path / "absent.kw")
    with pytest.raises(InputError, match="a specification is a Kernel"):
        kernwright.compile(TWO)  # type: ignore[arg-type]


def test_importing_loads_no_framework() -> None:
    code = "from kernwright import compile; import sys; print({'torch', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
