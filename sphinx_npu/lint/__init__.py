"""The checks that need no build, and what decides which findings are shown."""
