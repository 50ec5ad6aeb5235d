"""C and C++: aclnn prototypes and their headers, and the evaluator."""
