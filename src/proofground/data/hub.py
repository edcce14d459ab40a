"""Tables in a data set on the Hugging Face hub."""

import re
from pathlib import Path

from proofground.core.episode import Split
from proofground.core.errors import OutageError, UsageError, quote
from proofground.data.public import data_folders

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_STEMS = {"train": "train", "eval": "test"}


def hub_files(name: str, split: Split) -> list[Path]:
    """The shards of a split: from `hub/OWNER/NAME` in a data folder, or else downloaded."""
    if not _NAME.fullmatch(name):
        raise UsageError(f"{quote(name)} is not a data set's name; write hf:OWNER/NAME")
    stem = _STEMS[split]
    patterns = [f"{folder}{stem}{rest}" for folder in ("data/", "") for rest in ("-*", ".*")]
    copies = [folder / "hub" / name for folder in data_folders()]
    folder = next((copy for copy in copies if copy.is_dir()), None)
    folder = folder or _download(name, patterns, copies[0])
    for pattern in patterns:
        if shards := sorted(folder.glob(pattern)):
            return shards
    raise UsageError(f"{folder} has no {stem} split; it needs data/{stem}-*.parquet")


def _download(name: str, patterns: list[str], place: Path) -> Path:
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise UsageError(
            "hf: needs the extra 'hub'; in the checkout, run: pip install \".[hub]\""
        ) from None
    try:
        return Path(snapshot_download(name, repo_type="dataset", allow_patterns=patterns))
    except Exception as error:  # the hub's client and its transport each have their own
        raise OutageError(
            f"cannot download https://huggingface.co/datasets/{name} ({type(error).__name__}); "
            f"check the name, or put its files in {place}"
        ) from error
