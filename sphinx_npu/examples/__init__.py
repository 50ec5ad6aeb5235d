"""Compile the whole programs on pages, and run them on a stand-in for the ACL runtime."""
