"""The built-in reference kernels. Every module here is loaded."""
