"""What runs on each of the cluster's cores: an environment of its own, with its own sandbox."""

import socket
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from proofground.core.environment import Environment
from proofground.core.errors import ProofgroundError, UsageError
from proofground.core.version import __version__
from proofground.envs.registry import FILE_MODULE_PREFIX, find_environment
from proofground.runs.referee import Moves, Ruling, rule


@dataclass(frozen=True)
class Recipe:
    """How a node makes the driver's environment, and checks that it is the same."""

    kind: type[Environment] | str
    """The class, or the source of the file that it was loaded from."""
    arguments: dict[str, Any]
    identity: dict[str, Any]

    @classmethod
    def of(cls, env: Environment) -> Self:
        kind, module = type(env), sys.modules[type(env).__module__]
        from_file = module.__name__.startswith(FILE_MODULE_PREFIX) and module.__file__
        source = Path(from_file).read_text("utf-8") if from_file else None
        return cls(source or kind, env.arguments, _identity(env))

    def make(self) -> Environment:
        kind = self.kind
        if isinstance(kind, str):
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "environment.py")).write_text(kind, "utf-8")
                kind = find_environment(path)
        env = kind(**self.arguments)
        here = _identity(env)
        if other := [name for name, value in self.identity.items() if here.get(name) != value]:
            raise UsageError(f"its {other[0]} is not the driver's")
        return env


class Actor:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def check(self) -> None:
        self._env  # noqa: B018

    def rule(self, moves: Moves) -> Ruling:
        return rule(self._env, moves)

    @cached_property
    def _env(self) -> Environment:
        """Made on first use, so that an actor which Ray restarts elsewhere checks again."""
        try:
            return self._recipe.make()
        except ProofgroundError as error:
            raise UsageError(
                f"the Ray node {socket.gethostname()} cannot play: {error}. "
                "Give every node the same data, at the same path, and the same install"
            ) from None


def _identity(env: Environment) -> dict[str, Any]:
    """Tasks travel with their episodes, so only the data that the rules read must match."""
    return {
        "proofground version": __version__,
        "environment version": env.version,
        "data": env._fingerprint(None),
        **env._conditions(),
    }
