"""C and C++ declarations: read, found among the headers, and compared."""
