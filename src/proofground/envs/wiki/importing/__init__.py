"""Graphs from Wikimedia's dumps, edge lists and SQLite files."""
