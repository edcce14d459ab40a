"""What the sandbox's own processes run. It imports the standard library and itself, no more."""
