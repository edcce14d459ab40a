"""Games of several turns, each played into one growing sequence of token ids."""

from dataclasses import dataclass, field, replace
from typing import Any

from accelerate.utils import gather_object

from proofground.adapters.trl.playing import PLACE, Failure, each, task_at
from proofground.adapters.trl.tokens import Replies, Template
from proofground.core.environment import Environment
from proofground.core.episode import Episode, Message, Score
from proofground.core.errors import UsageError


@dataclass
class _Game:
    episode: Episode | Failure
    prompt: list[int] = field(default_factory=list)
    completion: list[int] = field(default_factory=list)
    mask: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def add(self, ids: list[int], *, sampled: bool, logprobs: list[float] | None = None) -> None:
        self.completion += ids
        self.mask += [int(sampled)] * len(ids)
        self.logprobs += logprobs or [0.0] * len(ids)


@dataclass(frozen=True)
class Rollouts:
    """A `rollout_func`. Its `outcome` goes to the reward function."""

    env: Environment

    def __call__(self, prompts: list[list[Message]], trainer: Any) -> dict[str, Any]:
        batch = _Batch(self.env, trainer, [prompt[0][PLACE] for prompt in prompts])
        # Generation may need every process, so all go on until the last game anywhere has ended.
        while any(gather_object([bool(batch.live())])):
            batch.play_turn()
        games, filler = batch.games, batch.filler  # TRL cannot take an empty sequence
        return {
            "prompt_ids": [game.prompt or filler for game in games],
            "completion_ids": [game.completion or filler for game in games],
            "env_mask": [game.mask or [0] for game in games],
            "logprobs": [game.logprobs or [0.0] for game in games] if trainer.use_vllm else None,
            "outcome": each(self.env, self._score, [game.episode for game in games]),
        }

    def _score(self, episode: Episode | Failure) -> Score | Failure:
        return episode if isinstance(episode, Failure) else self.env.score(episode)


class _Batch:
    def __init__(self, env: Environment, trainer: Any, places: list[str]) -> None:
        self._env = env
        self._trainer = trainer
        self._template = Template(trainer)
        self._replies = Replies(trainer.processing_class, trainer.eos_token_ids)
        self._longest_prompt = _longest_prompt(trainer)
        self.filler: list[int] = trainer.eos_token_ids[:1]
        started = each(env, lambda place: env.start(task_at(env, place)), places)
        self.games = [self._open(episode) for episode in started]

    def live(self) -> list[tuple[_Game, Episode]]:
        return [
            (game, game.episode)
            for game in self.games
            if isinstance(game.episode, Episode) and not game.episode.done
        ]

    def play_turn(self) -> None:
        live = self.live()
        sampled, logprobs = self._sample([game.prompt + game.completion for game, _ in live])
        moves = []
        for number, (game, episode) in enumerate(live):
            game.add(sampled[number], sampled=True, logprobs=logprobs and logprobs[number])
            moves.append((episode, self._replies.text(sampled[number])))
        results = each(self._env, lambda move: self._env.advance(*move), moves)
        for (game, before), after in zip(live, results, strict=True):
            game.episode = after
            if isinstance(after, Episode) and not after.done:
                self._show(game, before, after)

    def _open(self, episode: Episode | Failure) -> _Game:
        if isinstance(episode, Failure):
            return _Game(episode)
        prompt = self._template.opening(episode.messages)
        if len(prompt) <= self._longest_prompt:
            return _Game(episode, prompt)
        return _Game(
            Failure(
                f"the prompt of {episode.task.id} has {len(prompt):,} tokens, and the context has "
                f"room for {self._longest_prompt:,} before a reply; choose a longer one"
            )
        )

    def _show(self, game: _Game, before: Episode, after: Episode) -> None:
        """Add the game's response, or end the episode as it stands if no reply would fit."""
        messages = after.messages
        if messages[:-2] != before.messages:
            raise UsageError(
                f"{self._env.name} replaces its conversation between turns, but TRL trains on one "
                'growing sequence; have it keep the conversation, as history="full" does'
            )
        bridge = self._template.bridge(messages, game.completion[-1])
        if len(game.prompt) + len(game.completion) + len(bridge) > self._longest_prompt:
            game.episode = replace(after, ending="context_overflow")
        else:
            game.add(bridge, sampled=False)

    def _sample(self, sequences: list[list[int]]) -> tuple[list[list[int]], Any]:
        if self._trainer.accelerator.num_processes > 1:  # each must bring as many as the others
            sequences = sequences + [self.filler] * (len(self.games) - len(sequences))
        # TRL has no public way to sample from ids on all of its backends.
        sampled, logprobs, _ = self._trainer._generate_single_turn(sequences, None, {}, 1)
        return sampled, logprobs


def _longest_prompt(trainer: Any) -> float:
    """The most tokens after which a whole reply still fits the context."""
    limits = [getattr(trainer.model.config.get_text_config(), "max_position_embeddings", None)]
    if trainer.use_vllm:
        limits.append(trainer.args.vllm_max_model_length)
    context = min(filter(None, limits), default=float("inf"))
    reply = trainer.max_completion_length
    if reply is None or reply >= context:
        raise UsageError(
            f"max_completion_length limits one reply, and is {reply}; "
            f"set it well below the context of {context:,} tokens"
        )
    return context - int(reply)
