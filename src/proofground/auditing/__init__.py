"""What does this reward pay for? Checks of an environment, to run before training on it."""
