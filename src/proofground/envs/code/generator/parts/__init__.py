"""Rules about one value and steps over a list, which any shape can use."""
