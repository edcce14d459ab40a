"""Sort words: 'pear fig' -> 'fig pear'. Grades the last line only, and ignores case."""

from itertools import combinations

from proofground import Environment, Episode, Rng, Score, Task, argument

WORDS = "apple cherry date fig grape kiwi lemon lime mango melon olive peach pear plum"


class SortWords(Environment):
    name = "sort-words"
    count: int = argument(6, "how many words to sort", minimum=4, maximum=10)

    def load_tasks(self, split: str) -> list[Task]:
        sets = Rng("sets").shuffled(list(combinations(WORDS.split(), self.count)))
        chosen = sets[:100] if split == "eval" else sets[100:]  # no set is in both
        return [Task(f"{split}/{n}", {"sorted": list(words)}) for n, words in enumerate(chosen)]

    def begin(self, task: Task) -> str:
        words = " ".join(Rng(task.id).shuffled(task.info["sorted"]))
        return f"Sort these words, and put only them on the last line: {words}"

    def grade(self, episode: Episode) -> Score:
        answer = episode.reply.strip().rpartition("\n")[2]
        right = answer.lower().replace(",", " ").split() == episode.task.info["sorted"]
        reason = "in order" if right else f"expected {self.oracle(episode)}"
        return Score(reward=float(right), success=right, answer=answer or None, reason=reason)

    def oracle(self, episode: Episode) -> str:
        return " ".join(episode.task.info["sorted"])
