"""Running untrusted code: it gets inputs, and gives back plain data."""
