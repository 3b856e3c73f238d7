"""Compares `kernwright verify` with allclose and compute-sanitizer. See docs/corpus.md."""
