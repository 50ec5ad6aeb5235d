"""What a repository's code says: its declarations, and what its host code accepts."""
