"""Read operator pages, and check them against headers, host code, kernels and themselves."""
