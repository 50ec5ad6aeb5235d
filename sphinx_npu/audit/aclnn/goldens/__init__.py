"""A repository's own golden scripts, as a reference for its pages."""
