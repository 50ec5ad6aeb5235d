"""Judge the claims of `npu:op`, and give the fields of generated entries."""
