"""Read the claims of `npu:op` and `npu:precision`, and hold them to a kernel."""
