"""Times Kernwright beside PyTorch, torch.compile and XLA on the kernels of any .kw file."""
