"""Users' paths."""

import os
from pathlib import Path


def user_path(given: str | Path) -> Path:
    """With `~` expanded. As in a shell, and unlike in pathlib, an unknown `~name` stays."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
