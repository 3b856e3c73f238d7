"""Files as editors, NumPy, ml_dtypes and safetensors really write them."""

from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from tests.support.dtypes import DTYPES, Array, declare, load
from tests.support.tool import ToolTest, kernel

RUN = "run k.kw --device reference"


def tensors() -> dict[str, Array]:
    """Each dtype in each odd shape."""
    return {
        f"{name}_{i}": (np.arange(1, 1 + np.prod(shape)) % 7).astype(dtype).reshape(shape)
        for name, dtype in DTYPES.items()
        for i, shape in enumerate([(2, 3, 4), (), (0,), (3, 0)])
    }


class FilesTest(ToolTest):
    def write_copying_kernel(self, arrays: dict[str, Array]) -> None:
        inputs = ", ".join(declare(name, array) for name, array in arrays.items())
        self.write("k.kw", f"kernel k({inputs}) {{\n  return {', '.join(arrays)}\n}}\n")

    def test_npy_of_each_version_order_and_endianness(self) -> None:
        arrays = tensors()
        self.write_copying_kernel(arrays)
        for version, order, ends in [(1, "C", "<"), (2, "F", "<"), (3, "C", ">"), (1, "F", ">")]:
            for name, array in arrays.items():
                bits = array.view(f"u{array.itemsize}").astype(f"{ends}u{array.itemsize}", order)
                with (self.folder / f"{name}.npy").open("wb") as file:
                    stored = bits.view(array.dtype.newbyteorder(ends))
                    np.lib.format.write_array(file, stored, (version, 0))
            self.expect(f"{RUN} --inputs . --outputs out", 0)
            for name, array in arrays.items():
                got = load(self.folder / f"out/{name}.npy", array.dtype)
                self.assertEqual(
                    (got.dtype, got.shape, got.tobytes()),
                    (array.dtype, array.shape, array.tobytes()),
                    (name, version, order, ends),
                )
        self.expect(f"{RUN} --inputs out --outputs again", 0)

    def test_safetensors_both_ways(self) -> None:
        def contents(name: str) -> dict[str, Any]:
            return dict(safetensors.deserialize((self.folder / name).read_bytes()))

        arrays = tensors()
        self.write_copying_kernel(arrays)
        others = {"model.layers.0.größe": np.ones(3, np.complex64)}
        safetensors.numpy.save_file(
            arrays | others, self.folder / "in.safetensors", metadata={"format": "pt"}
        )
        self.expect(f"{RUN} --inputs in.safetensors --outputs out.safetensors", 0)
        given = contents("in.safetensors")
        self.assertEqual(contents("out.safetensors"), {name: given[name] for name in arrays})

    def test_one_fp8_is_not_taken_for_the_other(self) -> None:
        for declared, saved in [("f8e5m2", "f8e4m3"), ("f8e4m3", "f8e5m2")]:
            self.write("k.kw", kernel(f"x: {declared}[2]", "cast(x, f32)"))
            np.save(self.folder / "x", np.ones(2, DTYPES[saved]))
            message = f"'x' must be {declared}[2], but the file holds {saved}[2]"
            self.expect(f"{RUN} --inputs . --outputs out", 2, message)

    def test_other_files_are_named_for_what_they_are(self) -> None:
        self.write("k.kw", kernel("x: f64[2]", "-x"))
        np.save(self.folder / "x", np.ones(2))
        np.savez(self.folder / "all", x=np.ones(2))
        self.write("lfs.safetensors", "version https://git-lfs.github.com/spec/v1\nsize 9\n")
        for path, message in [
            ("x.npy", "a folder of NAME.npy"),
            ("all.npz", "a folder of NAME.npy"),
            ("lfs.safetensors", "git lfs pull"),
        ]:
            self.expect(f"{RUN} --outputs out --inputs {path}", 2, path, message)

    def test_paths_with_spaces_and_accents(self) -> None:
        place = "Mes données (2) 'à' $HOME"
        self.write(f"{place}/négatif.kw", "\ufeff" + kernel("x: float32[2]", "-x  # é\r"))
        np.save(self.folder / place / "x", np.array([1, 2], np.float32))
        for variable in ("KW_CACHE_DIR", "TMPDIR"):
            self.environment[variable] = str(self.folder / place)
        self.environment["LC_ALL"] = "C"
        flags = ["--device=emulator", "--inputs", place, "--outputs", f"{place}/résultats"]
        self.finish(self.start("run", f"{place}/négatif.kw", *flags), 0)
        self.assertEqual(np.load(self.folder / place / "résultats/y.npy").tolist(), [-1, -2])
