"""Hold pages to their operator's own code."""
