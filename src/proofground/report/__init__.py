"""Runs and episodes, laid out for people."""
