"""Lists of operators and functions, against those that exist."""
