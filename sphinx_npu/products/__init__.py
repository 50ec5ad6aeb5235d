"""Products, the conditions that name them, and the one a build is for."""
