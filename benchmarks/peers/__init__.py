"""Times Kernwright beside PyTorch, torch.compile, XLA and CuPy on benchmarks/workloads.kw."""
