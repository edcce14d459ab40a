"""A race from one Wikipedia article to another."""
