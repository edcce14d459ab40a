"""Coding tasks without end, each composed from typed parts and made from its index alone."""

from proofground.envs.code.generator.tasks import make_task

__all__ = ["make_task"]
