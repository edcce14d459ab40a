"""Sort words: 'pear fig' -> 'fig pear'. Grades the last line only, and ignores case."""

from proofground import Environment, Episode, LazyTasks, Rng, Score, Task, argument

WORDS = "apple cherry date fig grape kiwi lemon lime mango melon olive peach pear plum".split()  # noqa: SIM905


class SortWords(Environment):
    """Put words in alphabetical order."""

    name = "sort-words"
    count: int = argument(6, "how many words", minimum=2, maximum=len(WORDS))

    def load_tasks(self, split: str) -> LazyTasks:
        def make_info(index: int) -> dict[str, list[str]]:
            return {"words": Rng(split, index).sample(WORDS, self.count)}

        return LazyTasks(split, range(10_000 if split == "train" else 100), make_info)

    def begin(self, task: Task) -> str:
        return (
            f"Sort these words, and put only them on the last line: {' '.join(task.info['words'])}"
        )

    def grade(self, episode: Episode) -> Score:
        answer = episode.reply.strip().rpartition("\n")[2]
        right = answer.lower().replace(",", " ").split() == sorted(episode.task.info["words"])
        reason = "in order" if right else f"expected {self.oracle(episode)}"
        return Score(reward=float(right), success=right, answer=answer or None, reason=reason)

    def oracle(self, episode: Episode) -> str:
        return " ".join(sorted(episode.task.info["words"]))
