"""The names and calls in a page's Python examples and prose, held to the repository's modules."""
