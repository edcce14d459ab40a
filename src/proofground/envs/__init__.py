"""The environments, and how they are found by name."""
