import pytest

from proofground import load_environment

# Start → Left → Middle → Target is shortest. Trap has no links, and Loop never leads back.
EDGES = {
    "Start": ["Left", "Trap", "Loop", "Right"],
    "Left": ["Middle", "Start"],
    "Right": ["Start"],
    "Middle": ["Target", "Left"],
    "Loop": ["Loop two"],
    "Loop two": ["Loop"],
    "Target": ["%C3%81ed%C3%A1n_mac_Gabr%C3%A1in", "Target"],
}


@pytest.fixture(scope="session")
def edge_list(tmp_path_factory):
    path = tmp_path_factory.mktemp("wiki") / "edges.tsv"
    path.write_text("".join(f"{a}\t{b}\n" for a, links in EDGES.items() for b in links))
    return path


@pytest.fixture(scope="session")
def small(edge_list):
    return lambda **arguments: load_environment("wiki-race", data=edge_list, **arguments)
