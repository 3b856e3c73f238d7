"""Tells the library where pip has put NVIDIA's compilers."""

import os
from importlib.util import find_spec


def announce() -> None:
    """Through the environment, which the worker and the command line inherit."""
    nvidia = find_spec("nvidia")
    folders = nvidia.submodule_search_locations if nvidia else None
    os.environ["KW_NVIDIA_WHEELS"] = os.pathsep.join(map(os.path.abspath, folders or ()))
