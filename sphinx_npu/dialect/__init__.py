"""Markdown as it is written for a git forge, read into docutils nodes."""
