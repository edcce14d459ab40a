"""A model behind an OpenAI-compatible HTTP API."""

from proofground.models.endpoint.client import Endpoint

__all__ = ["Endpoint"]
