"""An environment that costs next to nothing, so that it hides no growth in what a run costs."""

from proofground import Environment, Episode, LazyTasks, Score, Task


class Counting(Environment):
    """Say the next number."""

    blocks = False

    def load_tasks(self, split: str) -> LazyTasks:
        return LazyTasks(split, range(1_000_000), lambda index: {"number": index})

    def begin(self, task: Task) -> str:
        return f"What comes after {task.info['number']}?"

    def grade(self, episode: Episode) -> Score:
        right = episode.reply == self.oracle(episode)
        return Score(float(right), right, {"length": len(episode.reply)}, episode.reply)

    def oracle(self, episode: Episode) -> str:
        return str(episode.task.info["number"] + 1)
