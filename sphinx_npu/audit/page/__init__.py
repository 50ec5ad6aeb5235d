"""What a page says of its APIs. It depends on the page alone, so it is kept by content."""
