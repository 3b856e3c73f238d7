"""The command line, as `python -m kernwright` and as the script `kernwright`."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from kernwright import _native


def main() -> NoReturn:
    tool = Path(_native.library_folder()).resolve().parent / "bin" / "kernwright"
    # Python ignores these, and a program that replaces it would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(tool, ["kernwright", *sys.argv[1:]])


if __name__ == "__main__":
    main()
