"""Read the declarations of C and C++, and evaluate its functions."""
