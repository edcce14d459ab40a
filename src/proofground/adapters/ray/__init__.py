"""An environment's rules on the actors of a Ray cluster."""

from proofground.adapters.ray.pool import RayPool

__all__ = ["RayPool"]
