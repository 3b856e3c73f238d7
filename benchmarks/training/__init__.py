"""Times a training step of model blocks under torch.compile, with our back end and Inductor."""
