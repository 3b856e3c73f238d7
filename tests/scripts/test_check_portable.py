import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from check_portable import is_too_new, package_faults


class Portability(unittest.TestCase):
    def faults(self, *flags: str, with_helper: bool = False) -> list[str]:
        """Of a package with one library, which may link to libhelper.so."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "package").mkdir()
            (folder / "versions").write_text("GLIBC_2.99 { helper; };")
            (folder / "helper.c").write_text("void helper(void) {}")
            (folder / "ours.c").write_text("void helper(void); void ours(void) { helper(); }")
            for words in (
                ["helper.c", "-Wl,--version-script=versions", "-o", "libhelper.so"],
                ["ours.c", "-L.", *flags, "-o", "package/libours.so"],
            ):
                command = ["cc", "-shared", "-fPIC", "-nostdlib", *words]
                subprocess.run(command, cwd=folder, check=True)
            if with_helper:
                shutil.copy(folder / "libhelper.so", folder / "package")
            archive = shutil.make_archive(str(folder / "package"), "gztar", folder / "package")
            return package_faults(Path(archive))

    def test_a_library_from_elsewhere_and_a_new_version_are_named(self) -> None:
        version = "libours.so needs GLIBC_2.99"
        self.assertEqual(self.faults("-lhelper"), ["libours.so needs libhelper.so", version])
        self.assertEqual(self.faults("-lhelper", with_helper=True), [version])

    def test_only_its_own_folders_may_be_searched(self) -> None:
        self.assertIn("libours.so searches '/opt/x'", self.faults("-Wl,-rpath,$ORIGIN:/opt/x"))
        self.assertNotIn("$ORIGIN", str(self.faults("-Wl,-rpath,$ORIGIN/lib")))

    def test_versions_compare_as_numbers(self) -> None:
        versions = ["GLIBC_2.3", "GLIBC_2.28", "GLIBC_2.29", "GLIBCXX_3.4.9", "GLIBC_ABI_DT_RELR"]
        self.assertEqual(list(filter(is_too_new, versions)), ["GLIBC_2.29", "GLIBC_ABI_DT_RELR"])
