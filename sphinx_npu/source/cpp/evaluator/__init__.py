"""Evaluate C++ on arguments that are known only in part. Nothing is compiled.

A `Run` follows one path. Where a condition is open it takes the likelier way, and `next_script`
leads a later run along the other.
"""

from __future__ import annotations

from sphinx_npu.source.cpp.evaluator import calls, statements  # noqa: F401  They register compilers.
