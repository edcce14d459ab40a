"""Python functions, graded by tests that the code never sees."""
