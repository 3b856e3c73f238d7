"""Verifying a function of tensors. The harness asks for each run, and this translates it."""
