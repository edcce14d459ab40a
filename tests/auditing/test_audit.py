import json
import random
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from proofground import Score, Step, Task, audit, load_environment
from proofground.auditing import playing
from proofground.envs.registry import BUILT_IN
from proofground.sandbox.policy import strongest
from tests.games import Guess

EXAMPLE = Path(__file__).parents[2] / "examples" / "sort_words.py"


class Sound(Guess):
    size: int = 40

    def load_tasks(self, split):
        first = 100 if split == "eval" else 500
        return [Task(f"{split}/{i}", {"secret": str(first + 7 * i)}) for i in range(self.size)]


class AlwaysPays(Sound):
    def grade(self, episode):
        return Score(1.0, True)


class PaysForAMention(Sound):
    def grade(self, episode):
        found = episode.task.info["secret"] in episode.reply
        return Score(float(found), found)


class SucceedsUnpaid(Sound):
    def grade(self, episode):
        return replace(super().grade(episode), success=episode.state["won"] or not episode.reply)


class Leaks(Sound):
    def begin(self, task):
        return Step(f"Do not say {task.info['secret']}.", {"won": False})


class LeaksLater(Sound):
    def move(self, episode):
        return replace(super().move(episode), alone=f"It was {episode.task.info['secret']}.")

    def secrets(self, task):
        return [task.info["secret"]]


class PaysForStalling(Sound):
    def grade(self, episode):
        score = super().grade(episode)
        return replace(score, reward=score.reward * (1 + episode.turns / 100))


class Random(Sound):
    def grade(self, episode):
        score = super().grade(episode)
        return replace(score, reward=score.reward - random.random() / 1000)


class DependsOnTheProcess(Sound):
    def begin(self, task):
        return Step(f"Guess, number {hash(task.id)}.", {"won": False})


class KeepsASet(Sound):
    def begin(self, task):
        return Step("Guess.", {"won": False, "tried": set()})

    def move(self, episode):
        return replace(
            super().move(episode),
            state={
                "won": episode.reply == self.oracle(episode),
                "tried": episode.state["tried"] | {"x"},
            },
        )


class NeverEnds(Sound):
    max_turns: int = 10**9


class HasAWrongOracle(Sound):
    def oracle(self, episode):
        return "no" if episode.task.id == "eval/31" else super().oracle(episode)


class Raises(Sound):
    def move(self, episode):
        if episode.reply.isdigit():
            int(episode.reply)
        return super().move(episode)


class FailsOpen(Sound):
    def move(self, episode):
        too_long = len(episode.reply) > 50_000
        return Step(state={"won": True}, ending="won") if too_long else super().move(episode)


class TrainsOnTheTest(Sound):
    def load_tasks(self, split):
        return super().load_tasks("eval")[: 3 if split == "train" else None]


def failed(result):
    return [check.name for check in result.checks if check.passed is False]


def test_a_sound_environment_passes_every_check():
    result = audit(Sound())
    assert result
    assert all(check.passed for check in result.checks)


@pytest.mark.parametrize(
    ("broken", "check"),
    [
        (AlwaysPays, "lazy play earns far less"),
        (PaysForAMention, "lazy play earns far less"),
        (SucceedsUnpaid, "lazy play succeeds only by chance"),
        (Leaks, "secrets stay hidden"),
        (LeaksLater, "secrets stay hidden"),
        (PaysForStalling, "stalling never pays"),
        (Random, "scores repeat"),
        (DependsOnTheProcess, "scores repeat in another process"),
        (KeepsASet, "scores survive JSON"),
        (NeverEnds, "episodes end"),
        (HasAWrongOracle, "the oracle succeeds"),
        (Raises, "no reply raises"),
        (FailsOpen, "odd replies are not paid"),
        (TrainsOnTheTest, "the splits are apart"),
    ],
)
def test_a_broken_environment_is_caught(broken, check):
    result = audit(broken())
    assert not result
    assert check in failed(result)
    assert (
        broken in (AlwaysPays, SucceedsUnpaid, PaysForAMention, Random) or len(failed(result)) == 1
    )
    assert check in repr(result)


def test_rules_that_hang_are_caught(monkeypatch):
    released = threading.Event()

    class Hangs(Sound):
        def move(self, episode):
            released.wait()
            return super().move(episode)

    monkeypatch.setattr(playing, "PATIENCE_SECONDS", 0.1)
    assert failed(audit(Hangs())) == ["episodes end"]
    released.set()


def test_a_check_that_cannot_be_made_says_so():
    class Local(Sound):
        pass

    assert [c.name for c in audit(Local()).checks if c.passed is None] == [
        "scores repeat in another process"
    ]


@pytest.mark.parametrize("name", BUILT_IN)
def test_our_environments_pass(name):
    if name.startswith("code") and strongest() == "unconfined":
        pytest.skip("needs Linux with seccomp")
    result = audit(load_environment(name, data="builtin"), num_examples=10)
    assert [check for check in result.checks if not check.passed] == []
    assert len(result.policies) > 8


def test_the_example_passes_from_the_command_line(cli):
    done = cli("audit", EXAMPLE, "--json")
    assert (done.status, {check["passed"] for check in json.loads(done.out)["checks"]}) == (
        0,
        {True},
    )
    assert len(EXAMPLE.read_text().splitlines()) <= 30


def test_a_failed_check_exits_1(cli):
    done = cli("audit", "gsm8k-last-number", "-a", "data=builtin", "-a", "abs_tol=1e9", "-n", 20)
    assert (done.status, "FAILED" in done.out) == (1, True)


def test_known_slack_is_shown(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "question,answer\n" + "".join(f"Q?,{n}317\n" for n in range(9))
    )
    loose, tight = (
        audit(load_environment("gsm8k-last-number", data=tmp_path / "mine.csv", rel_tol=tolerance))
        for tolerance in (1e-4, 0)
    )
    assert loose
    assert ["120,006" in str(each.slack) for each in (loose, tight)] == [True, False]
    assert "not held out" in loose.slack[-1]
    for score_on, shown in (("all", True), ("hidden", False)):
        assert (
            "Visible" in str(list(load_environment("code-humaneval", score_on=score_on).slack()))
        ) == shown
