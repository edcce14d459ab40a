"""A wiki read through its MediaWiki Action API, page by page, and kept on disk."""

from proofground.envs.wiki.live.wiki import LiveWiki

__all__ = ["LiveWiki"]
