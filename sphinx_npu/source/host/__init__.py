"""What an operator's own code accepts: the checks of its first phase, and its definition."""
