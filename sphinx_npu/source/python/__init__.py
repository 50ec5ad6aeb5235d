"""Python definitions: read without importing, found by their names, and compared."""
