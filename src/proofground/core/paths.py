"""Users' paths."""

import os
from pathlib import Path

from proofground.core.errors import UsageError


def user_path(given: str | Path) -> Path:
    """With `~` expanded. As in a shell, and unlike in pathlib, an unknown `~name` stays."""
    if given == "":  # as from a variable that is not set; pathlib would take it for "."
        raise UsageError("a path is empty; name a file or a folder")
    return Path(os.path.expanduser(given))  # noqa: PTH111
