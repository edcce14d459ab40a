"""The baselines beside Wikispeedia's human players, on the very races that those finished.

python -m benchmarks.wiki_players path/to/human_paths.txt
"""

import statistics
import sys
from pathlib import Path

from proofground import Environment, Rng, Task, load_environment

_SAMPLE = 2_000


def clicks_of(env: Environment, baseline: str, task: Task) -> int | None:
    policy, episode = env.baselines()[baseline], env.start(task)
    while not episode.done:
        episode = env.advance(episode, policy(episode, Rng(task.id, episode.turns)))
    return episode.turns if episode.ending == "victory" else None


def report(player: str, clicks: list[int | None], shortest: list[int]) -> None:
    wins = [count for count in clicks if count is not None]
    optimal = sum(
        count is not None and count <= best for count, best in zip(clicks, shortest, strict=True)
    )
    print(
        f"{player:8} games {len(clicks):6,}  won {len(wins) / len(clicks):6.1%}  "
        f"median clicks {statistics.median(wins):4}  optimal {optimal / len(clicks):6.1%}"
    )


def main(human_paths: Path) -> None:
    env = load_environment("wiki-race")
    games = [line.split(";") for line in human_paths.read_text().split()]
    tasks = [Task(str(n), {"start": game[0], "target": game[-1]}) for n, game in enumerate(games)]
    shortest = [clicks_of(env, "oracle", task) or 0 for task in tasks]
    report("people", [len(game) - 1 for game in games], shortest)
    report("oracle", list(shortest), shortest)
    sample = Rng("sample").sample(range(len(tasks)), _SAMPLE)
    for baseline in ("greedy", "random"):
        clicks = [clicks_of(env, baseline, tasks[n]) for n in sample]
        report(baseline, clicks, [shortest[n] for n in sample])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
