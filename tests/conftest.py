import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from proofground.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Tests change directory, so a relative path would stop pointing at the data.
if os.environ.get("PROOFGROUND_DATA"):
    os.environ["PROOFGROUND_DATA"] = str(Path(os.environ["PROOFGROUND_DATA"]).resolve())


@pytest.fixture(scope="session")
def public_data():
    """The folder of real public data."""
    folder = os.environ.get("PROOFGROUND_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set PROOFGROUND_DATA to a folder of the public data sets")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROOFGROUND_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in an empty folder, and gives its status and both outputs."""
    monkeypatch.chdir(tmp_path)

    def run(*words, typed=""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["proofground", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code or 0, out=out, err=err)

    return run
