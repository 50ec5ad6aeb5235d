"""The files and the flags of scripts that a page mentions."""
