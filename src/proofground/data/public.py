"""Files of public data sets: found on disk or downloaded, and always checked."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import time
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from proofground.core.errors import OutageError, ProofgroundWarning, UsageError
from proofground.core.paths import user_path

_TIMEOUTS = (10, 30)  # seconds to connect, and of silence after that
_RETRY_PAUSES = (0.5, 2.0)


def cache_folder() -> Path:
    """`PROOFGROUND_CACHE`, or else the platform's cache. It may not exist yet."""
    if chosen := os.environ.get("PROOFGROUND_CACHE"):
        return user_path(chosen)
    return platformdirs.user_cache_path("proofground", appauthor=False)


@dataclass(frozen=True, slots=True)
class Archive:
    """The address of a file inside a tar archive, which may be compressed."""

    url: str
    member: str

    def __str__(self) -> str:
        return f"{self.member} in {self.url}"


@dataclass(frozen=True, slots=True)
class PublicFile:
    """A file at `path` under a data folder. Its `addresses` are tried in order."""

    path: str
    sha256: str
    addresses: tuple[str | Archive, ...]

    def fetch(self) -> Path:
        """The checked file: from `PROOFGROUND_DATA`, else the cache, else a download."""
        cached = cache_folder() / self.path
        try:
            for folder in data_folders():
                if (folder / self.path).exists():
                    return self._checked(folder / self.path)
            self._download_once(cached)
            return self._checked(cached)
        except OSError as error:
            raise OutageError(
                f"cannot get {self.path}: {error}; mend that, or set PROOFGROUND_CACHE to "
                "a folder that can be written"
            ) from None

    def _checked(self, file: Path) -> Path:
        if (found := _sha256(file)) != self.sha256:
            raise UsageError(
                f"{file} is not the published file (SHA-256 {found[:12]}…, expected "
                f"{self.sha256[:12]}…); remove it to download it again, or pass your own file "
                "as data=PATH"
            )
        return file

    def _download_once(self, target: Path) -> None:
        from filelock import FileLock  # it imports asyncio, which is slow to load

        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.exists():  # another process may have got it while we waited
                self._download(target)

    def _download(self, target: Path) -> None:
        failures = []
        for address in self.addresses:
            with tempfile.TemporaryDirectory(prefix=".download-", dir=target.parent) as scratch:
                try:
                    file = _retrieve(address, Path(scratch))
                    if _sha256(file) != self.sha256:
                        raise _Failed("wrong SHA-256")
                except _Failed as failure:
                    failures.append(f"{address} ({failure})")
                else:
                    file.replace(target)
                    return
        raise OutageError(
            f"cannot download {' or '.join(failures)}; put the file at {target} or "
            f'$PROOFGROUND_DATA/{self.path}, or use data="builtin", which needs no network'
        )


class _Failed(Exception):
    """Why one address gave no file, in a few words."""


def data_folders() -> list[Path]:
    chosen = os.environ.get("PROOFGROUND_DATA")
    if not chosen:
        return [cache_folder()]
    folder = user_path(chosen)
    if not folder.is_dir():
        message = f"PROOFGROUND_DATA is {chosen}, which is no folder; using the cache"
        warnings.warn(message, ProofgroundWarning, stacklevel=3)
    return [folder, cache_folder()]


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _retrieve(address: str | Archive, scratch: Path) -> Path:
    body, member = scratch / "body", scratch / "member"
    if isinstance(address, str):
        _get(address, body)
        return body
    _get(address.url, body)
    try:
        with tarfile.open(body) as archive, member.open("wb") as output:
            # Copied to a name of ours, so that the archive cannot choose where it lands.
            source = archive.extractfile(address.member)
            if source is None:
                raise KeyError(address.member)
            shutil.copyfileobj(source, output)
    except KeyError:
        raise _Failed("not in the archive") from None
    except (tarfile.TarError, EOFError, zlib.error):
        raise _Failed("damaged archive") from None
    return member


def _get(url: str, file: Path) -> None:
    import pooch
    import requests  # pooch's own client, whose errors it passes on

    for pause in (*_RETRY_PAUSES, None):
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUTS, chunk_size=2**16)(url, str(file), None)
            return
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            lasting = status is not None and status < 500 and status not in (408, 429)
            if lasting or pause is None:
                raise _Failed(f"HTTP {status}" if status else type(error).__name__) from None
            time.sleep(pause)
