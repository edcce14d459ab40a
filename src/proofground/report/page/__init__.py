"""Runs as one HTML file that needs no server and no network."""

from proofground.report.page.document import write_page

__all__ = ["write_page"]
