"""Graphs from Wikimedia's dumps, edge lists and SQLite files."""

from proofground.envs.wiki.importing.files import import_graph

__all__ = ["import_graph"]
