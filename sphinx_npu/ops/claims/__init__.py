"""Check the claims of `npu:op` and `npu:precision` against a kernel."""
