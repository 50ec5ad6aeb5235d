"""What the pages say of operators and APIs, compared with the source and the kernels."""
