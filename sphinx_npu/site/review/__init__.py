"""What `diff` reports: entries of like changes, as a Markdown summary or as an HTML file."""
