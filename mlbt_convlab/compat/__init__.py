"""Getting ConvLab and its data, and the patches and shims that make it run."""
