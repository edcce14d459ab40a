"""A transformers model in this process. Nothing imports torch until one is opened."""

from proofground.models.local.worker import DEFAULT_LOCAL_MODEL, LocalModel

__all__ = ["DEFAULT_LOCAL_MODEL", "LocalModel"]
