"""Each gives a game's distance to the target after each move. Only ours also plays the game."""

from collections.abc import Callable
from typing import Any

Game = dict[str, Any]
Mover = Callable[[Game], list[int | None]]
Links = list[list[int]]


def ours(games: list[Game], links: Links) -> Mover:
    """From `start` to `score`, with every prompt. Nothing is remembered beforehand."""
    from proofground import Task, load_environment

    env = load_environment("wiki-race")
    env.tasks("eval")  # opens the graph

    def play(game: Game) -> list[int | None]:
        episode = env.start(Task(game["id"], game["info"]))
        for reply in game["replies"]:
            episode = env.advance(episode, reply)
        return env.score(episode).figures[0]["lines"][0]["values"][1:]

    return play


def scipy(games: list[Game], links: Links) -> Mover:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    ends = tuple(zip(*_edges(links), strict=True))
    graph = csr_array(([1.0] * len(ends[0]), ends), shape=(len(links), len(links)))
    graph.indices, graph.indptr = graph.indices.astype("int32"), graph.indptr.astype("int32")

    def distance(here: int, target: int) -> int | None:
        _, before = breadth_first_order(graph, here)
        steps = 0
        while target != here and target >= 0:
            target, steps = before[target], steps + 1
        return steps if target == here else None

    return _each_move(distance)


def networkx(games: list[Game], links: Links) -> Mover:
    import networkx as nx

    graph = nx.DiGraph(_edges(links))
    return _each_move(
        lambda here, target: nx.single_source_shortest_path_length(graph, here).get(target)
    )


def networkx_both_ends(games: list[Game], links: Links) -> Mover:
    import networkx as nx

    graph = nx.DiGraph(_edges(links))

    def distance(here: int, target: int) -> int | None:
        try:
            return len(nx.bidirectional_shortest_path(graph, here, target)) - 1
        except nx.NetworkXNoPath:
            return None

    return _each_move(distance)


def _edges(links: Links) -> list[tuple[int, int]]:
    return [(source, target) for source, row in enumerate(links) for target in row]


def _each_move(distance: Callable[[int, int], int | None]) -> Mover:
    return lambda game: [distance(here, game["target"]) for here in game["visited"]]
