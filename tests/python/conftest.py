import os

# JAX would otherwise take most of a GPU's memory from the tests that follow.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
