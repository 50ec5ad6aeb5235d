"""Pages of C, C++ and Python APIs, held to the repository's headers and modules."""
