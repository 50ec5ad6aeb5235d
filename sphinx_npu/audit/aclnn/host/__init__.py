"""Check pages against their operator's own code."""
