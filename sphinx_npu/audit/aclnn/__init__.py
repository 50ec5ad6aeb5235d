"""Operator pages as people wrote them: read, and held to headers, themselves and kernels."""
